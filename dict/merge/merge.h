/*
 * Merge functions fold a column over all rows of a key.
 *
 * A state stands for one or more rows. A parsed value is already the state of its one row; for
 * more, a function may use a CELL_STATE. Combining is exactly associative, so the result does not
 * depend on where threads, spills or loads cut the rows. States are what is stored, and
 * column_format works out their results.
 */
#pragma once

#include "dict/type/type.h"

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

enum merge_needs {
    NEEDS_NOTHING,
    NEEDS_ORDER,   /* an undeclared column is taken as numbers */
    NEEDS_NUMBERS, /* the same, and a declared type must have an arithmetic */
};

struct merge {
    const char *name;
    enum merge_needs needs;

    /* Folds the state of later rows into `state`. Keeps no pointer into `later`. */
    int (*combine)(const struct column *column, struct cell *state, struct cell later,
                   struct merge_space *space);

    /* Readies a state for storing, or refuses it, as for a sum that overflows. May be NULL. */
    int (*finish)(const struct column *column, struct cell *state, struct merge_space *space);

    /* Check and show a finished CELL_STATE, and are safe on any bytes. NULL if there is none. */
    bool (*holds)(const struct column *column, struct span state);
    void (*format)(const struct column *column, struct span state, struct buffer *out);
};

extern const struct merge merge_sum, merge_min, merge_max, merge_mean, merge_median;
extern const struct merge merge_list, merge_first, merge_last;

/* Every merge function, then NULL. */
extern const struct merge *const merges[];

/* Makes `state` a CELL_STATE of `size` bytes. If it moves, its old bytes stay where they were. */
int state_resize(struct cell *state, size_t size, struct merge_space *space);

/* Makes `state` a copy of `from`. */
int state_assign(struct cell *state, struct cell from, struct merge_space *space);

static inline char *state_bytes(const struct cell *state)
{
    return (char *)state->data;
}
