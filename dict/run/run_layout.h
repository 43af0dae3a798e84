/*
 * A run's image: the shards in any order, an entry for each, and a footer. docs/shards.md has the
 * bytes.
 */
#pragma once

#include "dict/shard/address.h"

/* Where each field of an entry starts. */
enum run_entry_field {
    RUN_ENTRY_OFFSET = 0,
    RUN_ENTRY_BYTES = 8,
    RUN_ENTRY_CHECKSUM = 16,
    RUN_ENTRY_REGION = 24,
    RUN_ENTRY_ROWS = 28,
    RUN_ENTRY_SIZE = 32,
};

enum run_footer_field {
    RUN_FOOTER_KEY_BYTES = 0,
    RUN_FOOTER_VALUE_BYTES = 8,
    RUN_FOOTER_DEAD_BYTES = 16,
    RUN_FOOTER_SHARDS = 24,
    RUN_FOOTER_CHECKSUM = 32,
    RUN_FOOTER_SIZE = 40,
};

/* Of the entries and the footer. */
static inline uint64_t run_tail_checksum(struct span tail, uint64_t seed)
{
    return XXH3_64bits_withSeed(tail.data, tail.size - sizeof(uint64_t), seed);
}

/* An address with its bits reversed. In that order every region is one stretch of addresses. */
static inline uint32_t address_rank(uint32_t address)
{
    address = (address & 0x55555555) << 1 | (address >> 1 & 0x55555555);
    address = (address & 0x33333333) << 2 | (address >> 2 & 0x33333333);
    address = (address & 0x0f0f0f0f) << 4 | (address >> 4 & 0x0f0f0f0f);
    return __builtin_bswap32(address);
}

/* The rank of a stored entry's first address. */
static inline uint32_t run_entry_rank(const char *entry)
{
    struct region region = {0, 0};

    region_unpack(load32(entry + RUN_ENTRY_REGION), &region);
    return address_rank(region.ending);
}
