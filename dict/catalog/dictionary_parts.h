/* The inside of a dictionary, for the catalog. */
#pragma once

#include "dict/catalog/catalog.h"

enum standing {
    STANDING_DRAFT,
    STANDING_LISTED,
    STANDING_DROPPED,
};

struct dictionary {
    struct catalog *catalog;
    uint64_t id;
    uint64_t seed;
    char *damage; /* why there is no version, or NULL */
    _Atomic unsigned references;
    _Atomic enum standing standing;
    pthread_mutex_t writer;

    /* Held for moments only. Changing these takes both locks of the catalog too. */
    pthread_mutex_t lock;
    struct version *version; /* NULL if it is damaged or dropped */
    struct dictionary_facts facts;

    struct dictionary_counters counters;
};

/* Tells the listener of a change, and of its end when the scope ends. `which` may be NULL. */
#define ANNOUNCE(name, which, ...)     \
    CLEANUP(announce_after)            \
    UNUSED struct catalog_event name = \
        announce_before((struct catalog_event){.dictionary = (which), __VA_ARGS__})

struct catalog_event announce_before(struct catalog_event event);
void announce_after(const struct catalog_event *event);

/* A draft that has no version yet, or NULL. */
struct dictionary *dictionary_new(struct catalog *catalog, uint64_t id, uint64_t seed,
                                  const struct dictionary_facts *facts);

/* Fails with -ENOENT, and says that it has been dropped. Call it under one of the locks. */
int dictionary_refuse_gone(const struct dictionary *dictionary, struct error *error);

/* Gives a draft its first version: no rows, and the default schema. */
int dictionary_start_empty(struct dictionary *dictionary, struct error *error);

/* Sets the facts and, unless `version` is NULL, swaps that reference with its own. */
void dictionary_update(struct dictionary *dictionary, const struct dictionary_facts *facts,
                       struct version **version);
