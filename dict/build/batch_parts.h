/* The inside of a batch, for those who commit it. */
#pragma once

#include "dict/build/batch.h"
#include "dict/build/fold.h"
#include "dict/build/partitions.h"

struct batch {
    struct dictionary *dictionary;
    enum change change;
    enum origin origin;
    struct grant *grant;
    struct partitions partitions;

    /* Keys that keep coming are folded on arrival, and reach the partitions as one row. */
    struct fold hot;
    const struct schema *hot_schema; /* NULL while there is no such fold */
    uint64_t hot_rows;               /* how many went into it */
    uint64_t folded_rows;            /* how many it has done away with so far */
    uint64_t bytes;                  /* of all records */
    uint64_t next_trial;             /* at that many, try folding again */
};

/* What the batch's reservation is, or would at least have been. */
static inline size_t batch_memory(const struct batch *batch)
{
    return MAX(batch->grant->reserved, GRANT_LEAST);
}

/* How the batch's own rows fold together. */
struct fold_rules batch_rules(const struct batch *batch, const struct schema *schema);

/* Moves what is in the hot fold to the partitions, and frees it. */
int batch_flush(struct batch *batch, struct error *error);
