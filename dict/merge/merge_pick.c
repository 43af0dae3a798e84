/* first, last, min and max: the state is the value of one of the rows. */
#include "dict/merge/merge.h"
#include "dict/type/type.h"

static int first_combine(UNUSED const struct column *column, UNUSED struct cell *state,
                         UNUSED struct cell later, UNUSED struct merge_space *space)
{
    return 0;
}

static int last_combine(UNUSED const struct column *column, struct cell *state, struct cell later,
                        struct merge_space *space)
{
    return state_assign(state, later, space);
}

static struct span bytes_of(struct cell cell, char *room)
{
    if (cell_has_bytes(cell))
        return cell_span(cell);
    return (struct span){room, (size_t)(digits_write(cell.number, room) - room)};
}

static bool is_less(const struct column *column, struct cell a, struct cell b)
{
    const struct type *type = column->type;
    char a_room[TYPE_ROOM], b_room[TYPE_ROOM];

    if (LIKELY(a.kind == CELL_NUMBER && b.kind == CELL_NUMBER && !type->keeps_blanks))
        return a.number < b.number;
    if (type->to_exact)
        return exact_compare(type->to_exact(column, a), type->to_exact(column, b)) < 0;
    if (type->extent) {
        struct extent x = type->extent(a), y = type->extent(b);

        return x.first != y.first ? x.first < y.first : x.last > y.last;
    }

    struct span x = bytes_of(a, a_room), y = bytes_of(b, b_room);
    int order = x.size && y.size ? memcmp(x.data, y.data, MIN(x.size, y.size)) : 0;

    return order ? order < 0 : x.size < y.size;
}

static int min_combine(const struct column *column, struct cell *state, struct cell later,
                       struct merge_space *space)
{
    if (later.kind == CELL_NULL || (state->kind != CELL_NULL && !is_less(column, later, *state)))
        return 0;
    return state_assign(state, later, space);
}

static int max_combine(const struct column *column, struct cell *state, struct cell later,
                       struct merge_space *space)
{
    if (later.kind == CELL_NULL || (state->kind != CELL_NULL && !is_less(column, *state, later)))
        return 0;
    return state_assign(state, later, space);
}

const struct merge merge_first = {.name = "first", .combine = first_combine};
const struct merge merge_last = {.name = "last", .combine = last_combine};
const struct merge merge_min = {.name = "min", .needs = NEEDS_ORDER, .combine = min_combine};
const struct merge merge_max = {.name = "max", .needs = NEEDS_ORDER, .combine = max_combine};
