/*
 * sum and mean: the state is a total. A sum of integers stays a plain number while it fits, and any
 * exact sum becomes a value again when it is finished. Only then is overflow refused, so it does
 * not matter in which order the terms come.
 */
#include "dict/merge/merge.h"
#include "dict/type/total.h"
#include "dict/type/type.h"

static int overflow(const struct column *column, struct merge_space *space)
{
    return error_set(space->error, -EBADMSG, "the sum overflows 64 bits%s",
                     column->type == &type_float64 ? "" : "; type float64 would take it");
}

static int total_combine(const struct column *column, struct cell *state, struct cell later,
                         struct merge_space *space)
{
    struct total total, more;
    char bytes[TOTAL_ROOM];

    if (later.kind == CELL_NULL)
        return 0;
    if (state->kind == CELL_NULL)
        return state_assign(state, later, space);
    if (!total_read(column, *state, &total) || !total_read(column, later, &more) ||
        !total_add(column, &total, &more))
        return overflow(column, space);

    size_t size = (size_t)(total_write(column, &total, bytes) - bytes);

    return state_assign(state, cell_bytes(CELL_STATE, (struct span){bytes, size}), space);
}

static int sum_combine(const struct column *column, struct cell *state, struct cell later,
                       struct merge_space *space)
{
    if (LIKELY(state->kind == CELL_NUMBER && later.kind == CELL_NUMBER && column->type->to_exact)) {
        uint128_t sum = (uint128_t)state->number + later.number - column->type->bias;

        if (LIKELY(sum <= UINT64_MAX)) {
            state->number = (uint64_t)sum;
            return 0;
        }
    }
    return total_combine(column, state, later, space);
}

static bool read_state(const struct column *column, struct span state, struct total *total,
                       uint64_t *divisor)
{
    if (!total_read(column, cell_bytes(CELL_STATE, state), total))
        return false;
    *divisor = column->merge == &merge_mean ? total->count : 1;
    return true;
}

static bool state_holds(const struct column *column, struct span state)
{
    char text[TYPE_ROOM];
    struct total total;
    uint64_t divisor;

    return read_state(column, state, &total, &divisor) &&
           column->type->arithmetic->format(column, &total, divisor, text);
}

static void state_format(const struct column *column, struct span state, struct buffer *out)
{
    struct total total;
    uint64_t divisor;

    if (read_state(column, state, &total, &divisor))
        total_format(column, &total, divisor, out);
}

static int sum_finish(const struct column *column, struct cell *state, struct merge_space *space)
{
    struct total total;
    struct cell value;

    if (state->kind != CELL_STATE)
        return 0;

    /* A sum of floats stays a total: rounded now, it would depend on where the loads were cut. */
    if (!column->type->from_exact)
        return state_holds(column, cell_span(*state)) ? 0 : overflow(column, space);
    if (!total_read(column, *state, &total))
        return overflow(column, space);

    int r = column->type->from_exact(column, total.exact, space->arena, &value);

    if (r < 0)
        return r == -ENOMEM ? error_memory(space->error) : overflow(column, space);
    return state_assign(state, value, space);
}

const struct merge merge_sum = {
    .name = "sum",
    .needs = NEEDS_NUMBERS,
    .combine = sum_combine,
    .finish = sum_finish,
    .holds = state_holds,
    .format = state_format,
};

const struct merge merge_mean = {
    .name = "mean",
    .needs = NEEDS_NUMBERS,
    .combine = total_combine,
    .holds = state_holds,
    .format = state_format,
};
