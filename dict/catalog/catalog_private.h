/* The inside of the catalog, for this folder. */
#pragma once

#include "dict/base/limit.h"
#include "dict/base/ticker.h"
#include "dict/catalog/catalog.h"
#include "dict/catalog/dictionary_private.h"
#include "dict/catalog/expirer.h"

struct catalog {
    struct engine engine;
    struct group_queue publications;
    struct expirer expirer;
    struct ticker follower;
    bool is_behind; /* the follower's last refresh failed */
    _Atomic bool is_stopping;

    /* Held while the store is used, and until what it has taken is shown. */
    pthread_mutex_t changing;
    uint64_t generation; /* of the store's listing that was last adopted */

    /* Held for moments only. Either lock is enough for reading the list and its manifests. */
    pthread_mutex_t lock;
    size_t count;
    struct dictionary *list[LIMIT_DICTIONARIES]; /* sorted by name */
};

/* Adopts what the store has at hand. */
int catalog_adopt(struct catalog *catalog, struct error *error);

/* The dictionary of a name, borrowed, or NULL. Call it under either lock. */
struct dictionary *catalog_holder(const struct catalog *catalog, const char *name);

enum publication_kind {
    PUBLISH_VERSIONS,
    PUBLISH_NAME,
    PUBLISH_ACCESS,
    PUBLISH_DROP,
};

/* One change to one dictionary, on its way to the store and to readers. */
struct publication {
    enum publication_kind kind;
    struct dictionary *dictionary;

    /* PUBLISH_VERSIONS: `next` is not shared yet, and gets the name and access in force. */
    const struct manifest *base;
    struct manifest *next;

    /* PUBLISH_NAME: with `replace`, `target` is the holder whose drop was announced, or NULL. */
    const char *name;
    bool replace;
    struct dictionary *target;

    struct access access; /* PUBLISH_ACCESS */

    /* For publish.c. */
    struct queued queued;
    struct store_change change;
    struct dictionary *dropped;
    struct manifest *dropped_manifest;
    struct error *error;
    int result;
};

/* Returns STORE_OVERTAKEN if what it builds on has changed: then refresh, and start again. */
int catalog_publish(struct publication *publication, struct error *error);
