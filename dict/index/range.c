/*
 * Searches a range index. Probes go through in stages, a few dozen at a time, each stage
 * prefetching what the next will read: the front table, the rungs, the row.
 *
 * Every number read from the image is clamped before it is used, since a mapping can fail after it
 * was verified.
 */
#include "dict/index/range.h"

#include "dict/base/limit.h"
#include "dict/index/range_layout.h"
#include "dict/index/row.h"

#define STAGE 32
#define VERIFIED_AT_ONCE (2 * MIB)

struct range_index {
    struct range_layout layout;
    const char *bytes;
    struct image *image;
    struct run *run;
};

/* A probe on its way: the answer is among the rungs from `low` up to `high`, or just before. */
struct climb {
    uint128_t key;
    const struct lane *lane;
    const struct ladder *ladder;
    const char *entry;
    uint32_t low, high;
};

int range_index_open(struct image *image, struct run *run, struct range_index **result,
                     struct error *error)
{
    struct range_layout layout;

    if (image_fetch(image, 0, RANGE_HEADER_SIZE, error) < 0)
        return -EIO;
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

bool range_index_has_links(const struct image *image)
{
    struct range_layout layout;
    struct error ignored;

    return image_fetch(image, 0, RANGE_HEADER_SIZE, &ignored) == 0 &&
           range_layout_read(image_bytes(image), &layout) && layout.linked;
}

/* range_checksum, of an index that may be too large to have at hand. */
static int checksum_in_parts(const struct range_index *index, uint64_t *checksum,
                             struct error *error)
{
    const struct image *image = index->image;
    XXH3_state_t *state = XXH3_createState();
    int r = state ? image_fetch(image, 0, sizeof(*checksum), error) : error_memory(error);

