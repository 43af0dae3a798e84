/*
 * Plain decimal integers, the texts that an untyped column holds as numbers.
 *
 * Digits are read eight to a word, and no byte outside the text is touched. Texts of similar length
 * take the same branches, since the length of a random number cannot be predicted.
 */
#pragma once

#include "dict/cell.h"

#define DIGITS_MOST 20
#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/*
 * The number that the first `size` characters of a word spell, for a size from 1 to 8. Sets bits in
 * `faults` if any of them is not a digit.
 */
ALWAYS_INLINE uint64_t digits_of_word(uint64_t word, size_t size, uint64_t *faults)
{
    word = (word ^ EVERY_BYTE('0')) << 8 * (8 - size);
    *faults |= (word | (word + EVERY_BYTE(0x80 - 10))) & EVERY_BYTE(0x80);

    /* Each step joins neighbours: into pairs, fours, then all eight. */
    word = (word * (10 << 8 | 1)) >> 8 & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * (100 << 16 | 1)) >> 16 & UINT64_C(0x0000ffff0000ffff);
    return (word * (UINT64_C(10000) << 32 | 1)) >> 32;
}

/* A text of 1 to 8 bytes as a word, from loads that overlap. */
ALWAYS_INLINE uint64_t digits_load_short(struct span text)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    size_t last = text.size - 1;

    if (text.size >= 4)
        return load32(bytes) | (uint64_t)load32(bytes + last - 3) << 8 * (last - 3);
    return bytes[0] | (uint64_t)bytes[last / 2] << 8 * (last / 2) |
           (uint64_t)bytes[last] << 8 * last;
}

/* True for the one way to write each of 0 to 2^64-1: digits only, and no leading zero. */
ALWAYS_INLINE bool digits_parse(struct span text, uint64_t *result)
{
    const uint64_t eight_digits = 100000000;
    uint64_t number, faults = 0;

    if (text.size == 0 || text.size > DIGITS_MOST || (uint8_t)text.data[0] > '9' ||
        ((text.data[0] == '0') & (text.size > 1)))
        return false;

    const char *end = text.data + text.size;

    if (text.size <= 8) {
        number = digits_of_word(digits_load_short(text), text.size, &faults);
    } else {
        number = digits_of_word(load64(text.data), (text.size - 1) % 8 + 1, &faults);
        if (text.size > 16)
            number = number * eight_digits + digits_of_word(load64(end - 16), 8, &faults);
        if (__builtin_mul_overflow(number, eight_digits, &number) ||
            __builtin_add_overflow(number, digits_of_word(load64(end - 8), 8, &faults), &number))
            return false;
    }
    if (faults)
        return false;
    *result = number;
    return true;
}

/* The cell of a text in an untyped column. */
ALWAYS_INLINE struct cell cell_of_text(struct span text)
{
    uint64_t number;

    return digits_parse(text, &number) ? cell_number(number) : cell_bytes(CELL_BYTES, text);
}
