/*
 * Builds a range index. The run's ranges are sorted by group, then so that of two that overlap the
 * winner comes later. A sweep keeps the ranges that have started on a stack, whose top is therefore
 * the winner until it ends. It sweeps twice: to measure the lanes, and to fill them. The range that
 * another was pushed onto is its link.
 */
#include "dict/build/range_build.h"

#include "dict/base/quicksort.h"
#include "dict/base/workspace.h"
#include "dict/index/range_layout.h"

/* A range makes at most two pieces in a lane, and they are counted in 32 bits. */
#define MOST_RANGES (UINT32_MAX / 2)
#define NO_RANGE UINT32_MAX

#define ROWS_AT_ONCE 64

struct range {
    struct extent extent;
    uint64_t hash;
    uint32_t shard, row, hint;
    uint32_t below; /* on the sweep's stack */
    bool open_start, open_end;
};

struct lane_writer {
    struct lane *lane;
    char *bytes; /* of the image; NULL while measuring */
    uint32_t pieces, groups;
    uint128_t least, most; /* of the points but 0 */
    bool in_group;
    uint128_t next; /* the point after the group's last piece; 0 if there is none */
};

struct builder {
    const struct schema *schema;
    struct run *run;
    struct range *ranges;
    size_t count;
    struct arena scratch;
    struct range_layout layout;
    struct lane_writer writers[LANES];
};

ALWAYS_INLINE bool range_less(const void *first, const void *second, UNUSED size_t size)
{
    const struct range *a = first, *b = second;

    if (a->hash != b->hash)
        return a->hash < b->hash;
    return bounds_win(&(struct bounds){b->extent, b->open_start, b->open_end},
                      &(struct bounds){a->extent, a->open_start, a->open_end});
}

static int gather_row(struct builder *builder, uint32_t shard, struct cell key,
                      const struct hit *hit, struct error *error)
{
    struct range *range = &builder->ranges[builder->count++];
    struct bounds bounds;

    if (!bounds_of_key(builder->schema, key, &bounds))
        return image_damaged(run_image(builder->run), "a key is not a range", error);
    *range = (struct range){
        .extent = bounds.extent,
        .open_start = bounds.open_start,
        .open_end = bounds.open_end,
        .hash = group_hash(key_group(builder->schema->key_count, key), builder->layout.salt),
        .shard = shard,
        .row = hit->row,
        .hint = hit_hint(hit),
    };
    builder->layout.row_bits = MAX(builder->layout.row_bits, bit_width(hit->row));
    return 0;
}

static int gather_shard(struct builder *builder, uint32_t shard, struct error *error)
{
    struct shard_cursor cursor = {0};
    struct cell keys[ROWS_AT_ONCE];
    struct hit hits[ROWS_AT_ONCE];
    int r = run_whole_shard(builder->run, shard, &cursor.shard, error);

    while (r == 0 && cursor.row < cursor.shard->rows) {
        arena_clear(&builder->scratch);

        size_t count = shard_next(&cursor, keys, hits, ROWS_AT_ONCE, &builder->scratch);

        r = builder->scratch.failed ? error_memory(error) : 0;
        for (size_t i = 0; r == 0 && i < count; i++)
            r = gather_row(builder, shard, keys[i], &hits[i], error);
    }
    return r;
}

static int read_group(struct builder *builder, const struct range *range, struct cell *group,
                      struct error *error)
{
    const struct shard *shard;
    int r = run_shard(builder->run, range->shard, &shard, error);

    if (r < 0)
        return r;

    struct hit hit = shard_row(shard, range->row, range->hint);
    struct cell key = hit_key(&hit, &builder->scratch);

    if (builder->scratch.failed)
        return error_memory(error);
    *group = key_group(builder->schema->key_count, key);
    return 0;
}

/* Returns 1 if two groups have one hash, or 0, or an errno. */
static int hashes_collide(struct builder *builder, struct error *error)
{
    for (size_t i = 1; builder->schema->key_count > 0 && i < builder->count; i++) {
        const struct range *range = &builder->ranges[i];
        struct cell before = CELL_EMPTY, group = CELL_EMPTY;

        if (range->hash != range[-1].hash)
            continue;
        arena_clear(&builder->scratch);

        int r = read_group(builder, range - 1, &before, error);

        if (r < 0 || (r = read_group(builder, range, &group, error)) < 0)
            return r;
        if (!cell_equal(before, group))
            return 1;
    }
    return 0;
}