    if (r == 0)
        XXH3_64bits_reset_withSeed(state, range_checksum_seed(index->run));
    for (size_t at = sizeof(*checksum); r == 0 && at < image->size; at += VERIFIED_AT_ONCE) {
        r = image_fetch(image, at, VERIFIED_AT_ONCE, error);
        if (r == 0)
            XXH3_64bits_update(state, image->data + at, MIN(image->size - at, VERIFIED_AT_ONCE));
    }
    if (r == 0)
        *checksum = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return r;
}

static int verify(struct range_index *index, struct error *error)
{
    if (LIKELY(index->image->verified))
        return 0;
    image_read_ahead(index->image, image_bytes(index->image));

    uint64_t checksum = 0;
    int r = checksum_in_parts(index, &checksum, error) ?: image_fetch(index->image, 0, 1, error);

    if (r < 0)
        return r;
    if (load64(index->bytes) != checksum)
        return image_damaged(index->image, "its range index does not match its checksum", error);
    index->image->verified = true;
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
    climb->entry = index->bytes + climb->ladder->front +
                   (size_t)(climb->key >> climb->ladder->shift) * sizeof(uint32_t);
    __builtin_prefetch(climb->entry);
}

ALWAYS_INLINE void climb_narrow(const struct range_index *index, struct climb *climb)
{
    climb->high = MIN(load32(climb->entry + sizeof(uint32_t)), climb->ladder->count);
    climb->low = MIN(load32(climb->entry), climb->high);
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

/* A search between two rungs may also read the one before, and the one after. */
static int fetch_rungs(const struct range_index *index, const struct ladder *ladder, uint64_t low,
                       uint64_t high, struct error *error)
{
    low -= low > 0;
    return image_fetch(index->image, ladder->rungs + low * ladder->stride,
                       (high + 1 - low) * ladder->stride + RANGE_PADDING, error);
}

/* Makes a probe's climb in a paged index, only to fetch what each step reads. */
static int fetch_climb(const struct range_index *index, const struct probe *probe,
                       struct error *error)
{
    struct climb climb;

    climb_start(index, probe, &climb);

    const struct ladder *ladder = climb.ladder, *pieces = &climb.lane->pieces;
    int r = image_fetch(index->image, (size_t)(climb.entry - index->bytes), 2 * sizeof(uint32_t),
                        error);

    if (r < 0)
        return r;
    climb_narrow(index, &climb);
    r = fetch_rungs(index, ladder, climb.low, climb.high, error);
    if (r < 0 || ladder == pieces)
        return r;

    uint32_t after = rung_after(index, ladder, climb.low, climb.high, climb.key);
    uint64_t end = after < ladder->count ? rung_value(index, ladder, after) : pieces->count;
    uint64_t first = after > 0 ? rung_value(index, ladder, after - 1) : end;

    return first < end ? fetch_rungs(index, pieces, first, end, error) : 0;
}

static int fetch_climbs(const struct range_index *index, const struct probe *probes, size_t count,
                        struct error *error)
{
    int r = 0;

    for (size_t i = 0; r == 0 && i < count && image_is_paged(index->image); i++)
        r = fetch_climb(index, &probes[i], error);
    return r;
}

ALWAYS_INLINE int follow(const struct range_index *index, uint64_t target, struct hit *hit,
                         struct error *error)
{
    uint64_t place = target >> ROW_HINT_BITS;
    unsigned row_bits = index->layout.row_bits;

    return row_named(index->run, index->image, (place >> row_bits) - 1,
                     (uint32_t)(place & ((UINT64_C(1) << row_bits) - 1)),
                     target % (1U << ROW_HINT_BITS), hit, error);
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

    if (fetch_climbs(index, probes, count, error) < 0)
        return -EIO;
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

bool bounds_of_key(const struct schema *schema, struct cell key, struct bounds *bounds)
{
    const struct type *type = schema->parts[schema->key_count]->type;
    struct cell parts[LIMIT_COLUMNS];

    if (!key_split(schema, key, parts))
        return false;

    struct cell start = parts[schema->key_count], end = parts[schema->part_count - 1];

    bounds->open_start = start.kind == CELL_NULL;
    bounds->open_end = end.kind == CELL_NULL || ranges_have_no_end(schema);
    bounds->extent.first = bounds->open_start ? 0 : type->extent(start).first;
    bounds->extent.last = bounds->open_end ? LAST_POINT : type->extent(end).last;
    return true;
}

int range_index_bounds(const struct range_index *index, const struct schema *schema,
                       const struct hit *hit, struct bounds *bounds, struct error *error)
{
    ARENA_ON_STACK(scratch, NULL);
    struct cell key = hit_key(hit, &scratch);

    if (scratch.failed)
        return error_memory(error);
    if (!bounds_of_key(schema, key, bounds))
        return image_damaged(index->image, "its range index names a row that is no range", error);
    return 0;
}

static int target_at(const struct range_index *index, const struct probe *probe, uint64_t *target,
                     struct error *error)
{
    struct climb climb;

    if (fetch_climbs(index, probe, 1, error) < 0)
        return -EIO;
    climb_start(index, probe, &climb);
    climb_narrow(index, &climb);
    *target = climb_finish(index, probe, &climb);
    return 0;
}

/* The target of the range that comes next below the cursor's, where that starts. */
static int target_below(const struct range_cursor *cursor, uint64_t *target, struct error *error)
{
    const struct range_index *index = cursor->index;
    const struct ladder *links = &index->layout.links;
    uint128_t start = cursor->bounds.extent.first;

    if (fetch_rungs(index, links, 0, links->count, error) < 0)
        return -EIO;

    uint32_t after = rung_after(index, links, 0, links->count, cursor->target);

    *target = 0;
    if (after > 0 && (load64(rung_at(index, links, after - 1)) & links->key_mask) == cursor->target)
        *target = rung_value(index, links, after - 1);
    else if (ranges_have_no_end(cursor->schema) && start > 0)
        return target_at(index, &(struct probe){cursor->probe->key, start - 1}, target, error);
    return 0;
}

static int cursor_move(struct range_cursor *cursor, uint64_t target, struct error *error)
{
    cursor->target = target;
    cursor->hit.shard = NULL;
    if (!target)
        return 0;
    return follow(cursor->index, target, &cursor->hit, error)
               ?: range_index_bounds(cursor->index, cursor->schema, &cursor->hit, &cursor->bounds,
                                     error);
}

int range_cursor_start(struct range_cursor *cursor, struct error *error)
{
    size_t key_count = cursor->index->layout.key_count;
    uint64_t target = 0;
    int r = verify(cursor->index, error) ?: target_at(cursor->index, cursor->probe, &target, error)
                ?: cursor_move(cursor, target, error);

    if (r < 0 || key_count == 0)
        return r;
    return drop_strangers(key_count, cursor->probe, 1, &cursor->hit, error);
}

int range_cursor_advance(struct range_cursor *cursor, struct error *error)
{
    for (;;) {
        struct bounds above = cursor->bounds;
        uint64_t target = 0;
        int r = target_below(cursor, &target, error) ?: cursor_move(cursor, target, error);

        if (r < 0 || !cursor->hit.shard)
            return r;
        if (!bounds_win(&above, &cursor->bounds))
            return image_damaged(cursor->index->image, "its ranges are linked in a circle", error);
        if (cursor->bounds.extent.last >= cursor->probe->point)
            return 0;
    }
}
