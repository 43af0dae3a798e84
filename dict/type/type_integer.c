/*
 * Integers and decimal:N. Each counts units, which for a decimal are 10^-N, and its cell is that
 * count plus the type's bias.
 */
#include "dict/base/digits.h"
#include "dict/type/total.h"
#include "dict/type/type.h"

/* The usual spelling, and nothing else: a plain integer, perhaps after a minus. */
static bool parse_usual(struct span text, int128_t *units)
{
    bool minus = text.data[0] == '-';
    uint64_t number;

    if (!digits_parse(span_from(text, minus), &number))
        return false;
    *units = minus ? -(int128_t)number : number;
    return true;
}

static const char *range_fault(const struct type *type, int128_t cell)
{
    if (type->scaled)
        return "has too many digits for this decimal; a smaller N or float64 would take it";
    if (cell < 0 && !type->bias)
        return "is negative; a signed type such as int64 would take it";
    if (cell >= 0 && cell <= UINT64_MAX)
        return type->bias ? "is out of range; int64 would take it"
                          : "is too large; uint64 would take it";
    return "is out of range; text would take it";
}

static const char *integer_parse(const struct column *column, struct span text,
                                 UNUSED struct arena *scratch, struct cell *cell)
{
    const struct type *type = column->type;
    int128_t units;

    if (column->scale || UNLIKELY(!parse_usual(text, &units))) {
        struct numeral numeral;

        if (!numeral_parse(text, &numeral))
            return "is not a number; text would take it";

        int r = numeral_units(&numeral, column->scale, &units);

        if (r == -EDOM)
            return type->scaled ? "would have to be rounded; a larger N or float64 would take it"
                                : "has a fraction; decimal:N or float64 would take it";
        if (r < 0 || units > UINT64_MAX)
            units = numeral.negative ? -(int128_t)UINT64_MAX : (int128_t)UINT64_MAX + 1;
    }
    units += type->bias;
    if (UNLIKELY(units < type->least || units > type->most))
        return range_fault(type, units);
    *cell = cell_number((uint64_t)units);
    return NULL;
}

/* A sum has 64 bits, however narrow its terms. */
static bool integer_holds(const struct column *column, struct cell cell)
{
    return cell.kind == CELL_NUMBER &&
           ((cell.number >= column->type->least && cell.number <= column->type->most) ||
            column->summed);
}

static char *integer_format(const struct column *column, struct cell cell, char *out)
{
    uint64_t bias = column->type->bias, one = powers_of_ten[column->scale];
    uint64_t size = cell.number < bias ? bias - cell.number : cell.number - bias;

    if (cell.number < bias)
        *out++ = '-';
    if (!column->scale)
        return digits_write(size, out);
    out = digits_write(size / one, out);
    *out++ = '.';
    return digits_write_padded(size % one, column->scale, out);
}

static struct exact integer_to_exact(const struct column *column, struct cell cell)
{
    return exact_of_units((int128_t)cell.number - column->type->bias, column->scale);
}

static int integer_from_exact(const struct column *column, struct exact value,
                              UNUSED struct arena *scratch, struct cell *cell)
{
    uint64_t fraction = value.fraction / powers_of_ten[EXACT_PLACES - column->scale], number;
    int128_t units;

    if (__builtin_mul_overflow(value.whole, powers_of_ten[column->scale], &units) ||
        __builtin_add_overflow(units, column->type->bias + fraction, &number))
        return -ERANGE;
    *cell = cell_number(number);
    return 0;
}

#define INTEGER_TYPE(type_name, type_bias, least_value, most_value)                               \
    .name = (type_name), .plain = (type_bias) == 0, .bias = (type_bias),                          \
    .least = (type_bias) + (uint64_t)(least_value), .most = (type_bias) + (uint64_t)(most_value), \
    .parse = integer_parse, .holds = integer_holds, .format = integer_format,                     \
    .extent = type_number_extent, .arithmetic = &exact_arithmetic, .to_exact = integer_to_exact,  \
    .from_exact = integer_from_exact

const struct type type_uint8 = {INTEGER_TYPE("uint8", 0, 0, UINT8_MAX)};
const struct type type_uint16 = {INTEGER_TYPE("uint16", 0, 0, UINT16_MAX)};
const struct type type_uint32 = {INTEGER_TYPE("uint32", 0, 0, UINT32_MAX)};
const struct type type_uint64 = {INTEGER_TYPE("uint64", 0, 0, UINT64_MAX)};
const struct type type_int8 = {INTEGER_TYPE("int8", SIGN_BIT, INT8_MIN, INT8_MAX)};
const struct type type_int16 = {INTEGER_TYPE("int16", SIGN_BIT, INT16_MIN, INT16_MAX)};
const struct type type_int32 = {INTEGER_TYPE("int32", SIGN_BIT, INT32_MIN, INT32_MAX)};
const struct type type_int64 = {INTEGER_TYPE("int64", SIGN_BIT, INT64_MIN, INT64_MAX)};
const struct type type_decimal = {INTEGER_TYPE("decimal", SIGN_BIT, INT64_MIN, INT64_MAX),
                                  .scaled = true};