/* Gathers and sorts the ranges, again with another salt if two groups have one hash. */
static int gather(struct builder *builder, struct error *error)
{
    for (builder->layout.salt = run_seed(builder->run);; builder->layout.salt += GOLDEN_RATIO) {
        int r = 0;

        builder->count = 0;
        for (uint32_t i = 0; r == 0 && i < run_shard_count(builder->run); i++)
            r = gather_shard(builder, i, error);
        if (r < 0)
            return r;
        quicksort(builder->ranges, builder->count, sizeof(struct range), range_less);

        int collide = hashes_collide(builder, error);

        r = collide < 0 ? collide : run_check(builder->run, error);
        if (r < 0 || !collide)
            return r;
    }
}

static void put_rung(char *bytes, const struct ladder *ladder, size_t number, uint128_t key,
                     uint64_t value)
{
    char rung[sizeof(key) + sizeof(value)];

    store128(rung, key);
    store64(rung + ladder->key_size, value);
    memcpy(bytes + ladder->rungs + number * ladder->stride, rung, ladder->stride);
}

static void put_piece(struct lane_writer *writer, uint128_t point, uint64_t target)
{
    if (writer->bytes)
        put_rung(writer->bytes, &writer->lane->pieces, writer->pieces,
                 lane_key(writer->lane, point), target);
    writer->pieces++;
    writer->least = point ? MIN(writer->least, point) : writer->least;
    writer->most = MAX(writer->most, point);
}

static uint64_t target_of(const struct builder *builder, const struct range *range)
{
    uint64_t place = ((uint64_t)range->shard + 1) << builder->layout.row_bits | range->row;

    return place << ROW_HINT_BITS | range->hint;
}

static void put_winner(struct builder *builder, enum lane_id lane, struct extent extent,
                       const struct range *range)
{
    struct lane_writer *writer = &builder->writers[lane];

    if (!writer->in_group && builder->layout.key_count > 0) {
        if (writer->bytes)
            put_rung(writer->bytes, &writer->lane->groups, writer->groups, range->hash,
                     writer->pieces);
        writer->groups++;
    }
    if (writer->in_group && writer->next != extent.first)
        put_piece(writer, writer->next, 0);
    put_piece(writer, extent.first, target_of(builder, range));
    writer->in_group = true;
    writer->next = extent.last + 1;
}

/* Gives the points that a range has won to each lane that answers for some of them. */
static void route(struct builder *builder, struct extent won, const struct range *range)
{
    bool addresses = builder->layout.addresses;
    bool starts_within = point_is_ipv4(won.first), ends_within = point_is_ipv4(won.last);

    if (!addresses || !starts_within || !ends_within)
        put_winner(builder, LANE_GENERAL, won, range);
    if (addresses && won.first <= (IPV4_POINTS | UINT32_MAX) && won.last >= IPV4_POINTS) {
        won = (struct extent){starts_within ? won.first : 0, ends_within ? won.last : LAST_POINT};
        put_winner(builder, LANE_IPV4, won, range);
    }
}

/* Shares out `points` among the ranges on the stack, and drops those that have ended. */
static void unwind(struct builder *builder, uint32_t *top, struct extent points)
{
    for (; *top != NO_RANGE; *top = builder->ranges[*top].below) {
        const struct range *range = &builder->ranges[*top];
        struct extent won = {points.first, MIN(points.last, range->extent.last)};

        if (won.last < won.first)
            continue;
        route(builder, won, range);
        if (won.last == points.last)
            return;
        points.first = won.last + 1;
    }
}

static void end_group(struct builder *builder)
{
    for (struct lane_writer *writer = builder->writers; writer < builder->writers + LANES;
         writer++) {
        if (writer->in_group && writer->next)
            put_piece(writer, writer->next, 0);
        writer->in_group = false;
    }
}

static void sweep(struct builder *builder, char *bytes)
{
    uint32_t top = NO_RANGE;

    for (size_t i = 0; i < LANES; i++) {
        builder->writers[i] = (struct lane_writer){&builder->layout.lanes[i], .least = LAST_POINT};
        builder->writers[i].bytes = bytes;
    }
    for (uint32_t i = 0; i < builder->count; i++) {
        struct range *range = &builder->ranges[i];
        uint128_t start = range->extent.first;

        while (top != NO_RANGE && builder->ranges[top].extent.last < start)
            top = builder->ranges[top].below;
        range->below = top;
        top = i;
        if (i + 1 == builder->count || range[1].hash != range->hash) {
            unwind(builder, &top, (struct extent){start, LAST_POINT});
            end_group(builder);
            top = NO_RANGE;
        } else if (range[1].extent.first > start) {
            unwind(builder, &top, (struct extent){start, range[1].extent.first - 1});
        }
    }
}

