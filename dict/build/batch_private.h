/* The inside of a batch, for build.c. */
#pragma once

#include "dict/build/batch.h"
#include "dict/build/fold.h"
#include "dict/build/partitions.h"

struct batch {
    const struct build_context *context;
    uint64_t seed;
    enum change change;
    enum origin origin;
    struct grant *grant;
    struct partitions partitions;

    /* Keys that keep coming are folded on arrival, and reach the partitions as one row. */
    struct fold hot;
    const struct schema *hot_schema; /* NULL while there is no such fold */
    uint64_t hot_rows;               /* how many rows went into that fold */
    uint64_t folded_rows;            /* how many rows such folds have done away with */
    uint64_t bytes;                  /* of all records */
    uint64_t next_trial;             /* once `bytes` reaches this, folding is tried again */
};

/* What the batch plans for. A small one has no share, and needs little. */
static inline size_t batch_memory(const struct batch *batch)
{
    return MAX(batch->grant->share, GRANT_LEAST);
}

/* How the batch's own rows fold together. */
struct fold_rules batch_rules(const struct batch *batch, const struct schema *schema);
