/*
 * Totals, and the arithmetic of integers and decimals. A total is written as its count and then its
 * sum; an exact sum as its whole part, with the sign as the lowest bit, and its fraction. Each of
 * these numbers is a varint.
 */
#include "dict/type/total.h"

#include "dict/base/bits.h"

bool total_read(const struct column *column, struct cell cell, struct total *total)
{
    uint128_t count;

    if (cell.kind != CELL_STATE) {
        total->count = 1;
        column->type->arithmetic->set(column, cell, total);
        return true;
    }

    struct span rest = cell_span(cell);

    if (!varint_take(&rest, &count) || count == 0 || count > UINT64_MAX)
        return false;
    total->count = (uint64_t)count;
    return column->type->arithmetic->read(rest, total);
}

char *total_write(const struct column *column, const struct total *total, char *out)
{
    return column->type->arithmetic->write(total, varint_write(out, total->count));
}

bool total_add(const struct column *column, struct total *total, const struct total *more)
{
    return !__builtin_add_overflow(total->count, more->count, &total->count) &&
           column->type->arithmetic->add(total, more);
}

void total_format(const struct column *column, const struct total *total, uint64_t divisor,
                  struct buffer *out)
{
    char *room = buffer_reserve(out, TYPE_ROOM);
    char *end = room ? column->type->arithmetic->format(column, total, divisor, room) : NULL;

    if (end)
        out->size += (size_t)(end - room);
}

static void exact_total_set(const struct column *column, struct cell value, struct total *total)
{
    total->exact = column->type->to_exact(column, value);
}

static bool exact_total_add(struct total *total, const struct total *more)
{
    return exact_add(&total->exact, more->exact);
}

static char *exact_total_write(const struct total *total, char *out)
{
    uint128_t doubled = (uint128_t)total->exact.whole << 1;

    out = varint_write(out, total->exact.whole < 0 ? ~doubled : doubled);
    return total->exact.fraction ? varint_write(out, total->exact.fraction) : out;
}

static bool exact_total_read(struct span bytes, struct total *total)
{
    uint128_t whole, fraction = 0;

    if (!varint_take(&bytes, &whole) || (bytes.size > 0 && !varint_take(&bytes, &fraction)))
        return false;
    total->exact.whole = (int128_t)(whole & 1 ? ~(whole >> 1) : whole >> 1);
    total->exact.fraction = (uint64_t)fraction;
    return bytes.size == 0 && fraction < EXACT_ONE;
}

static char *exact_total_format(const struct column *column, const struct total *total,
                                uint64_t divisor, char *out)
{
    struct exact result = exact_divide(total->exact, divisor);

    if (result.whole < INT64_MIN || result.whole > UINT64_MAX)
        return NULL;
    return exact_format(result, column->scale, out);
}

const struct arithmetic exact_arithmetic = {
    .set = exact_total_set,
    .add = exact_total_add,
    .write = exact_total_write,
    .read = exact_total_read,
    .format = exact_total_format,
};
