/*
 * Where a key belongs. All of this is part of the stored format.
 *
 * A key's *word* is the key itself if it is a number, else its hash. Its address comes from that.
 *
 * For a number, each step can be undone, so a shard need not store the bits that chose it and its
 * bucket. Each step also keeps neighbouring numbers apart, so dense ids fill buckets evenly:
 *
 *     home      = key ^ stir(key >> 8) & 0xff ^ stir(key >> 16) & 0xff00
 *                     ^ stir(key >> 30) & 0x3fff0000
 *     rest      = key >> (depth - 1)
 *     remainder = rest >> bucket_bits
 *     bucket    = low bucket_bits of (rest ^ stir(remainder))
 */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "dict/base/cell.h"
#include "dict/shard/region.h"

ALWAYS_INLINE uint64_t word_of(struct cell key, uint64_t seed)
{
    return key.kind == CELL_NUMBER ? key.number : XXH3_64bits_withSeed(key.data, key.size, seed);
}

ALWAYS_INLINE uint64_t stir(uint64_t value, uint64_t seed, uint64_t odd)
{
    uint128_t product = (uint128_t)(value ^ seed) * odd;

    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

ALWAYS_INLINE uint64_t stir_low_byte(uint64_t key, uint64_t seed)
{
    return stir(key >> 8, seed, GOLDEN_RATIO) & 0xff;
}

ALWAYS_INLINE uint64_t stir_high_byte(uint64_t key, uint64_t seed)
{
    return stir(key >> 16, seed, UINT64_C(0xbf58476d1ce4e5b9)) & 0xff00;
}

ALWAYS_INLINE uint64_t stir_top_bits(uint64_t key, uint64_t seed)
{
    return stir(key >> 30, seed, UINT64_C(0xd6e8feb86659fd93)) & 0x3fff0000;
}

ALWAYS_INLINE uint64_t stir_bucket(uint64_t remainder, uint64_t seed)
{
    return stir(remainder, seed, UINT64_C(0x94d049bb133111eb));
}

/* Format 1 goes no deeper, and few runs do. */
#define SHALLOW_DEPTH 17

/* An address of which only the low `depth` bits need be right, which may save a multiplication. */
ALWAYS_INLINE uint32_t address_to_depth(uint64_t word, bool text, uint64_t seed, unsigned depth)
{
    uint64_t home = text ? word : word ^ stir_low_byte(word, seed) ^ stir_high_byte(word, seed);

    if (!text && depth > SHALLOW_DEPTH)
        home ^= stir_top_bits(word, seed);
    return ((uint32_t)home << 1 | text) & ((1U << ADDRESS_BITS) - 1);
}

ALWAYS_INLINE uint32_t address_of(uint64_t word, bool text, uint64_t seed)
{
    return address_to_depth(word, text, seed, ADDRESS_BITS);
}

/* How one shard spreads its keys over buckets. */
struct spread {
    uint64_t seed;
    struct region region;
    unsigned bucket_bits;
};

/* A key's place in its shard. For text the remainder is just one byte of the hash. */
struct place {
    uint64_t remainder;
    uint32_t bucket;
};

ALWAYS_INLINE struct place place_of_text(unsigned bucket_bits, uint64_t word)
{
    return (struct place){word >> 56, (uint32_t)(word >> 30) & ((1U << bucket_bits) - 1)};
}

ALWAYS_INLINE struct place place_of_number(const struct spread *spread, uint64_t word)
{
    uint64_t rest = word >> (spread->region.depth - 1);
    uint64_t remainder = rest >> spread->bucket_bits;
    uint32_t mask = (1U << spread->bucket_bits) - 1;

    return (struct place){remainder,
                          (uint32_t)(rest ^ stir_bucket(remainder, spread->seed)) & mask};
}

/* The number that has this place. */
ALWAYS_INLINE uint64_t number_at(const struct spread *spread, struct place place)
{
    unsigned home_bits = spread->region.depth - 1;
    uint64_t home = spread->region.ending >> 1, home_mask = (1U << home_bits) - 1;
    uint64_t low = place.bucket ^ stir_bucket(place.remainder, spread->seed);
    uint64_t rest =
        place.remainder << spread->bucket_bits | (low & ((1U << spread->bucket_bits) - 1));
    uint64_t key = rest << home_bits;

    key |= (home ^ stir_top_bits(key, spread->seed)) & home_mask & 0x3fff0000;
    key |= (home ^ stir_high_byte(key, spread->seed)) & home_mask & 0xff00;
    return key | ((home ^ stir_low_byte(key, spread->seed)) & home_mask & 0xff);
}
