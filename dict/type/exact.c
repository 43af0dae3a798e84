#include "dict/type/exact.h"

#include <errno.h>

#include "dict/base/spelling.h"

#define MOST_DIGITS 38           /* any so many fit in 127 bits */
#define MOST_EXPONENT 1000000000 /* beyond the length of any text, so it can stand for more */

const uint64_t powers_of_ten[20] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

/* Steps over a sign, and tells whether it was a minus. */
static bool take_sign(struct span *text)
{
    bool minus = text->size > 0 && text->data[0] == '-';

    if (minus || (text->size > 0 && text->data[0] == '+'))
        *text = span_from(*text, 1);
    return minus;
}

static bool add_exponent(struct span text, struct numeral *numeral)
{
    bool minus = take_sign(&text);
    int64_t exponent = 0;

    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i]))
            return false;
        exponent = MIN(exponent * 10 + (text.data[i] - '0'), MOST_EXPONENT);
    }
    numeral->exponent += minus ? -exponent : exponent;
    return text.size > 0;
}

bool numeral_parse(struct span text, struct numeral *numeral)
{
    size_t at = 0, significant = 0, zeros = 0; /* zeros wait for a digit after them */
    bool point = false;

    *numeral = (struct numeral){.negative = take_sign(&text)};
    for (; at < text.size; at++) {
        char byte = text.data[at];

        if (byte == '.' && !point) {
            point = true;
            continue;
        }
        if (!is_digit(byte))
            break;
        numeral->exponent -= point;
        if (byte == '0') {
            zeros += significant > 0;
            continue;
        }
        significant += zeros + 1;
        for (; zeros > 0; zeros--)
            numeral->digits *= 10;
        numeral->digits = numeral->digits * 10 + (unsigned)(byte - '0');
    }
    numeral->exponent += (int64_t)zeros;
    numeral->overlong = significant > MOST_DIGITS;
    if (at == point)
        return false;
    return at == text.size ||
           (spelling_lower(text.data[at]) == 'e' && add_exponent(span_from(text, at + 1), numeral));
}

int numeral_units(const struct numeral *numeral, unsigned places, int128_t *units)
{
    int64_t shift = numeral->digits || numeral->overlong ? numeral->exponent + places : 0;

    if (shift < 0)
        return -EDOM;
    if (numeral->overlong)
        return -ERANGE;
    *units = numeral->negative ? -(int128_t)numeral->digits : (int128_t)numeral->digits;
    for (; shift > 0; shift -= EXACT_PLACES)
        if (__builtin_mul_overflow(*units, powers_of_ten[MIN(shift, EXACT_PLACES)], units))
            return -ERANGE;
    return 0;
}

struct exact exact_of_units(int128_t units, unsigned places)
{
    int128_t one = powers_of_ten[places];
    int128_t whole = places ? units / one - (units % one < 0) : units;

    return (struct exact){whole,
                          (uint64_t)(units - whole * one) * powers_of_ten[EXACT_PLACES - places]};
}

bool exact_add(struct exact *sum, struct exact more)
{
    bool carry = sum->fraction + more.fraction >= EXACT_ONE;

    sum->fraction += more.fraction - (carry ? EXACT_ONE : 0);
    return !__builtin_add_overflow(sum->whole, more.whole, &sum->whole) &&
           !__builtin_add_overflow(sum->whole, (int)carry, &sum->whole);
}

int exact_compare(struct exact a, struct exact b)
{
    if (a.whole != b.whole)
        return a.whole < b.whole ? -1 : 1;
    return (a.fraction > b.fraction) - (a.fraction < b.fraction);
}

static struct exact negate(struct exact value)
{
    if (value.fraction)
        return (struct exact){~value.whole, EXACT_ONE - value.fraction};
    return (struct exact){(int128_t)(0 - (uint128_t)value.whole), 0};
}

struct exact exact_divide(struct exact value, uint64_t divisor)
{
    struct exact size = value.whole < 0 ? negate(value) : value;
    uint128_t rest = (uint128_t)size.whole % divisor * EXACT_ONE + size.fraction;
    uint64_t fraction = (uint64_t)((rest + divisor / 2) / divisor);

    size.whole = (int128_t)((uint128_t)size.whole / divisor + fraction / EXACT_ONE);
    size.fraction = fraction % EXACT_ONE;
    return value.whole < 0 ? negate(size) : size;
}

/* Only the low 64 bits of the whole part are written: no stored value or mean has more. */
char *exact_format(struct exact value, unsigned least_places, char *out)
{
    if (value.whole < 0) {
        *out++ = '-';
        value = negate(value);
    }
    out = digits_write((uint64_t)value.whole, out);
    if (value.fraction == 0 && least_places == 0)
        return out;
    *out++ = '.';

    char *end = digits_write_padded(value.fraction, EXACT_PLACES, out);

    while (end > out + least_places && end[-1] == '0')
        end--;
    return end;
}
