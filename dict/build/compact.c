/*
 * The join walks down the regions until one is small enough for a shard, and gathers that region's
 * rows from every run. A small run's shard spans many such regions. They are visited one after the
 * other, so its rows' addresses are worked out once and kept until the walk leaves it.
 */
#include "dict/build/compact.h"

#include "dict/build/fold.h"
#include "dict/build/run_writer.h"
#include "dict/run/run_parts.h"

/* One of the runs, and the wide shard of it that the walk is in. */
struct source {
    struct run *run;
    const struct shard *shard;
    struct buffer addresses; /* uint32_t, by row */
    struct buffer found;     /* struct found, by row */
};

/* What it took work to learn of a row. */
struct found {
    uint64_t word, bit;
};

struct joiner {
    const struct join *join;
    struct source *sources;
    bool distinct; /* no key is in two runs */
    struct fold_rules rules;
    struct fold_limits limits;
    struct fold fold;
    struct packer packer;
    struct run_writer writer;
};

struct estimate {
    uint64_t rows, bytes;
    bool any;
};

/* Steps through the shards that overlap a region. Start with *slot at the region's ending. */
static const struct run_entry *next_entry(const struct run *run, struct region region, size_t *slot)
{
    size_t slots = MAX((size_t)run->slot_mask + 1, (size_t)1 << region.depth);

    while (*slot < slots) {
        size_t at = *slot;
        uint32_t index = run->slot_entries[at & run->slot_mask];

        *slot += (size_t)1 << region.depth;
        if (index != RUN_NO_ENTRY && at >> MAX(run->entries[index].region.depth, region.depth) == 0)
            return &run->entries[index];
    }
    return NULL;
}

static struct estimate estimate(const struct joiner *joiner, struct region region)
{
    struct estimate sum = {.any = false};

    for (size_t i = 0; i < joiner->join->run_count; i++) {
        size_t slot = region.ending;

        for (const struct run_entry *entry;
             (entry = next_entry(joiner->sources[i].run, region, &slot));) {
            unsigned wider = region.depth - MIN(entry->region.depth, region.depth);

            sum.rows += (uint64_t)entry->rows >> wider;
            sum.bytes += entry->bytes.size >> wider;
            sum.any = true;
        }
    }
    return sum;
}

ALWAYS_INLINE int gather_row(struct joiner *joiner, struct cell key, uint64_t word,
                             const struct hit *hit)
{
    struct rows *rows = &joiner->fold.rows;
    size_t row = rows->count;
    int r = joiner->distinct ? rows_push(rows, key, word) : fold_claim(&joiner->fold, key, word);

    if (r < 0 || row == rows->count)
        return r;
    rows->marks[row] = hit_mark(hit);
    for (size_t slot = 0; slot < rows->width; slot++)
        rows_values(rows, row)[slot] = hit_value(hit, slot);
    return 0;
}

static int gather_all(struct joiner *joiner, const struct shard *shard)
{
    struct shard_cursor cursor = {.shard = shard};
    struct cell key;
    struct hit hit;

    while (shard_next(&cursor, &key, &hit))
        if (gather_row(joiner, key, word_of(key, joiner->fold.seed), &hit) < 0)
            return -ENOMEM;
    return 0;
}

static int enter_wide_shard(struct source *source, const struct shard *shard)
{
    uint32_t *addresses = buffer_array(&source->addresses, shard_rows(shard), sizeof(*addresses));
    struct found *found = buffer_array(&source->found, shard_rows(shard), sizeof(*found));
    struct shard_cursor cursor = {.shard = shard};
    uint64_t seed = source->run->seed;
    struct cell key;
    struct hit hit;

    if (!addresses || !found)
        return -ENOMEM;
    while (shard_next(&cursor, &key, &hit)) {
        found[hit.row] = (struct found){word_of(key, seed), hit.bit};
        addresses[hit.row] = address_of(found[hit.row].word, key.kind != CELL_NUMBER, seed);
    }
    source->shard = shard;
    return 0;
}

/* Bit i is set if the region holds address i, of up to 64. No branch, which would mispredict. */
static uint64_t select_addresses(const uint32_t *addresses, size_t count, struct region region)
{
    uint64_t selected = 0;

    while (count-- > 0)
        selected = 2 * selected + region_holds(region, addresses[count]);
    return selected;
}

static int gather_some(struct joiner *joiner, struct source *source, const struct shard *shard,
                       struct region region)
{
    if (source->shard != shard && enter_wide_shard(source, shard) < 0)
        return -ENOMEM;

    const uint32_t *addresses = (const uint32_t *)source->addresses.data;
    const struct found *found = (const struct found *)source->found.data;

