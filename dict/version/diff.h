/*
 * The rows in which two versions of one dictionary differ. It reads only the runs that they do not
 * share, and needs no memory beyond the rows in hand.
 */
#pragma once

#include "dict/version/version.h"

/* A key whose row was added, removed or changed: one of the hits may be a miss. */
struct row_change {
    struct cell key;
    struct hit before, after;
};

/* Set the first two, and zero the rest. If their shapes differ, no row is in both. */
struct version_diff {
    const struct version *before, *after;
    bool in_before; /* the runs of `after` come first */
    size_t run, shard;
    struct shard_cursor rows;
    bool ended;
};

/* How many of their oldest runs two versions have in common. */
size_t version_shared_runs(const struct version *a, const struct version *b);

/* How many stored rows a diff would read. */
uint64_t version_diff_rows(const struct version *before, const struct version *after);

/* How many shards a diff reads, and a diff that starts at one of them. */
size_t version_diff_shards(const struct version *before, const struct version *after);
struct version_diff version_diff_at(const struct version *before, const struct version *after,
                                    size_t shard);

/* The most rows that one step reads. */
#define DIFF_STEP 256

/*
 * Reads up to `most` more rows and returns how many changes they gave, which may be none, or a
 * negative errno. Call it until `ended`. It clears `scratch` first, and the keys may borrow from
 * it.
 */
int version_diff_step(struct version_diff *diff, struct row_change *changes, size_t most,
                      struct arena *scratch, struct error *error);
