/* What indexes have in common: how they name a row of their run, and read its cells. */
#pragma once

#include "dict/run/run.h"
#include "dict/schema/key.h"

/* Seeds an index's checksums, so that it is good for no other run. */
uint64_t run_stamp(const struct run *run);

/* The row that an index names; -EIO, blaming `index`, if there is none. */
ALWAYS_INLINE int row_named(struct run *run, const struct image *index, uint64_t shard_index,
                            uint32_t row, unsigned hint, struct hit *hit, struct error *error)
{
    const struct shard *shard = NULL;

    if (LIKELY(shard_index < run_shard_count(run))) {
        int r = run_shard(run, shard_index, &shard, error);

        if (UNLIKELY(r < 0))
            return r;
    }
    if (UNLIKELY(!shard || row >= shard->rows))
        return image_damaged(index, "its index names a row that is not there", error);
    *hit = shard_row(shard, row, hint);
    return 0;
}

/* A row's cell in a column that the schema keeps, be it a value or a part of the key. */
struct cell row_cell(const struct schema *schema, const struct column *column,
                     const struct hit *hit, struct arena *scratch);
