/*
 * A bitmap that can count. Each 8-byte word has 48 of its bits and, above them, how many are set in
 * all earlier words. So at most 65,535 may be set.
 */
#pragma once

#include "dict/base/bits.h"

#define BITMAP_WORD_BITS 48
#define BITMAP_MOST_SET UINT16_MAX

static inline uint64_t bitmap_size(uint64_t bits)
{
    return howmany(bits, BITMAP_WORD_BITS) * sizeof(uint64_t);
}

ALWAYS_INLINE const char *bitmap_word(const char *bitmap, uint32_t index)
{
    return bitmap + index / BITMAP_WORD_BITS * sizeof(uint64_t);
}

/* Whether a bit is set, and how many before it are. */
ALWAYS_INLINE bool bitmap_rank(const char *bitmap, uint32_t index, uint32_t *rank)
{
    uint64_t word = load64(bitmap_word(bitmap, index));
    uint64_t bit = UINT64_C(1) << index % BITMAP_WORD_BITS;

    *rank = (uint32_t)(word >> BITMAP_WORD_BITS) + (uint32_t)__builtin_popcountll(word & (bit - 1));
    return word & bit;
}

/* The index of the set bit that has `rank` others before it. */
static inline uint32_t bitmap_select(const char *bitmap, uint32_t bits, uint32_t rank)
{
    size_t low = 0;

    for (size_t count = howmany(bits, BITMAP_WORD_BITS); count > 1; count -= count / 2)
        if (load64(bitmap + (low + count / 2) * sizeof(uint64_t)) >> BITMAP_WORD_BITS <= rank)
            low += count / 2;

    uint64_t word = load64(bitmap + low * sizeof(uint64_t));

    for (uint64_t before = word >> BITMAP_WORD_BITS; before < rank && word; before++)
        word &= word - 1;
    return (uint32_t)(low * BITMAP_WORD_BITS) + (uint32_t)__builtin_ctzll(word | UINT64_C(1) << 63);
}

/* To write one: append zeros, set its bits, and then count them. */
static inline char *bitmap_append(struct buffer *out, uint64_t bits)
{
    return bits_append(out, 8 * bitmap_size(bits));
}

ALWAYS_INLINE void bitmap_set(char *bitmap, uint32_t index)
{
    char *word = (char *)bitmap_word(bitmap, index);

    store64(word, load64(word) | UINT64_C(1) << index % BITMAP_WORD_BITS);
}

static inline void bitmap_count(char *bitmap, uint64_t bits)
{
    uint64_t before = 0;

    for (char *at = bitmap; at < bitmap + bitmap_size(bits); at += sizeof(uint64_t)) {
        uint64_t word = load64(at);

        store64(at, word | before << BITMAP_WORD_BITS);
        before += (uint64_t)__builtin_popcountll(word);
    }
}
