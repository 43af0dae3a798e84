/* Reads one column of a stretch of a run's shards, passing over the rows marked deleted. */
#pragma once

#include "dict/index/row.h"

#define RUN_CELLS_AT_ONCE 64

/* Set the first five members and the scratch's grant, and zero the rest. */
struct run_cells {
    const struct schema *schema;
    const struct column *column;
    struct run *run;
    size_t next, end; /* shards */
    struct arena scratch;
    struct shard_cursor cursor;

    /* The latest rows, all of the shard before `next`. */
    struct hit hits[RUN_CELLS_AT_ONCE];
    struct cell cells[RUN_CELLS_AT_ONCE];
};

/* Fetches some rows and returns how many: 0 at the end, or a negative errno. */
int run_cells_next(struct run_cells *rows, struct error *error);

static inline void run_cells_free(struct run_cells *rows)
{
    arena_free(&rows->scratch);
}
