/*
 * A store is where a mount's dictionaries live: it gives images a home, and keeps a manifest for
 * each dictionary. Other hosts may share it, and then their commits and ours take effect in one
 * order.
 */
#pragma once

#include "dict/store/io.h"
#include "dict/store/manifest.h"

/* What a store holds at one moment. */
struct store_listing {
    uint64_t generation; /* from 1; grows when another host has committed, and only then */
    size_t count;
    struct manifest **manifests; /* references; one that has not changed is the same object */
};

/* Makes it empty, with room to add so many. */
int store_listing_start(struct store_listing *listing, uint64_t generation, size_t room,
                        struct error *error);
void store_listing_free(struct store_listing *listing);

static inline void store_listing_add(struct store_listing *listing, const struct manifest *manifest)
{
    listing->manifests[listing->count++] = manifest_ref(manifest);
}

/* Sorts it by id. A search then gives a dictionary's index, or else `count`. */
void store_listing_sort(struct store_listing *listing);
size_t store_listing_find(const struct store_listing *listing, uint64_t id);

/* Either part may be absent. */
struct store_change {
    uint64_t dropped;            /* the id of a dictionary to drop first, or 0 */
    struct manifest *manifest;   /* a dictionary's first or next one, or NULL */
    const struct manifest *base; /* the one that it follows */
};

/* A result: what the changes build on has been changed by another host. */
#define STORE_OVERTAKEN 1

/* Whether changes that a store has refused together might each fare better alone. */
static inline bool store_may_take_apart(int result)
{
    return result < 0 && result != -EIO;
}

/* Of a store that is far away, since the mount. */
struct store_traffic {
    uint64_t synced_time; /* Unix nanoseconds; it has every commit up to then */
    uint64_t requests, retries, read_bytes, written_bytes;
    uint64_t cache_size, cache_bytes, paged_bytes;
    uint64_t cache_hits, cache_misses, cache_evicted_bytes;
};

struct store;

/* `list` and `commit` come one at a time. The others may come at any time. */
struct store_ops {
    /* The manifests are open: see manifest_open. */
    int (*list)(struct store *store, struct store_listing *listing, struct error *error);

    /*
     * Makes changes to distinct dictionaries, all or none, and durably. They build on the listing
     * of `generation`, and on this host's commits since. Takes its own references.
     *
     * After -EIO the changes may yet take effect, so they must not be made again.
     */
    int (*commit)(struct store *store, uint64_t generation, const struct store_change *changes,
                  size_t count, struct error *error);

    /* Fails as a commit that adds `bytes` is bound to, as far as that can be told cheaply. */
    int (*check_room)(struct store *store, size_t bytes, struct error *error);

    /* Every image of the store but those in its own manifests must be gone. */
    void (*close)(struct store *store);

    /* The rest is for a store that other hosts share. */

    /* Fetches what they have committed, for the next `list`. This may take long. */
    int (*sync)(struct store *store, struct error *error);

    /* From now on, whatever would wait for the network fails. */
    void (*interrupt)(struct store *store);

    struct store_traffic (*traffic)(struct store *store);
};

/* Each kind of store is a struct that starts with this one. */
struct store {
    const struct store_ops *ops;
    struct image_factory *images;
    const char *spill; /* a folder that suits spill files, or NULL */

    /* An earlier dictfs could still read it, and so only a user's change may write to it. */
    bool is_of_older_format;
    bool is_read_only;
};

/* For a store in a bucket. Times are in nanoseconds. */
struct bucket_options {
    const char *cache;   /* a folder */
    uint64_t cache_size; /* 0 for half of what its disk could give it */
    uint64_t poll;       /* 0 for one look, with no thread and no run fetched whole */
    uint64_t grace, timeout;
};

struct store_options {
    const char *place; /* a folder's path, or a bucket's address */
    struct budget *size;
    bool read_only; /* change nothing, and take no lock */

    /* Hears of troubles that no request is waiting for. May be NULL. */
    void (*report)(const char *message);

    struct bucket_options bucket;
    const struct io *io;  /* how a folder is written; NULL for io_system */
    size_t journal_slack; /* how far the journal may outgrow twice its content; 0 for the default */
};

typedef int store_opener(const struct store_options *options, struct store **result,
                         struct error *error);

/* Keeps nothing beyond the mount. */
store_opener memory_store_open;

/* Recovers a folder, or makes a store of it if it is missing or empty. */
store_opener folder_store_open;

void store_close(struct store *store);
DEFINE_CLEANUP(struct store *, store_close)

/* Returns -ENOSPC, with a message that names `size`. */
int store_refuse_full(const struct budget *size, struct error *error);
