/* Choosing which of a column's numbers to store as offsets from their minimum. */
#pragma once

#include "dict/shard/list.h"

struct window {
    enum cell_kind kind;
    uint64_t least, most;
    uint64_t step; /* divides every difference */
    size_t count;  /* of the cells inside; 0 if there is no window */
};

struct window window_choose(const struct selection *column);

static inline bool window_holds(const struct window *window, struct cell cell)
{
    return window->count > 0 && cell.kind == window->kind &&
           cell.number - window->least <= window->most - window->least;
}

static inline uint64_t window_code(const struct window *window, uint64_t number)
{
    return window->step == 1 ? number - window->least : (number - window->least) / window->step;
}