static bool has_link(const struct builder *builder, const struct range *range)
{
    return range->below != NO_RANGE &&
           (!ranges_have_no_end(builder->schema) ||
            builder->ranges[range->below].extent.first == range->extent.first);
}

static void measure(struct builder *builder)
{
    struct range_layout *layout = &builder->layout;
    unsigned target_bits =
        bit_width(run_shard_count(builder->run)) + layout->row_bits + ROW_HINT_BITS;

    sweep(builder, NULL);
    for (struct lane_writer *writer = builder->writers; writer < builder->writers + LANES;
         writer++) {
        /* One below the least point, so that the key 0 is left for all that comes before. */
        writer->lane->base = writer->most ? writer->least - 1 : 0;
        writer->lane->top = writer->most - writer->lane->base;
        writer->lane->pieces.count = writer->pieces;
        writer->lane->groups.count = writer->groups;
    }
    for (size_t i = 0; i < builder->count; i++)
        layout->links.count += has_link(builder, &builder->ranges[i]);
    layout->linked = true;
    layout->target_size = (target_bits + 7) / 8;
    range_layout_place(layout);
}

static void fill_front(char *bytes, const struct ladder *ladder)
{
    const char *rung = bytes + ladder->rungs;
    uint32_t below = 0;

    for (size_t entry = 1; entry <= ladder->front_size; entry++) {
        for (; below < ladder->count && (load128(rung) & ladder->key_mask) >> ladder->shift < entry;
             below++)
            rung += ladder->stride;
        store32(bytes + ladder->front + entry * sizeof(uint32_t), below);
    }
}

/* A link is two targets of one size. */
ALWAYS_INLINE bool link_less(const void *first, const void *second, size_t size)
{
    uint64_t mask = UINT64_MAX >> (64 - 4 * size);

    return (load64(first) & mask) < (load64(second) & mask);
}

static void fill_links(const struct builder *builder, char *bytes)
{
    const struct ladder *links = &builder->layout.links;
    const struct range *ranges = builder->ranges;

    for (size_t i = 0, count = 0; i < builder->count; i++)
        if (has_link(builder, &ranges[i]))
            put_rung(bytes, links, count++, target_of(builder, &ranges[i]),
                     target_of(builder, &ranges[ranges[i].below]));
    quicksort(bytes + links->rungs, links->count, links->stride, link_less);
}

static void fill(struct builder *builder, char *bytes)
{
    sweep(builder, bytes);
    for (size_t i = 0; i < LANES; i++) {
        fill_front(bytes, &builder->layout.lanes[i].pieces);
        fill_front(bytes, &builder->layout.lanes[i].groups);
    }
    fill_links(builder, bytes);
    range_layout_write(&builder->layout, bytes);
    store64(bytes, range_checksum((struct span){bytes, builder->layout.size}, builder->run));
}

int range_index_build(const struct build_context *context, struct grant *grant,
                      const struct schema *schema, struct run *run, struct image *image,
                      struct error *error)
{
    CLEANUP(workspace_close) struct workspace ranges = {0};
    CLEANUP(workspace_close) struct workspace index = {0};
    struct builder builder = {.schema = schema, .run = run, .scratch.grant = grant};
    const char *spill = context->spill;
    uint64_t rows = run_figures(run).rows, offset;

    if (rows > MOST_RANGES)
        return error_set(error, -EFBIG, "a dictionary has a limit of %u ranges", MOST_RANGES);

    int r = workspace_open(&ranges, rows * sizeof(struct range), grant, spill, error);

    builder.ranges = ranges.data;
    builder.layout.key_count = (uint32_t)schema->key_count;
    builder.layout.addresses = schema->parts[schema->key_count]->type->addresses;
    if (r == 0)
        r = gather(&builder, error);
    arena_free(&builder.scratch);
    if (r < 0)
        return r;
    measure(&builder);
    r = workspace_open(&index, builder.layout.size, grant, spill, error);
    if (r < 0)
        return r;
    fill(&builder, index.data);
    workspace_close(&ranges);
    r = image_append(image, (struct span){index.data, index.size}, &offset, error);
    return r < 0 ? r : image_seal(image, error);
}
