/*
 * The inside of a range index, for those who build and search it. docs/encodings.md has the bytes.
 *
 * The rows with the same key columns are a *group*. A group's ranges are flattened into *pieces*,
 * each of which holds from its point up to the next piece's, and has a *target*: a row, or none.
 * That is the shard's index plus 1, the row's number and its hint, packed into one number; or 0.
 * A *lane* is the pieces of all groups, with points cut down to the bytes in which they differ.
 * IPv4 has a lane to itself, so that a few IPv6 networks do not widen its points.
 *
 * A range that starts within others has a *link* to the winner among those, for when a newer run
 * deletes it. Ranges without ends need none, as that is the winner of the point before.
 */
#pragma once

#include "dict/schema/schema.h"
#include "dict/shard/address.h"
#include "dict/shard/shard.h"

#define RANGE_HEADER_SIZE 112
#define RANGE_PADDING 16 /* zeros at the end, so that wide loads stay inside */
#define LAST_POINT (~(uint128_t)0)

/*
 * Rungs in ascending order, each a key and then a value. The front table cuts a search short: its
 * entry i counts the rungs whose key >> shift is below i.
 */
struct ladder {
    uint32_t count;
    unsigned key_size, stride, shift;
    uint128_t key_mask;
    uint64_t value_mask;
    size_t front_size;   /* the front table has one entry more; if 0, there is none */
    size_t rungs, front; /* offsets in the image */
};

struct lane {
    uint128_t base;       /* a piece's key is its point less this, or 0 */
    uint128_t top;        /* the greatest such key */
    struct ladder pieces; /* to targets; with groups, ascending only within each */
    struct ladder groups; /* hashes to first pieces; empty without key columns */
};

enum lane_id {
    LANE_GENERAL,
    LANE_IPV4,
    LANES,
};

struct range_layout {
    uint64_t salt; /* under which no two groups have one hash */
    uint32_t key_count;
    bool addresses; /* whether LANE_IPV4 is in use */
    bool linked;    /* false in format 1 */
    uint32_t row_bits, target_size;
    struct lane lanes[LANES];
    struct ladder links; /* targets to targets */
    size_t size;
};

/* Works out where everything lies from what the header holds: all but the ladders' shapes. */
void range_layout_place(struct range_layout *layout);

/* All but the checksum, which is the first eight bytes. */
void range_layout_write(const struct range_layout *layout, char *header);

/* False unless the header describes exactly these bytes. */
bool range_layout_read(struct span bytes, struct range_layout *layout);

struct run;

/* Also covers the run's list of shards, so that an index is good for no other run. */
uint64_t range_checksum(struct span bytes, const struct run *run);
uint64_t range_checksum_seed(const struct run *run);

static inline bool ranges_have_no_end(const struct schema *schema)
{
    return schema->part_count == schema->key_count + 1 &&
           !schema->parts[schema->key_count]->type->networks;
}

static inline uint64_t group_hash(struct cell group, uint64_t salt)
{
    if (cell_has_bytes(group))
        return XXH3_64bits_withSeed(group.data, group.size, salt);
    return scramble(group.number ^ salt);
}

static inline uint128_t lane_key(const struct lane *lane, uint128_t point)
{
    return point > lane->base ? MIN(point - lane->base, lane->top) : 0;
}

static inline uint128_t load128(const char *from)
{
    return (uint128_t)load64(from + 8) << 64 | load64(from);
}

static inline void store128(char *to, uint128_t value)
{
    store64(to, (uint64_t)value);
    store64(to + 8, (uint64_t)(value >> 64));
}
