/*
 * A version is a dictionary at one moment: a schema and a short list of runs, of which the newest
 * that has a key decides. It is immutable and counted by reference; whoever holds one is never
 * disturbed by a commit.
 */
#pragma once

#include "dict/index/lengths.h"

/* What a version is made from. */
struct version_parts {
    const struct schema *schema;
    uint64_t seed;
    uint64_t number; /* grows with each commit; a compaction keeps it */
    uint64_t rows;
    size_t run_count;
    struct run *const *runs; /* newest first */
};

struct version {
    const struct schema *schema;
    uint64_t seed;
    uint64_t number;
    uint64_t rows;
    struct range_index **ranges; /* by run, if every run has that attachment */
    struct lengths lengths;      /* of all runs, if the schema matches domains or prefixes */
    _Atomic unsigned references;
    size_t run_count;
    struct run *runs[];
};

/* Takes its own references to the parts. */
int version_new(const struct version_parts *parts, struct version **result, struct error *error);

/*
 * Whether its runs have the attachments without which lookups would be wrong, and no such others.
 */
bool version_is_indexed(const struct version_parts *version);

/* The parts of a version, borrowed, to make the next one from. */
struct version_parts version_parts(const struct version *version);

/* version_new, with `run` (or nothing, if NULL) in place of `count` runs from the `first` on. */
int version_splice(struct version_parts parts, size_t first, size_t count, struct run *run,
                   struct version **result, struct error *error);

struct version *version_ref(struct version *version);
void version_unref(struct version *version);
DEFINE_CLEANUP(struct version *, version_unref)

/* Finds rows by their whole keys, with prefetching: SEARCH_KEYS at a time is fastest. */
int version_find(const struct version *version, const struct cell *keys, size_t count,
                 struct hit *hits, struct error *error);

/* Answers lookups: by key, by the longest match, or by point, as the schema has it. */
int version_lookup(const struct version *version, const struct probe *probes, size_t count,
                   struct hit *hits, struct error *error);

/* image_check of every image. Ask after copying from hits, and before passing the copy on. */
int version_check(const struct version *version, struct error *error);

struct version_sizes {
    uint64_t bytes; /* all that it holds: the other three together */
    uint64_t key_bytes;
    uint64_t value_bytes;
    uint64_t index_bytes;
    uint64_t stored_rows; /* overwritten and deleted ones included; load_factor is rows / this */
};

struct version_sizes version_sizes(const struct version *version);

/* Visits every row once, in an order fixed for the version. Set `version` and zero the rest. */
struct version_cursor {
    const struct version *version;
    size_t run, shard;
    struct shard_cursor rows;
};

/*
 * Fetches up to `most` rows and returns how many: 0 at the end, or a negative errno. It clears
 * `scratch` first, and the keys may borrow from it.
 */
int version_next(struct version_cursor *cursor, struct cell *keys, struct hit *hits, size_t most,
                 struct arena *scratch, struct error *error);
