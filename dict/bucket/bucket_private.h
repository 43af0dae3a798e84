/* The inside of a bucket store, for this folder. */
#pragma once

#include "dict/base/ticker.h"
#include "dict/bucket/bucket.h"
#include "dict/bucket/contest.h"
#include "dict/bucket/object.h"

/* A dictionary as this host has it. It holds references. */
struct entry {
    uint64_t dictionary;
    struct image *record;      /* the manifest's object */
    struct manifest *manifest; /* NULL in a change that drops the dictionary */
    uint64_t retry_at;         /* if a version has failed to open: when to try again; or 0 */
};

struct bucket {
    struct store store;
    struct bucket_options options;
    void (*report)(const char *message); /* or NULL */
    struct objects objects;
    _Atomic uint64_t synced_time;
    _Atomic bool is_behind; /* the table names what the head may no longer */
    _Atomic bool is_stopping;

    /* Held through a sync. It comes before the other locks. */
    pthread_mutex_t syncing;
    struct buffer unfinished; /* the entries of a sync that failed, so that its downloads last */

    /* Held while the head is read or replaced, and until the table follows it. */
    pthread_mutex_t heading;
    struct remote remote;
    struct contest contest;

    /* Held for moments only. Changing these takes `heading` too. */
    pthread_mutex_t lock;
    struct buffer table; /* entries, sorted by dictionary */
    uint64_t generation;

    struct ticker leaser, janitor;
    bool has_lease;
    bool is_untidy;                   /* a pass is wanted, whatever the head says */
    uint64_t next_filling, next_pass; /* after a failure */
};

static inline struct bucket *bucket_of(struct store *store)
{
    return CONTAINER_OF(store, struct bucket, store);
}

static inline const char *bucket_name(const struct bucket *bucket)
{
    return s3_config(bucket->objects.s3)->name;
}

/* table.c: lists of entries. */

void entries_free(struct buffer *entries);

static inline struct entry *entries_find(const struct buffer *entries, uint64_t dictionary)
{
    return list_find(entries, dictionary, sizeof(struct entry));
}

/* The table as it is now. */
int bucket_table_copy(struct bucket *bucket, struct buffer *entries, struct error *error);

/* Makes sure that bucket_table_apply has room for so many changes. Call both under `heading`. */
int bucket_table_reserve(struct bucket *bucket, size_t count, struct error *error);

/* Swaps each change with what it replaces, and saves the table in the cache. */
void bucket_table_apply(struct bucket *bucket, struct buffer *changes, bool are_foreign);

/* The head that bucket_table_apply last saved. */
int bucket_table_load_saved(struct bucket *bucket, struct head *head, struct error *error);

/* The set of all ids that the table names. */
int bucket_table_ids(struct bucket *bucket, struct buffer *ids, struct error *error);

/* sync.c. Brings the table up to the bucket's head; the first time, perhaps only to the cache's. */
int bucket_sync(struct bucket *bucket, struct error *error);

/* commit.c */
int bucket_commit(struct bucket *bucket, uint64_t generation, const struct store_change *changes,
                  size_t count, struct error *error);

/* filling.c. Fetches whole what fits of the current versions of some entries. */
int bucket_fill(struct bucket *bucket, const struct buffer *entries, struct error *error);

/* lease.c. Tells the collectors which objects this host needs that the head does not name. */
int lease_renew(struct bucket *bucket, struct error *error);

/* Gives the set of ids that hosts have leased, and removes the leases that have run out. */
int leases_read(struct bucket *bucket, struct buffer *ids, bool *are_any, struct error *error);

/* collect.c. Makes a pass if one is due. */
int bucket_collect(struct bucket *bucket, struct error *error);
