/*
 * Searches a range index. Probes go through in stages, a few dozen at a time, each stage
 * prefetching what the next will read: the front table, the rungs, the row.
 *
 * Every number read from the image is clamped before it is used, since a mapping can fail after it
 * was verified.
 */
#include "dict/index/range.h"

#include "dict/index/range_layout.h"

#define STAGE 32

struct range_index {
    struct range_layout layout;
    const char *bytes;
    struct image *image;
    struct run *run;
    _Atomic bool verified;
};

/* A probe on its way: the answer is among the rungs from `low` up to `high`, or just before. */
struct climb {
    uint128_t key;
    const struct lane *lane;
    const struct ladder *ladder;
    const char *slot;
    uint32_t low, high;
};

int range_index_open(struct image *image, struct run *run, struct range_index **result,
                     struct error *error)
{
    struct range_layout layout;

    if (!range_layout_read(image_bytes(image), &layout))
        return image_damaged(image, "the header of its range index does not match its size", error);
    *result = malloc(sizeof(**result));
    if (!*result)
        return error_memory(error);
    **result = (struct range_index){.layout = layout,
                                    .bytes = image_bytes(image).data,
                                    .image = image_ref(image),
                                    .run = run_ref(run)};
    return 0;
}

void range_index_free(struct range_index *index)
{
    if (!index)
        return;
    image_unref(index->image);
    run_unref(index->run);
    free(index);
}

static int verify(struct range_index *index, struct error *error)
{
    if (LIKELY(index->verified))
        return 0;
    image_read_ahead(index->image, image_bytes(index->image));
    if (load64(index->bytes) != range_checksum(image_bytes(index->image), index->run))
        return image_damaged(index->image, "its range index does not match its checksum", error);
    index->verified = true;
    return 0;
}

ALWAYS_INLINE const char *rung_at(const struct range_index *index, const struct ladder *ladder,
                                  size_t number)
{
    return index->bytes + ladder->rungs + number * ladder->stride;
}

ALWAYS_INLINE uint64_t rung_value(const struct range_index *index, const struct ladder *ladder,
                                  size_t number)
{
    return load64(rung_at(index, ladder, number) + ladder->key_size) & ladder->value_mask;
}

/* The first rung from `low` up to `high` whose key is greater. The loop has no branch to miss. */
ALWAYS_INLINE uint32_t rung_after(const struct range_index *index, const struct ladder *ladder,
                                  uint32_t low, uint32_t high, uint128_t key)
{
    bool narrow = ladder->key_size <= 8;

    for (uint32_t count = high - low; count > 0; count /= 2) {
        const char *rung = rung_at(index, ladder, low + count / 2);
        bool passed = narrow ? (load64(rung) & (uint64_t)ladder->key_mask) <= (uint64_t)key
                             : (load128(rung) & ladder->key_mask) <= key;

        low += (count - count / 2) & -(uint32_t)passed;
    }
    return low;
}

ALWAYS_INLINE void climb_start(const struct range_index *index, const struct probe *probe,
                               struct climb *climb)
{
    const struct range_layout *layout = &index->layout;
    bool ipv4 = layout->addresses && point_is_ipv4(probe->point);
    const struct lane *lane = &layout->lanes[ipv4 ? LANE_IPV4 : LANE_GENERAL];

    climb->lane = lane;
    climb->ladder = layout->key_count ? &lane->groups : &lane->pieces;
    climb->key =
        layout->key_count ? group_hash(probe->key, layout->salt) : lane_key(lane, probe->point);
    climb->slot = index->bytes + climb->ladder->front +
                  (size_t)(climb->key >> climb->ladder->shift) * sizeof(uint32_t);
    __builtin_prefetch(climb->slot);
}

ALWAYS_INLINE void climb_narrow(const struct range_index *index, struct climb *climb)
{
    climb->high = MIN(load32(climb->slot + sizeof(uint32_t)), climb->ladder->count);
    climb->low = MIN(load32(climb->slot), climb->high);
    __builtin_prefetch(rung_at(index, climb->ladder, climb->low + (climb->high - climb->low) / 2));
}

/* Returns the target. */
ALWAYS_INLINE uint64_t climb_finish(const struct range_index *index, const struct probe *probe,
                                    const struct climb *climb)
{
    const struct ladder *pieces = &climb->lane->pieces, *groups = &climb->lane->groups;
    uint32_t first = 0,
             after = rung_after(index, climb->ladder, climb->low, climb->high, climb->key);

    if (climb->ladder == groups) {
        if (after == 0 || load64(rung_at(index, groups, after - 1)) != climb->key)
            return 0;

        uint64_t end = after < groups->count ? rung_value(index, groups, after) : pieces->count;

        end = MIN(end, pieces->count);
        first = (uint32_t)MIN(rung_value(index, groups, after - 1), end);
        after =
            rung_after(index, pieces, first, (uint32_t)end, lane_key(climb->lane, probe->point));
    }
    return after > first && probe->key.kind != CELL_NULL ? rung_value(index, pieces, after - 1) : 0;
}

ALWAYS_INLINE int follow(const struct range_index *index, uint64_t target, struct hit *hit,
                         struct error *error)
{
    uint64_t place = target >> ROW_HINT_BITS, number = (place >> index->layout.row_bits) - 1;
    uint32_t row = (uint32_t)(place & ((UINT64_C(1) << index->layout.row_bits) - 1));
    const struct shard *shard = NULL;

    if (LIKELY(number < run_shard_count(index->run))) {
        int r = run_shard(index->run, number, &shard, error);

        if (UNLIKELY(r < 0))
            return r;
    }
    if (UNLIKELY(!shard || row >= shard->rows))
        return image_damaged(index->image, "its range index names a row that is not there", error);
    *hit = shard_row(shard, row, target % (1U << ROW_HINT_BITS));
    return 0;
}

/* No two groups of the index share a hash, but a stranger may have the hash of one. */
static int drop_strangers(size_t key_count, const struct probe *probes, size_t count,
                          struct hit *hits, struct error *error)
{
    ARENA_ON_STACK(scratch, NULL);

    for (size_t i = 0; i < count; i++) {
        if (!hits[i].shard)
            continue;

        struct cell key = hit_key(&hits[i], &scratch);

        if (scratch.failed)
            return error_memory(error);
        if (!cell_equal(key_group(key_count, key), probes[i].key))
            hits[i] = (struct hit){0};
        arena_clear(&scratch);
    }
    return 0;
}

static int find_stage(const struct range_index *index, const struct probe *probes, size_t count,
                      struct hit *hits, struct error *error)
{
    size_t key_count = index->layout.key_count;
    struct climb climbs[STAGE];

    for (size_t i = 0; i < count; i++)
        climb_start(index, &probes[i], &climbs[i]);
    for (size_t i = 0; i < count; i++)
        climb_narrow(index, &climbs[i]);
    for (size_t i = 0; i < count; i++) {
        uint64_t target = climb_finish(index, &probes[i], &climbs[i]);
        int r = 0;

        hits[i] = (struct hit){0};
        if (target && (r = follow(index, target, &hits[i], error)) < 0)
            return r;
    }
    return key_count > 0 ? drop_strangers(key_count, probes, count, hits, error) : 0;
}

int range_index_find(struct range_index *index, const struct probe *probes, size_t count,
                     struct hit *hits, struct error *error)
{
    int r = verify(index, error);

    for (size_t done = 0; r == 0 && done < count; done += STAGE)
        r = find_stage(index, probes + done, MIN(count - done, STAGE), hits + done, error);
    return r;
}
