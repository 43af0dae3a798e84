/* Comparing one tag with a bucket's tags in format 1, where they may start at any bit. */
#pragma once

#include "dict/base/bits.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Of the tags looked at, those that match: tag i does if bit i << shift of `bits` is set. */
struct matches {
    uint64_t bits;
    unsigned looked_at;
    unsigned shift;
};

/*
 * Seven 8-bit tags in a word. After the XOR a match is a zero byte, the only kind whose top bit
 * stays clear when 0x7f is added to its low bits.
 */
ALWAYS_INLINE struct matches bit_tags_match_portable(const char *stream, uint64_t bit, uint8_t tag)
{
    const uint64_t ones = UINT64_C(0x01010101010101), low = ones * 0x7f;
    uint64_t differ = bits_get(stream, bit, 56) ^ ones * tag;

    return (struct matches){~(((differ & low) + low) | differ) >> 7 & ones, 7, 3};
}

#ifdef __SSE2__
/* Sixteen 8-bit tags. They may start anywhere in a byte, so two loads are shifted into line. */
ALWAYS_INLINE struct matches bit_tags_match(const char *stream, uint64_t bit, uint8_t tag)
{
    const char *at = stream + bit / 8;
    int skip = (int)(bit % 8);
    __m128i low = _mm_srl_epi64(_mm_loadu_si128((const void *)at), _mm_cvtsi32_si128(skip));
    __m128i high =
        _mm_sll_epi64(_mm_loadu_si128((const void *)(at + 1)), _mm_cvtsi32_si128(8 - skip));
    __m128i equal = _mm_cmpeq_epi8(_mm_or_si128(low, high), _mm_set1_epi8((char)tag));

    return (struct matches){(unsigned)_mm_movemask_epi8(equal), 16, 0};
}
#else
#define bit_tags_match bit_tags_match_portable
#endif

/*
 * The same trick for tags of 0 to 7 bits, which dense ids have. Such a tag is a whole remainder, so
 * at most one matches: returns its number, or at least `count`.
 */
ALWAYS_INLINE uint32_t tags_find_narrow(const char *stream, uint64_t bit, unsigned width,
                                        uint32_t count, uint8_t tag)
{
    /* For each width, the low bits of eight tags. */
    static const uint64_t lows[8] = {0,          0xff,        0x5555,        0x249249,
                                     0x11111111, 0x842108421, 0x41041041041, 0x2040810204081};
    uint64_t ones = lows[width], tops = ones << width >> 1, below = tops - ones;

    if (width == 0)
        return 0;
    for (uint32_t done = 0; done < count; done += 8, bit += 8 * (uint64_t)width) {
        uint64_t differ = bits_get(stream, bit, 56) ^ ones * tag;
        uint64_t equal = ~(((differ & below) + below) | differ) & tops;

        if (equal)
            return done + (uint32_t)__builtin_ctzll(equal) / width;
    }
    return count;
}
