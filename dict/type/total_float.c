/*
 * The arithmetic of float64. Every double is a whole multiple of 2^-1074, so a wide enough integer
 * adds them exactly, and the one rounding comes when the result is shown.
 *
 * A sum is written as a byte that counts its low limbs of zeros, then the other limbs, without
 * those at the top that only repeat the sign. That is two or three for values of like size.
 */
#include <float.h>
#include <math.h>

#include "dict/type/total.h"
#include "dict/type/type.h"

#define LEAST_BIT 64 /* where 2^-1074 lies; the limb below is for rounding a quotient */
#define UNIT_EXPONENT (DBL_MIN_EXP - DBL_MANT_DIG - LEAST_BIT)
#define TOP (FLOAT_LIMBS - 1)

/* The limb that would repeat the sign of this one. */
static uint64_t sign_limb(uint64_t limb)
{
    return limb & SIGN_BIT ? UINT64_MAX : 0;
}

static void negate(uint64_t *limbs)
{
    bool carry = true;

    for (size_t i = 0; i < FLOAT_LIMBS; i++)
        carry = __builtin_add_overflow(~limbs[i], (uint64_t)carry, &limbs[i]);
}

static void float_total_set(UNUSED const struct column *column, struct cell value,
                            struct total *total)
{
    double number = float_of_cell(value);
    int exponent = 0;

    memset(total->limbs, 0, sizeof(total->limbs));
    if (!isfinite(number))
        return;

    uint64_t mantissa = (uint64_t)ldexp(frexp(fabs(number), &exponent), DBL_MANT_DIG);
    unsigned bit = (unsigned)(exponent - DBL_MANT_DIG - UNIT_EXPONENT);
    uint128_t shifted = (uint128_t)mantissa << bit % 64;

    total->limbs[bit / 64] = (uint64_t)shifted;
    total->limbs[bit / 64 + 1] = (uint64_t)(shifted >> 64);
    if (number < 0)
        negate(total->limbs);
}

static bool float_total_add(struct total *total, const struct total *more)
{
    uint64_t before = total->limbs[TOP];
    uint128_t carry = 0;

    for (size_t i = 0; i < FLOAT_LIMBS; i++, carry >>= 64) {
        carry += (uint128_t)total->limbs[i] + more->limbs[i];
        total->limbs[i] = (uint64_t)carry;
    }
    return !((before ^ total->limbs[TOP]) & (more->limbs[TOP] ^ total->limbs[TOP]) & SIGN_BIT);
}

static char *float_total_write(const struct total *total, char *out)
{
    size_t low = 0, high = TOP;

    while (low < TOP && total->limbs[low] == 0)
        low++;
    while (high > low && total->limbs[high] == sign_limb(total->limbs[high - 1]))
        high--;
    *out++ = (char)low;
    for (size_t i = low; i <= high; i++, out += 8)
        store64(out, total->limbs[i]);
    return out;
}

static bool float_total_read(struct span bytes, struct total *total)
{
    size_t count = bytes.size / 8;

    if (count == 0 || bytes.size % 8 != 1 || (uint8_t)bytes.data[0] + count > FLOAT_LIMBS)
        return false;

    size_t low = (uint8_t)bytes.data[0];

    memset(total->limbs, 0, low * 8);
    for (size_t i = 0; i < count; i++)
        total->limbs[low + i] = load64(bytes.data + 1 + 8 * i);
    for (size_t i = low + count; i < FLOAT_LIMBS; i++)
        total->limbs[i] = sign_limb(total->limbs[i - 1]);
    return true;
}

/* Returns the remainder. */
static uint64_t divide(uint64_t *limbs, uint64_t divisor)
{
    uint64_t remainder = 0;

    for (size_t i = FLOAT_LIMBS; i-- > 0;) {
        uint128_t dividend = (uint128_t)remainder << 64 | limbs[i];

        limbs[i] = (uint64_t)(dividend / divisor);
        remainder = (uint64_t)(dividend % divisor);
    }
    return remainder;
}

/* The nearest double, or the even one of two. `inexact` says that there is a little more. */
static double round_limbs(const uint64_t *limbs, bool inexact)
{
    unsigned top = TOP;

    while (top > 1 && limbs[top] == 0)
        top--;
    for (unsigned i = 0; i < top - 1; i++)
        inexact |= limbs[i] != 0;

    /* Near zero a double has fewer bits: none below LEAST_BIT. */
    unsigned base = (top - 1) * 64, width = 64 + bit_width(limbs[top]);
    unsigned dropped = MAX(width - DBL_MANT_DIG, base < LEAST_BIT ? LEAST_BIT - base : 0);
    uint128_t window = (uint128_t)limbs[top] << 64 | limbs[top - 1];
    uint128_t half = (uint128_t)1 << (dropped - 1), rest = window & (2 * half - 1);
    uint64_t mantissa = (uint64_t)(window >> dropped);

    mantissa += rest > half || (rest == half && (inexact || mantissa % 2));
    return ldexp((double)mantissa, (int)(base + dropped) + UNIT_EXPONENT);
}

static char *float_total_format(const struct column *column, const struct total *total,
                                uint64_t divisor, char *out)
{
    struct total size = *total;
    bool negative = total->limbs[TOP] & SIGN_BIT;

    if (negative)
        negate(size.limbs);

    bool inexact = divisor > 1 && divide(size.limbs, divisor) != 0;
    double result = round_limbs(size.limbs, inexact);

    if (isinf(result))
        return NULL;
    return type_float64.format(column, cell_of_float(negative ? -result : result), out);
}

const struct arithmetic float_arithmetic = {
    .set = float_total_set,
    .add = float_total_add,
    .write = float_total_write,
    .read = float_total_read,
    .format = float_total_format,
};
