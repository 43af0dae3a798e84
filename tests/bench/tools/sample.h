/*
 * The benchmark's data. A row is a function of its number alone, so any tool can make any row, and
 * know the right answer to any lookup, without reading a file. Keys never repeat, so a number past
 * the last row makes a miss.
 */
#pragma once

#include "dict/base/util.h"

#define SAMPLE_SEED UINT64_C(20240229)

static inline uint64_t sample_key(uint64_t row)
{
    return scramble((row + SAMPLE_SEED) * GOLDEN_RATIO);
}

static inline uint16_t sample_value(uint64_t row)
{
    return (uint16_t)scramble(row ^ SAMPLE_SEED << 32);
}

/* The `nth` of an endless series of random numbers below `bound`. */
static inline uint64_t sample_below(uint64_t nth, uint64_t bound)
{
    return (uint64_t)((uint128_t)scramble(~nth * GOLDEN_RATIO) * bound >> 64);
}

/* The row that the `nth` lookup asks for. */
static inline uint64_t sample_lookup(uint64_t nth, uint64_t rows, uint64_t hit_percent)
{
    bool hits = scramble(nth + SAMPLE_SEED) % 100 < hit_percent;

    return sample_below(nth, rows) + (hits ? 0 : rows);
}
