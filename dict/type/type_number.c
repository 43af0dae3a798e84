/*
 * The numbers of a column that has a numeric merge but no type. A cell is that of the number's
 * shortest text, so a plain integer is a CELL_NUMBER and 1.50 is the bytes "1.5".
 */
#include "dict/base/digits.h"
#include "dict/type/total.h"
#include "dict/type/type.h"

static bool fits(struct exact value)
{
    return value.whole >= INT64_MIN && value.whole <= UINT64_MAX;
}

static const char *read_exact(struct span text, struct exact *value)
{
    struct numeral numeral;
    int128_t units;

    if (!numeral_parse(text, &numeral))
        return "is not a number, which the column's merge needs";

    unsigned places = (unsigned)CLAMP(-numeral.exponent, 0, EXACT_PLACES);
    int r = numeral_units(&numeral, places, &units);

    if (r == -EDOM)
        return "has more than 18 decimal places; float64 would take it";
    if (r == 0)
        *value = exact_of_units(units, places);
    return r == 0 && fits(*value) ? NULL : "does not fit in 64 bits; float64 would take it";
}

static int number_from_exact(UNUSED const struct column *column, struct exact value,
                             struct arena *scratch, struct cell *cell)
{
    char text[TYPE_ROOM];

    if (!fits(value))
        return -ERANGE;
    if (value.whole >= 0 && value.fraction == 0) {
        *cell = cell_number((uint64_t)value.whole);
        return 0;
    }

    size_t size = (size_t)(exact_format(value, 0, text) - text);

    return type_keep((struct span){text, size}, scratch, cell) ? -ENOMEM : 0;
}

static const char *number_parse(const struct column *column, struct span text,
                                struct arena *scratch, struct cell *cell)
{
    struct exact value;

    *cell = cell_of_text(text);
    if (LIKELY(cell->kind == CELL_NUMBER))
        return NULL;

    const char *fault = read_exact(text, &value);

    if (fault)
        return fault;
    return number_from_exact(column, value, scratch, cell) < 0 ? fault_memory : NULL;
}

static bool number_holds(UNUSED const struct column *column, struct cell cell)
{
    char text[TYPE_ROOM];
    struct exact value;

    if (cell.kind != CELL_BYTES || read_exact(cell_span(cell), &value))
        return cell.kind == CELL_NUMBER;

    size_t size = (size_t)(exact_format(value, 0, text) - text);

    return cell_equal(cell, cell_of_text((struct span){text, size}));
}

static char *number_format(const struct column *column, struct cell cell, char *out)
{
    return type_text.format(column, cell, out);
}

static struct exact number_to_exact(UNUSED const struct column *column, struct cell cell)
{
    struct exact value = {0};

    if (cell_has_bytes(cell))
        read_exact(cell_span(cell), &value);
    else
        value.whole = cell.number;
    return value;
}

const struct type type_number = {
    .name = "number",
    .plain = true,
    .parse = number_parse,
    .holds = number_holds,
    .format = number_format,
    .arithmetic = &exact_arithmetic,
    .to_exact = number_to_exact,
    .from_exact = number_from_exact,
};
