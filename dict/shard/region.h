/*
 * A key's *address* is a few bits worked out from it: see address.h. The lowest tells text from
 * numbers. A *region* is all addresses that end in the same `depth` bits, so regions nest.
 * Partitions and shards are regions.
 */
#pragma once

#include "dict/base/util.h"

/* Enough for a run of 1e13 rows in shards of the usual size. */
#define ADDRESS_BITS 31

struct region {
    uint32_t ending;
    unsigned depth;
};

static inline bool region_holds(struct region region, uint32_t address)
{
    return (address & ((1U << region.depth) - 1)) == region.ending;
}

/* One of the 2^bits regions that make up `region`. */
static inline struct region region_part(struct region region, unsigned bits, size_t part)
{
    return (struct region){region.ending | (uint32_t)part << region.depth, region.depth + bits};
}

/* For a depth of at least 1, at which a region has one kind of key. */
static inline bool region_is_text(struct region region)
{
    return region.ending & 1;
}

/* A region as one number, its ending under a leading 1. */
static inline uint32_t region_pack(struct region region)
{
    return 1U << region.depth | region.ending;
}

static inline bool region_unpack(uint64_t packed, struct region *region)
{
    if (packed < 2 || packed >= UINT64_C(2) << ADDRESS_BITS)
        return false;
    region->depth = bit_width(packed) - 1;
    region->ending = (uint32_t)packed ^ 1U << region->depth;
    return true;
}
