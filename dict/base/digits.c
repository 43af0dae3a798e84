#include "dict/base/digits.h"

/*
 * The digits of a number below 10^8, one a byte and the first lowest. Each step splits every lane
 * in two: 10486 / 2^20 divides by 100 exactly up to 9999, and 103 / 2^10 by 10 up to 99.
 */
static uint64_t spread_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);

    return tens | (twos - 10 * tens) << 8;
}

/* The last `width` of eight spread digits, for a width from 1 to 8. */
ALWAYS_INLINE char *write_group(uint64_t digits, size_t width, char *out)
{
    store64(out, (digits | EVERY_BYTE('0')) >> 8 * (8 - width));
    return out + width;
}

char *digits_write(uint64_t number, char *out)
{
    uint64_t groups[2];
    size_t count = 0;

    for (; number >= DIGITS_EIGHT; number /= DIGITS_EIGHT)
        groups[count++] = number % DIGITS_EIGHT;

    uint64_t first = spread_digits(number);
    size_t zeros = (size_t)__builtin_ctzll(first | UINT64_C(1) << 56) / 8;

    for (out = write_group(first, 8 - zeros, out); count > 0;)
        out = write_group(spread_digits(groups[--count]), 8, out);
    return out;
}

char *digits_write_padded(uint64_t number, unsigned width, char *out)
{
    if (width > 16)
        out = write_group(spread_digits(number / DIGITS_EIGHT / DIGITS_EIGHT), width - 16, out);
    if (width > 8)
        out = write_group(spread_digits(number / DIGITS_EIGHT % DIGITS_EIGHT), MIN(width - 8, 8),
                          out);
    return write_group(spread_digits(number % DIGITS_EIGHT), MIN(width, 8), out);
}
