/*
 * A join answers a file of rows from a version: it finds each row's key, looks it up, and writes
 * the row with its values. It needs no dictionary or daemon, and is the engine of both query/ and
 * `dictctl join`. It belongs to one thread at a time. After a failure it can only be freed.
 */
#pragma once

#include "dict/base/pool.h"
#include "dict/version/version.h"
#include "loader/detect/source.h"

/* All that they point to is borrowed, but for the file's name. Zeros are the defaults. */
struct join_options {
    enum purpose purpose; /* PURPOSE_QUERY or PURPOSE_JOIN; docs/queries.md has their rules */
    const char *file_name;
    bool only_hits, only_misses;
    const char *by; /* an indexed column to ask by, in place of the key; only join_new reads it */

    /* How the input is written. */
    enum choice header;
    enum delimiter_kind delimiter_kind;
    char delimiter;
    const char *const *on; /* the key's columns, by name or by number from 1 */
    size_t on_count;

    /* What is added to each row. */
    const char *values;   /* names between commas; NULL for all */
    const char *prefix;   /* of those names in a header or an object */
    const char *fallback; /* for a miss, in place of each column's `default` */
    char output_delimiter;

    /* Takes the answer, in order. As for `note`, one call at a time but on any thread. */
    int (*write)(void *context, struct span bytes, struct error *error);
    void (*note)(void *context, const char *message); /* may be NULL */
    void *context;
};

/* Of the rows whose answers have been written. */
struct join_counts {
    _Atomic uint64_t lookups, misses;
    _Atomic uint64_t unparsed; /* misses whose text was no key at all */
};

struct join;

/*
 * Takes its own reference to the version, and charges its memory to `work`. The pool may have one
 * thread. Options that do not suit the dictionary fail here with -EINVAL; those that do not suit
 * the input fail so later. Bad input is -EBADMSG, after the rows before it have been answered.
 */
int join_new(struct version *version, const struct join_options *options, struct pool *pool,
             struct budget *work, struct join **result, struct error *error);
void join_free(struct join *join);
DEFINE_CLEANUP(struct join *, join_free)

/* Takes the next bytes, cut anywhere. */
int join_write(struct join *join, struct span bytes, struct error *error);

/* Answers every whole row so far, for input that has paused. It may decide the format on little. */
int join_pause(struct join *join, struct error *error);
bool join_knows_format(const struct join *join);

/* Answers later rows from this version. Fails with -EBUSY if its columns are not the same. */
int join_set_version(struct join *join, struct version *version, struct error *error);

/* Answers the rest. */
int join_end(struct join *join, struct error *error);

/* The memory that it holds. */
size_t join_bytes(const struct join *join);

const struct join_counts *join_counts(const struct join *join);
