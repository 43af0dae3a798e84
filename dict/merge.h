/*
 * Merge functions fold a column over all rows of a key.
 *
 * A state stands for one or more rows. A parsed value is already the state of its one row; for
 * more, a function may use a CELL_STATE. Combining is exactly associative, so the result does not
 * depend on where threads, spills or loads cut the rows. States are what is stored, and
 * column_format works out their results.
 */
#pragma once

#include "dict/column.h"

/* Where a state's bytes live. They are writable, with room for state_capacity(size). */
struct merge_space {
    struct arena *arena;
    size_t limit; /* the largest state; past it, -EBADMSG */
    struct error *error;
};

/* Room grows in powers of two, so appending to a state takes constant time on average. */
static inline size_t state_capacity(size_t size)
{
    return size <= 16 ? 16 : (size_t)1 << bit_width(size - 1);
}

struct merge {
    const char *name;

    /* Folds the state of later rows into `state`. Keeps no pointer into `later`. */
    int (*combine)(const struct column *column, struct cell *state, struct cell later,
                   struct merge_space *space);

    /* Readies a state for storing, or refuses it, as for a sum that overflows. May be NULL. */
    int (*finish)(const struct column *column, struct cell *state, struct merge_space *space);
};
