/*
 * median: the state is every value. It is a byte for their width, then the values, big-endian so
 * that memcmp orders them. Finishing sorts them, and showing the median reads only the middle.
 *
 * Numbers are as wide as the largest needs. Once an untyped column has a sign or a fraction, they
 * are all WIDE: a byte that is 0 below zero and else 1, the whole part, and the fraction.
 */
#include "dict/base/quicksort.h"
#include "dict/merge/merge.h"
#include "dict/type/total.h"
#include "dict/type/type.h"

#define WIDE 17

struct values {
    const char *data;
    size_t count, width;
};

static uint64_t load_big(const char *from, size_t width)
{
    uint64_t number = 0;

    for (size_t i = 0; i < width; i++)
        number = number << 8 | (uint8_t)from[i];
    return number;
}

static void store_big(char *to, size_t width, uint64_t number)
{
    for (size_t i = width; i-- > 0; number >>= 8)
        to[i] = (char)number;
}

static struct exact load_wide(const char *from)
{
    int128_t whole = load_big(from + 1, 8);

    return (struct exact){from[0] ? whole : whole - UINT64_MAX - 1, load_big(from + 9, 8)};
}

static void store_wide(char *to, struct exact value)
{
    to[0] = (char)(value.whole >= 0);
    store_big(to + 1, 8, (uint64_t)value.whole);
    store_big(to + 9, 8, value.fraction);
}

/* There are none if the bytes are not a state. */
static struct values values_of_state(const struct column *column, struct span state)
{
    size_t width = state.size ? (uint8_t)state.data[0] : 0;
    bool known = (width >= 1 && width <= 8) || (width == WIDE && column->type == &type_number);

    if (!known || (state.size - 1) % width)
        return (struct values){"", 0, 1};
    return (struct values){state.data + 1, (state.size - 1) / width, width};
}

/* A single value is written to `room`. */
static struct values values_of(const struct column *column, struct cell cell, char *room)
{
    if (cell.kind == CELL_STATE)
        return values_of_state(column, cell_span(cell));
    if (cell_has_bytes(cell)) {
        store_wide(room, type_number.to_exact(column, cell));
        return (struct values){room, 1, WIDE};
    }

    size_t width = (bit_width(cell.number | 1) + 7) / 8;

    store_big(room, width, cell.number);
    return (struct values){room, 1, width};
}

/* Goes from the last to the first, so the values may widen where they are. */
static void values_copy(struct values from, char *to, size_t width)
{
    if (from.width == width) {
        if (to != from.data)
            memcpy(to, from.data, from.count * width);
        return;
    }
    for (size_t i = from.count; i-- > 0;) {
        uint64_t number = load_big(from.data + i * from.width, from.width);

        if (width == WIDE)
            store_wide(to + i * width, (struct exact){.whole = number});
        else
            store_big(to + i * width, width, number);
    }
}

static bool value_less(const void *a, const void *b, size_t width)
{
    return width == WIDE ? memcmp(a, b, WIDE) < 0 : load_big(a, width) < load_big(b, width);
}

static bool values_sorted(struct values values)
{
    for (size_t i = 1; i < values.count; i++)
        if (value_less(values.data + i * values.width, values.data + (i - 1) * values.width,
                       values.width))
            return false;
    return true;
}

/* False if the column could not hold the value. */
static bool value_total(const struct column *column, struct values values, size_t index,
                        struct total *total)
{
    const char *value = values.data + index * values.width;

    if (values.width == WIDE) {
        total->count = 1;
        total->exact = load_wide(value);
        return (uint8_t)value[0] <= 1 && total->exact.whole >= INT64_MIN &&
               total->exact.fraction < EXACT_ONE;
    }

    struct cell cell = cell_number(load_big(value, values.width));

    return column->type->holds(column, cell) && total_read(column, cell, total);
}

static int median_combine(const struct column *column, struct cell *state, struct cell later,
                          struct merge_space *space)
{
    char head_room[WIDE], tail_room[WIDE];

    if (later.kind == CELL_NULL)
        return 0;
    if (state->kind == CELL_NULL)
        return state_assign(state, later, space);

    struct values head = values_of(column, *state, head_room);
    struct values tail = values_of(column, later, tail_room);
    size_t width = MAX(head.width, tail.width);
    int r = state_resize(state, 1 + (head.count + tail.count) * width, space);

    if (r < 0)
        return r;

    char *out = state_bytes(state);

    *out++ = (char)width;
    values_copy(head, out, width);
    values_copy(tail, out + head.count * width, width);
    return 0;
}

static int median_finish(const struct column *column, struct cell *state,
                         UNUSED struct merge_space *space)
{
    if (state->kind != CELL_STATE)
        return 0;

    struct values values = values_of_state(column, cell_span(*state));

    if (!values_sorted(values))
        quicksort(state_bytes(state) + 1, values.count, values.width, value_less);
    return 0;
}

static bool median_holds(const struct column *column, struct span state)
{
    struct values values = values_of_state(column, state);
    struct total total;

    for (size_t i = 0; i < values.count; i++)
        if (!value_total(column, values, i, &total))
            return false;
    return values.count > 0 && values_sorted(values);
}

static void median_format(const struct column *column, struct span state, struct buffer *out)
{
    struct values values = values_of_state(column, state);
    struct total lower, upper;

    if (values.count > 0 && value_total(column, values, (values.count - 1) / 2, &lower) &&
        value_total(column, values, values.count / 2, &upper) && total_add(column, &lower, &upper))
        total_format(column, &lower, 2, out);
}

const struct merge merge_median = {
    .name = "median",
    .needs = NEEDS_NUMBERS,
    .combine = median_combine,
    .finish = median_finish,
    .holds = median_holds,
    .format = median_format,
};
