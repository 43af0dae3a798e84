/* Choosing which of a column's numbers to store as offsets from their minimum. */
#pragma once

#include "dict/base/cell.h"

/* One column of an array of rows. */
struct column_cells {
    struct cell *first;
    size_t stride;
    size_t count;
};

ALWAYS_INLINE struct cell *column_cell(struct column_cells cells, size_t row)
{
    return &cells.first[row * cells.stride];
}

struct window {
    enum cell_kind kind;
    uint64_t least, most;
    uint64_t step; /* divides every difference */
    size_t count;  /* of the cells inside; 0 if there is no window */
};

struct window window_choose(struct column_cells column);

static inline bool window_holds(const struct window *window, struct cell cell)
{
    return window->count > 0 && cell.kind == window->kind &&
           cell.number - window->least <= window->most - window->least;
}

static inline uint64_t window_code(const struct window *window, uint64_t number)
{
    return window->step == 1 ? number - window->least : (number - window->least) / window->step;
}
