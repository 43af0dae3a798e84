/* The header of a range index, and the places of its parts, which follow from the header. */
#include "dict/index/range_layout.h"

#include "dict/base/limit.h"
#include "dict/run/run.h"

#define LANES_AT 32
#define LANE_SIZE 40

enum {
    FLAG_ADDRESSES = 1,
    FLAG_LINKED = 2,
};

/* The front table has an entry for every four to eight rungs, about a cache line of them. */
#define RUNGS_PER_ENTRY 8

_Static_assert(RANGE_HEADER_SIZE == LANES_AT + LANES * LANE_SIZE, "the lanes end the header");

/* Returns the offset after the ladder. */
static size_t place_ladder(struct ladder *ladder, uint128_t top, unsigned value_size, bool front,
                           size_t at)
{
    unsigned bits =
        top >> 64 ? 64 + bit_width((uint64_t)(top >> 64)) : bit_width((uint64_t)top | 1);
    unsigned front_bits = CLAMP(bit_width(ladder->count / RUNGS_PER_ENTRY), 1, bits);

    ladder->key_size = CLAMP((bits + 7) / 8, 1, 16);
    ladder->stride = ladder->key_size + value_size;
    ladder->shift = bits - front_bits;
    ladder->key_mask = LAST_POINT >> (128 - 8 * ladder->key_size);
    ladder->value_mask = UINT64_MAX >> (64 - 8 * value_size);
    ladder->front_size = front ? (size_t)(top >> ladder->shift) + 1 : 0;
    ladder->rungs = at;
    ladder->front = at + (size_t)ladder->count * ladder->stride;
    return ladder->front + (front ? (ladder->front_size + 1) * sizeof(uint32_t) : 0);
}

void range_layout_place(struct range_layout *layout)
{
    bool grouped = layout->key_count > 0;
    size_t at = RANGE_HEADER_SIZE;

    for (struct lane *lane = layout->lanes; lane < layout->lanes + LANES; lane++) {
        at = place_ladder(&lane->pieces, lane->top, layout->target_size, !grouped, at);
        at = place_ladder(&lane->groups, UINT64_MAX, sizeof(uint32_t), grouped, at);
    }
    at = place_ladder(&layout->links, UINT64_MAX >> (64 - 8 * layout->target_size),
                      layout->target_size, false, at);
    layout->size = at + RANGE_PADDING;
}

void range_layout_write(const struct range_layout *layout, char *header)
{
    store64(header + 8, layout->salt);
    store32(header + 16, layout->key_count);
    store32(header + 20,
            (layout->addresses ? FLAG_ADDRESSES : 0) | (layout->linked ? FLAG_LINKED : 0));
    store32(header + 24, layout->row_bits);
    store32(header + 28, layout->target_size);
    for (size_t i = 0; i < LANES; i++) {
        char *to = header + LANES_AT + i * LANE_SIZE;

        store128(to, layout->lanes[i].base);
        store128(to + 16, layout->lanes[i].top);
        store32(to + 32, layout->lanes[i].pieces.count);
        store32(to + 36, layout->lanes[i].groups.count);
    }
}

bool range_layout_read(struct span bytes, struct range_layout *layout)
{
    if (bytes.size < RANGE_HEADER_SIZE)
        return false;
    *layout = (struct range_layout){
        .salt = load64(bytes.data + 8),
        .key_count = load32(bytes.data + 16),
        .addresses = load32(bytes.data + 20) & FLAG_ADDRESSES,
        .linked = load32(bytes.data + 20) & FLAG_LINKED,
        .row_bits = load32(bytes.data + 24),
        .target_size = load32(bytes.data + 28),
    };
    for (size_t i = 0; i < LANES; i++) {
        const char *from = bytes.data + LANES_AT + i * LANE_SIZE;

        layout->lanes[i].base = load128(from);
        layout->lanes[i].top = load128(from + 16);
        layout->lanes[i].pieces.count = load32(from + 32);
        layout->lanes[i].groups.count = load32(from + 36);
    }
    if (layout->key_count > LIMIT_COLUMNS || layout->row_bits > 32 || layout->target_size < 1 ||
        layout->target_size > 8)
        return false;
    range_layout_place(layout);

    /* The links are not counted in the header: they take the room that is left. */
    if (layout->linked && bytes.size > layout->size) {
        layout->links.count = (uint32_t)((bytes.size - layout->size) / layout->links.stride);
        range_layout_place(layout);
    }
    return layout->size == bytes.size;
}

uint64_t range_checksum_seed(const struct run *run)
{
    uint64_t seed = 0;

    for (size_t i = 0; i < run_shard_count(run); i++)
        seed = scramble(seed ^ run_entry(run, i).checksum);
    return seed;
}

uint64_t range_checksum(struct span bytes, const struct run *run)
{
    return XXH3_64bits_withSeed(bytes.data + 8, bytes.size - 8, range_checksum_seed(run));
}
