/*
 * A batch gathers the rows of one load, in file order, in memory or spill files. It belongs to one
 * thread at a time. After a failure it can only be freed.
 */
#pragma once

#include "dict/catalog/dictionary.h"

enum change {
    CHANGE_ADD,
    CHANGE_REPLACE,
    CHANGE_DELETE, /* the records are keys alone */
};

enum origin {
    ORIGIN_FILE,

    /* The rows of runs, oldest first: a later one replaces an earlier, or deletes it if marked. */
    ORIGIN_SNAPSHOT,
};

struct batch;

/*
 * Borrows `grant`. While rows come in the batch keeps to half of the reservation, and the rest is
 * the caller's; the commit uses all of it.
 */
int batch_new(struct dictionary *dictionary, enum change change, enum origin origin,
              struct grant *grant, struct batch **result, struct error *error);
void batch_free(struct batch *batch);
DEFINE_CLEANUP(struct batch *, batch_free)

/* Copies whole records, followed by SLACK. `schema` may gain slots from one call to the next. */
int batch_add(struct batch *batch, const struct schema *schema, struct span records,
              struct error *error);

/* Spills and frees all it can, for a batch that may wait long for its commit. */
int batch_park(struct batch *batch, struct error *error);

/* What it holds in memory and spill files. */
uint64_t batch_bytes(const struct batch *batch);
