/*
 * float64. A cell is the double's bits, turned so that their order is that of the values. There is
 * one zero and one NaN, which comes after infinity.
 *
 * A double holds 15 digits and the powers of ten up to 10^22 exactly, and one multiplication or
 * division rounds correctly. That spares most texts strtod and printf.
 */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "dict/base/spelling.h"
#include "dict/type/total.h"
#include "dict/type/type.h"

#define NAN_BITS UINT64_C(0x7ff8000000000000)
#define QUICK_EXPONENT 19
#define QUICK_DIGITS 1e15
#define LEAST_WITHOUT_EXPONENT 1e-4 /* as printf's %g has it */

struct cell cell_of_float(double value)
{
    uint64_t bits = isnan(value) ? NAN_BITS : 0;

    if (!isnan(value) && value != 0)
        memcpy(&bits, &value, sizeof(bits));
    return cell_number(bits & SIGN_BIT ? ~bits : bits | SIGN_BIT);
}

double float_of_cell(struct cell cell)
{
    uint64_t bits = cell.number & SIGN_BIT ? cell.number ^ SIGN_BIT : ~cell.number;
    double value;

    memcpy(&value, &bits, sizeof(value));
    return value;
}

static const char *parse_word(const struct column *column, struct span text, struct cell *cell)
{
    static const struct {
        const char *word;
        double value;
    } words[] = {
        {"nan", NAN},        {"-nan", NAN},          {"inf", INFINITY},        {"+inf", INFINITY},
        {"-inf", -INFINITY}, {"infinity", INFINITY}, {"-infinity", -INFINITY},
    };

    for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
        if (spelling_alike(text, span_of(words[i].word))) {
            *cell = cell_of_float(words[i].value);
            return column->totalled ? "is not finite, which the column's merge needs" : NULL;
        }
    }
    return "is not a number; text would take it";
}

static const char *float_parse(const struct column *column, struct span text, struct arena *scratch,
                               struct cell *cell)
{
    struct numeral numeral;
    double value;

    if (!numeral_parse(text, &numeral))
        return parse_word(column, text, cell);
    if (!numeral.overlong && numeral.digits < (uint64_t)QUICK_DIGITS &&
        llabs(numeral.exponent) <= QUICK_EXPONENT) {
        double power = (double)powers_of_ten[llabs(numeral.exponent)];

        value = (double)(uint64_t)numeral.digits;
        value = numeral.exponent < 0 ? value / power : value * power;
        *cell = cell_of_float(numeral.negative ? -value : value);
        return NULL;
    }

    char *string = arena_alloc(scratch, text.size + 1);

    if (!string)
        return fault_memory;
    *(char *)mempcpy(string, text.data, text.size) = '\0';
    value = strtod(string, NULL);
    if (isinf(value) || (value == 0 && (numeral.digits || numeral.overlong)))
        return "is out of range; text would take it";
    *cell = cell_of_float(value);
    return NULL;
}

static bool float_holds(const struct column *column, struct cell cell)
{
    return cell.kind == CELL_NUMBER && cell_equal(cell, cell_of_float(float_of_cell(cell))) &&
           (isfinite(float_of_cell(cell)) || !column->totalled);
}

/* The fewest digits that read back as the same double. */
static char *float_format(UNUSED const struct column *column, struct cell cell, char *out)
{
    double value = float_of_cell(cell), size = fabs(value);

    if (size == 0 || (size >= LEAST_WITHOUT_EXPONENT && size < QUICK_DIGITS)) {
        for (unsigned places = 0; places <= EXACT_PLACES; places++) {
            double power = (double)powers_of_ten[places], units = rint(value * power);

            if (fabs(units) >= QUICK_DIGITS)
                break;
            if (units / power == value)
                return exact_format(exact_of_units((int64_t)units, places), 0, out);
        }
    }
    for (int digits = size < DBL_MIN ? 1 : DBL_DIG;; digits++) {
        int length = snprintf(out, TYPE_ROOM, "%.*g", digits, value);

        if (digits == DBL_DECIMAL_DIG || strtod(out, NULL) == value)
            return out + length;
    }
}

const struct type type_float64 = {
    .name = "float64",
    .parse = float_parse,
    .holds = float_holds,
    .format = float_format,
    .extent = type_number_extent,
    .arithmetic = &float_arithmetic,
};
