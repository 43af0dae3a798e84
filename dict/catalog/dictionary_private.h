/* The inside of a dictionary, for this folder. */
#pragma once

#include "dict/catalog/dictionary.h"
#include "dict/catalog/expiry.h"
#include "dict/catalog/group_queue.h"

enum dictionary_status {
    DICTIONARY_DRAFT,
    DICTIONARY_LISTED,
    DICTIONARY_DROPPED,
};

struct dictionary {
    struct catalog *catalog;
    uint64_t id;
    uint64_t seed;
    _Atomic unsigned references;
    _Atomic enum dictionary_status status;

    struct group_queue edits;
    _Atomic bool slow_edit; /* the edit in hand may take long */

    /* Held for moments only. Changing these takes both locks of the catalog too. */
    pthread_mutex_t lock;
    struct manifest *manifest; /* NULL once it is dropped */
    struct dictionary_facts facts;

    struct expiry_progress expiry;
    struct dictionary_counters counters;
};

/* A draft, or NULL. Takes its own reference to the manifest. */
struct dictionary *dictionary_new(struct catalog *catalog, const struct manifest *manifest);

/* A reference to its manifest. Fails with -ENOENT once it has been dropped. */
int dictionary_manifest(struct dictionary *dictionary, struct manifest **result,
                        struct error *error);

/* Swaps that reference with its own. With NULL, the facts stay as they last were. */
void dictionary_swap(struct dictionary *dictionary, struct manifest **manifest);

/* Each does nothing for an event without a dictionary. */
struct catalog_event announce_before(struct catalog_event event);
void announce_after(const struct catalog_event *event);

/* Tells the listener of a change, and of its end when the scope ends. */
#define ANNOUNCE(name, which, ...)     \
    CLEANUP(announce_after)            \
    UNUSED struct catalog_event name = \
        announce_before((struct catalog_event){.dictionary = (which), __VA_ARGS__})