    for (size_t first = 0, rows = shard_rows(shard); first < rows; first += 64) {
        uint64_t selected = select_addresses(addresses + first, MIN(rows - first, 64), region);

        for (; selected; selected &= selected - 1) {
            size_t row = first + (size_t)__builtin_ctzll(selected);
            struct hit hit = {shard, found[row].bit, (uint32_t)row};
            struct cell key = region_is_text(region) ? hit_key(&hit) : cell_number(found[row].word);

            if (gather_row(joiner, key, found[row].word, &hit) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}

static int gather(struct joiner *joiner, struct source *source, struct region region,
                  struct error *error)
{
    struct run *run = source->run;
    size_t slot = region.ending;

    for (const struct run_entry *entry; (entry = next_entry(run, region, &slot));) {
        size_t index = (size_t)(entry - run->entries);
        bool whole = entry->region.depth >= region.depth;
        const struct shard *shard;
        int r = whole ? run_whole_shard(run, index, &shard, error)
                      : run_shard(run, index, &shard, error);

        if (r < 0)
            return r;
        r = whole ? gather_all(joiner, shard) : gather_some(joiner, source, shard, region);
        if (r < 0)
            return error_memory(error);
    }
    return 0;
}

static int join_shard(struct joiner *joiner, struct region region, size_t rows, struct error *error)
{
    const struct join *join = joiner->join;
    int r = 0;

    if (join->wanted && !join->wanted(join->context))
        return error_set(error, -ECANCELED, "the runs are no longer wanted");
    if (fold_reset(&joiner->fold, &joiner->rules, rows + rows / 8) < 0)
        return error_memory(error);
    for (size_t i = 0; r == 0 && i < join->run_count; i++)
        r = gather(joiner, &joiner->sources[i], region, error);
    if (r < 0)
        return r;
    if (join->run_count == join->version->run_count)
        rows_remove_deleted(&joiner->fold.rows);
    return run_writer_add(&joiner->writer, &joiner->packer, &joiner->fold.rows, region, error);
}

static int join_region(struct joiner *joiner, struct region region, struct error *error)
{
    struct estimate size = estimate(joiner, region);
    bool fits = size.rows <= joiner->limits.rows / 3 * 2 && size.bytes <= joiner->limits.bytes;
    int r = 0;

    if (!size.any)
        return 0;
    if (region.depth == ADDRESS_BITS || (region.depth > 0 && fits))
        return join_shard(joiner, region, size.rows, error);
    for (size_t half = 0; r == 0 && half < 2; half++)
        r = join_region(joiner, region_part(region, 1, half), error);
    return r;
}

/* What the joined run leaves dead below it: what its parts did, less what the join has dropped. */
static uint64_t dead_bytes_left(const struct joiner *joiner)
{
    const struct join *join = joiner->join;
    uint64_t dead = 0, before = 0, after = joiner->writer.key_bytes + joiner->writer.value_bytes;

    if (join->run_count == join->version->run_count)
        return 0;
    for (size_t i = 0; i < join->run_count; i++) {
        struct run_figures run = run_figures(join->version->runs[i]);

        dead += run.dead_bytes;
        before += run.key_bytes + run.value_bytes;
    }
    return dead - MIN(dead, before - MIN(before, after));
}

int join_runs(const struct join *join, struct run **run, struct error *error)
{
    const struct version *version = join->version;
    size_t width = version->schema->value_count;
    CLEANUP(freep) struct source *sources = calloc(join->run_count, sizeof(*sources));
    struct joiner joiner = {
        .join = join,
        .sources = sources,
        .distinct = version_sizes(version).stored_rows == version->rows,
        .rules = {.schema = version->schema, .width = width},
        .limits = fold_limits(MAX(join->grant->reserved, GRANT_LEAST), width),
    };

    if (!sources)
        return error_memory(error);
    for (size_t i = 0; i < join->run_count; i++)
        sources[i] = (struct source){
            .run = version->runs[i], .addresses.grant = join->grant, .found.grant = join->grant};
    fold_init(&joiner.fold, join->engine, version->seed, join->grant);
    packer_init(&joiner.packer, join->grant);

    int r = run_writer_init(&joiner.writer, join->engine, version->seed, join->overdraw, error);

    if (r == 0)
        r = join_region(&joiner, (struct region){0, 0}, error);
    if (r == 0)
        r = version_check(version, error);
    if (r == 0)
        r = run_writer_end(&joiner.writer, dead_bytes_left(&joiner), run, error);

    run_writer_free(&joiner.writer);
    packer_free(&joiner.packer);
    fold_free(&joiner.fold);
    for (size_t i = 0; i < join->run_count; i++) {
        buffer_free(&sources[i].addresses);
        buffer_free(&sources[i].found);
    }
    return r;
}
