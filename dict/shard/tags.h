/* Comparing one tag with 16 at once. In the result, bit i is set if tag i matches. */
#pragma once

#include "dict/base/util.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define TAGS_AT_ONCE 16

/*
 * After the XOR a match is a zero byte, the only kind whose top bit stays clear when 0x7f is added
 * to its low bits. The product gathers those top bits.
 */
ALWAYS_INLINE unsigned tags_match_eight(const char *tags, uint8_t tag)
{
    const uint64_t ones = UINT64_C(0x0101010101010101), low = ones * 0x7f;
    uint64_t differ = load64(tags) ^ ones * tag;
    uint64_t equal = ~(((differ & low) + low) | differ) >> 7 & ones;

    return (unsigned)(equal * UINT64_C(0x0102040810204080) >> 56);
}

ALWAYS_INLINE unsigned tags_match_portable(const char *tags, uint8_t tag)
{
    return tags_match_eight(tags, tag) | tags_match_eight(tags + 8, tag) << 8;
}

ALWAYS_INLINE unsigned tags_match(const char *tags, uint8_t tag)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8(
        _mm_cmpeq_epi8(_mm_loadu_si128((const void *)tags), _mm_set1_epi8((char)tag)));
#else
    return tags_match_portable(tags, tag);
#endif
}

/* The index of the first tag from `index` up to `end` that matches, or `end`. */
ALWAYS_INLINE uint32_t tags_find(const char *tags, uint32_t index, uint32_t end, uint8_t tag)
{
    for (; index < end; index += TAGS_AT_ONCE) {
        unsigned matches = tags_match(tags + index, tag);

        if (matches)
            return MIN(index + (uint32_t)__builtin_ctz(matches), end);
    }
    return end;
}
