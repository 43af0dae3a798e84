/* list: the state is its result, the texts of the values that are not null with commas between. */
#include "dict/merge/merge.h"
#include "dict/type/type.h"

/* Enough for the text of any cell but a long `hex`. */
#define ROOM (4 * (size_t)TYPE_ROOM)

/* A value's or state's text, made in `room` or the arena if need be. NULL data if neither can. */
static struct span text_of(const struct column *column, struct cell cell, char *room,
                           struct arena *arena)
{
    if (cell.kind == CELL_STATE || (column->type == &type_text && cell_has_bytes(cell)))
        return cell.size ? cell_span(cell) : SPAN("");
    if (type_room(cell) > ROOM)
        room = arena_alloc(arena, type_room(cell));
    return (struct span){room,
                         room ? (size_t)(column->type->format(column, cell, room) - room) : 0};
}

static int list_combine(const struct column *column, struct cell *state, struct cell later,
                        struct merge_space *space)
{
    char head_room[ROOM], tail_room[ROOM];

    if (later.kind == CELL_NULL)
        return 0;
    if (state->kind == CELL_NULL)
        return state_assign(state, later, space);

    struct span head = text_of(column, *state, head_room, space->arena);
    struct span tail = text_of(column, later, tail_room, space->arena);

    if (!head.data || !tail.data)
        return error_memory(space->error);

    int r = state_resize(state, head.size + 1 + tail.size, space);

    if (r < 0)
        return r;

    char *out = state_bytes(state);

    if (out != head.data)
        memcpy(out, head.data, head.size);
    out[head.size] = ',';
    memcpy(out + head.size + 1, tail.data, tail.size);
    return 0;
}

static bool list_holds(UNUSED const struct column *column, struct span state)
{
    return state.size > 0;
}

static void list_format(UNUSED const struct column *column, struct span state, struct buffer *out)
{
    buffer_put(out, state);
}

const struct merge merge_list = {
    .name = "list",
    .combine = list_combine,
    .holds = list_holds,
    .format = list_format,
};
