/*
 * Plain decimal integers, the texts that an untyped column holds as numbers.
 *
 * Digits are read eight at a time, and no byte outside the text is touched. Texts of similar length
 * take the same branches, since the length of a random number cannot be predicted.
 */
#pragma once

#include "dict/base/cell.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define DIGITS_EIGHT UINT64_C(100000000)
#define DIGITS_MOST 20
#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/*
 * The number that the first `size` of eight loaded characters spell, for a size from 1 to 8. Sets
 * bits in `faults` if any of them is not a digit.
 */
ALWAYS_INLINE uint64_t digits_of_eight(uint64_t bytes, size_t size, uint64_t *faults)
{
    bytes = (bytes ^ EVERY_BYTE('0')) << 8 * (8 - size);
    *faults |= (bytes | (bytes + EVERY_BYTE(0x80 - 10))) & EVERY_BYTE(0x80);

    /* Each step joins neighbours: into pairs, fours, then all eight. */
    bytes = (bytes * (10 << 8 | 1)) >> 8 & UINT64_C(0x00ff00ff00ff00ff);
    bytes = (bytes * (100 << 16 | 1)) >> 16 & UINT64_C(0x0000ffff0000ffff);
    return (bytes * (UINT64_C(10000) << 32 | 1)) >> 32;
}

ALWAYS_INLINE uint64_t digits_of_sixteen_portable(const char *text, uint64_t *faults)
{
    return digits_of_eight(load64(text), 8, faults) * DIGITS_EIGHT +
           digits_of_eight(load64(text + 8), 8, faults);
}

/* The same steps on sixteen digits at once. */
ALWAYS_INLINE uint64_t digits_of_sixteen(const char *text, uint64_t *faults)
{
#ifdef __SSE2__
    __m128i lanes = _mm_xor_si128(_mm_loadu_si128((const void *)text), _mm_set1_epi8('0'));

    *faults |= (unsigned)_mm_movemask_epi8(_mm_adds_epu8(lanes, _mm_set1_epi8(0x80 - 10)));
    lanes = _mm_srli_epi16(_mm_mullo_epi16(lanes, _mm_set1_epi16(10 << 8 | 1)), 8);
    lanes = _mm_madd_epi16(lanes, _mm_set1_epi32(1 << 16 | 100));
    lanes = _mm_madd_epi16(_mm_packs_epi32(lanes, lanes), _mm_set1_epi32(1 << 16 | 10000));

    uint64_t halves = load64(&lanes);

    return (uint32_t)halves * DIGITS_EIGHT + (halves >> 32);
#else
    return digits_of_sixteen_portable(text, faults);
#endif
}

/* A text of 1 to 8 bytes as one integer, from loads that overlap. */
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
    uint64_t number, faults = 0;

    if (text.size == 0 || text.size > DIGITS_MOST || (uint8_t)text.data[0] > '9' ||
        ((text.data[0] == '0') & (text.size > 1)))
        return false;

    const char *end = text.data + text.size;

    if (text.size <= 8) {
        number = digits_of_eight(digits_load_short(text), text.size, &faults);
    } else if (text.size <= 16) {
        number = digits_of_eight(load64(text.data), text.size - 8, &faults) * DIGITS_EIGHT +
                 digits_of_eight(load64(end - 8), 8, &faults);
    } else {
        number = digits_of_eight(load64(text.data), text.size - 16, &faults);
        if (__builtin_mul_overflow(number, DIGITS_EIGHT * DIGITS_EIGHT, &number) ||
            __builtin_add_overflow(number, digits_of_sixteen(end - 16, &faults), &number))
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

/*
 * Write a number in as few digits as it needs, or its last `width` digits (1 to DIGITS_MOST), and
 * return their end. They store eight bytes at a time, so up to seven past that end are overwritten.
 */
char *digits_write(uint64_t number, char *out);
char *digits_write_padded(uint64_t number, unsigned width, char *out);
