/*
 * Committing a load, or a write to the schema. Each is whole or nothing. A large load is built
 * beside the dictionary's other writers, who wait only while it catches up with them.
 */
#pragma once

#include "dict/build/overlay.h"
#include "dict/catalog/dictionary.h"

/*
 * A write to one key, or a load of up to this many bytes of records, may pass `size` a little. Its
 * writer may ignore the close, so refuse it earlier instead: with commit_try or
 * dictionary_check_room.
 */
#define COMMIT_SMALL KIB

/* A batch for rows of this dictionary; see batch_new. */
int commit_new_batch(struct dictionary *dictionary, enum change change, enum origin origin,
                     struct grant *grant, struct batch **result, struct error *error);

/* It borrows what its owner sets, and the rest starts zeroed. */
struct commit {
    struct dictionary *dictionary;
    struct batch *batch;
    const struct schema *schema; /* bound: the rows were read under it */
    uint64_t started;            /* clock_now() when the load began */
    uint64_t skipped;
    bool single_key; /* a write to one key, rather than a file */
    bool only_adds;  /* it fails with -EEXIST if the dictionary has one of its keys */

    /* Sees `figures` before anything is published, and may refuse the commit. May be NULL. */
    int (*approve)(const struct commit *commit, struct error *error);
    void *context;

    /* Asked every few milliseconds, and last just before the commit goes to the store. */
    struct cancel cancel;

    struct load_figures figures;    /* set once the batch is built */
    struct schema_changes settings; /* those that a snapshot has changed */

    /* For commit.c. */
    struct overlay overlay;
    struct version *next, *next_base; /* the outcome on one version, or NULL */
    _Atomic uint64_t next_poll;
    _Atomic bool cancelled;
};

/* Lets go of what has been built. */
void commit_clear(struct commit *commit);

/* Fails as commit_publish would if it came now, as far as that can be told without packing rows. */
int commit_try(struct commit *commit, struct error *error);

/* Does the slow part ahead of time, so that commit_publish only catches up. It may be left out. */
int commit_build(struct commit *commit, struct error *error);

/* What commit_build has made, in bytes. */
uint64_t commit_bytes(const struct commit *commit);

/*
 * Folds, resolves, packs and publishes the batch, and clears the commit. It queues for memory, so
 * the batch's grant must not be in a turn.
 *
 * An empty batch changes nothing, unless it is a replace (see `min_rows`) or a snapshot. A
 * snapshot's schema is adopted (see schema_adopt) by a replace or an empty dictionary, and must
 * otherwise have the same shape. Under `keep`, any load but a single key's keeps the version that
 * it supersedes.
 */
int commit_publish(struct commit *commit, struct error *error);

/* Applies a write to the `schema` file; see schema_edit. */
int commit_schema(struct dictionary *dictionary, struct span text, bool append,
                  struct error *error);
