/* The table of merge functions, and the room that their states live in. */
#include "dict/merge/merge.h"

const struct merge *const merges[] = {
    &merge_sum,  &merge_min,   &merge_max,  &merge_mean, &merge_median,
    &merge_list, &merge_first, &merge_last, NULL,
};

int state_resize(struct cell *state, size_t size, struct merge_space *space)
{
    if (size > space->limit)
        return error_set(space->error, -EBADMSG,
                         "the merged values of one key pass the limit of %zu bytes, which is "
                         "16 MiB or a sixteenth of work_mem",
                         space->limit);
    if (!cell_has_bytes(*state) || size > state_capacity(state->size)) {
        char *room = arena_alloc(space->arena, state_capacity(size));

        if (!room)
            return error_memory(space->error);
        state->data = room;
    }
    state->size = (uint32_t)size;
    state->kind = CELL_STATE;
    return 0;
}

int state_assign(struct cell *state, struct cell from, struct merge_space *space)
{
    if (!cell_has_bytes(from)) {
        *state = from;
        return 0;
    }

    int r = state_resize(state, from.size, space);

    if (r < 0)
        return r;
    if (from.size)
        memcpy(state_bytes(state), from.data, from.size);
    state->kind = from.kind;
    return 0;
}
