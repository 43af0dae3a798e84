/* The two ways to change a dictionary. Each takes the writer lock, and is whole or nothing. */
#pragma once

#include "dict/build/batch.h"

struct commit {
    const struct schema *schema; /* bound: the rows were read under it */
    uint64_t started;            /* clock_now() when the load began */
    uint64_t skipped;
    bool single_key; /* a write to one key, rather than a file */

    /* Sees `figures` before anything is published, and may refuse the commit. May be NULL. */
    int (*approve)(const struct commit *commit, struct error *error);
    void *context;

    struct load_figures figures; /* set by commit_batch */
};

/*
 * Folds, resolves, packs and publishes a batch, which can then only be freed. An empty batch
 * changes nothing, unless it is a replace (see `min_rows`) or a snapshot. A snapshot's schema is
 * adopted whole by a replace or an empty dictionary, and must otherwise have the same shape.
 */
int commit_batch(struct batch *batch, struct commit *commit, struct error *error);

/* Applies a write to the `schema` file; see schema_edit. */
int commit_schema(struct dictionary *dictionary, struct span text, bool append,
                  struct error *error);
