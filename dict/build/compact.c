/*
 * The compaction walks down the regions until one is small enough for a shard, and gathers that
 * region's rows from every run. A small run's shard spans many such regions. They are visited one
 * after the other, so its rows' addresses are worked out once and kept until the walk leaves it.
 */
#include "dict/build/compact.h"

#include "dict/build/fold.h"
#include "dict/build/run_writer.h"

#define ROWS_AT_ONCE ((size_t)64)

/* One of the runs, and the wide shard of it that the walk is in. */
struct source {
    struct run *run;
    const struct shard *shard;
    struct buffer addresses; /* uint32_t, by row */
    struct buffer words;     /* uint64_t, by row */
};

struct compacting {
    const struct compaction *compaction;
    struct source *sources;
    bool distinct; /* no key is in two runs */
    struct fold_rules rules;
    struct fold_limits limits;
    size_t most_bytes; /* that the fold in hand may decode */
    struct fold fold;
    struct arena scratch;
    struct packer packer;
    struct run_writer writer;
};

struct estimate {
    uint64_t rows, bytes;
    bool any;
};

static struct estimate estimate(const struct compacting *compacting, struct region region)
{
    struct estimate sum = {.any = false};

    for (size_t i = 0; i < compacting->compaction->run_count; i++) {
        const struct run *run = compacting->sources[i].run;
        struct overlap overlap = run_overlap(run, region);

        for (size_t index; overlap_next(&overlap, &index);) {
            struct shard_entry entry = run_entry(run, index);
            unsigned wider = region.depth - MIN(entry.region.depth, region.depth);

            sum.rows += (uint64_t)entry.rows >> wider;
            sum.bytes += entry.bytes.size >> wider;
            sum.any = true;
        }
    }
    return sum;
}

/* Adds the rows whose keys no newer run has had. Returns FOLD_FULL if they take too much room. */
static int gather_rows(struct compacting *compacting, const struct cell *keys,
                       const uint64_t *words, struct hit *hits, size_t count)
{
    struct fold *fold = &compacting->fold;
    struct rows *rows = &fold->rows;
    size_t first = rows->count;

    if (fold->arena.failed)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        size_t row = rows->count;
        int r = compacting->distinct ? rows_push(rows, keys[i], words[i])
                                     : fold_claim(fold, keys[i], words[i]);

        if (r < 0)
            return r;
        if (row < rows->count) {
            rows->marks[row] = hit_mark(&hits[i]);
            hits[row - first] = hits[i];
        }
    }
    for (size_t slot = 0; slot < rows->width; slot++)
        hits_values(hits, rows->count - first, slot, rows_values(rows, first) + slot, rows->width,
                    &fold->arena);
    if (fold->arena.failed)
        return -ENOMEM;
    return fold->arena.used > compacting->most_bytes && rows->count > 1 ? FOLD_FULL : 0;
}

/* Long rows come a few at a time, so that a fold cannot pass its limit by much. */
static size_t rows_at_once(const struct compacting *compacting, const struct shard *shard)
{
    return CLAMP(shard->rows / 16, 1, MIN(ROWS_AT_ONCE, compacting->limits.rows / 8));
}

static int gather_all(struct compacting *compacting, const struct shard *shard)
{
    struct shard_cursor cursor = {.shard = shard};
    struct cell keys[ROWS_AT_ONCE];
    struct hit hits[ROWS_AT_ONCE];
    uint64_t words[ROWS_AT_ONCE];
    int r = 0;

    while (r == 0 && cursor.row < shard->rows) {
        size_t count = shard_next(&cursor, keys, hits, rows_at_once(compacting, shard),
                                  &compacting->fold.arena);

        for (size_t i = 0; i < count; i++)
            words[i] = word_of(keys[i], compacting->fold.seed);
        r = gather_rows(compacting, keys, words, hits, count);
    }
    return r;
}

static int enter_wide_shard(struct compacting *compacting, struct source *source,
                            const struct shard *shard)
{
    uint32_t *addresses = buffer_array(&source->addresses, shard->rows, sizeof(*addresses));
    uint64_t *words = buffer_array(&source->words, shard->rows, sizeof(*words));
    struct shard_cursor cursor = {.shard = shard};
    uint64_t seed = compacting->fold.seed;
    struct cell keys[ROWS_AT_ONCE];
    struct hit hits[ROWS_AT_ONCE];

    if (!addresses || !words)
        return -ENOMEM;
    while (cursor.row < shard->rows) {
        arena_clear(&compacting->scratch);

        size_t count =
            shard_next(&cursor, keys, hits, rows_at_once(compacting, shard), &compacting->scratch);

        if (compacting->scratch.failed)
            return -ENOMEM;
        for (size_t i = 0; i < count; i++, words++) {
            *words = word_of(keys[i], seed);
            *addresses++ = address_of(*words, keys[i].kind != CELL_NUMBER, seed);
        }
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

static int gather_some(struct compacting *compacting, struct source *source,
                       const struct shard *shard, struct region region)
{
    if (source->shard != shard && enter_wide_shard(compacting, source, shard) < 0)
        return -ENOMEM;

    const uint32_t *addresses = (const uint32_t *)source->addresses.data;
    const uint64_t *words = (const uint64_t *)source->words.data;
    int r = 0;

    for (uint32_t first = 0; r == 0 && first < shard->rows; first += 64) {
        uint64_t selected =
            select_addresses(addresses + first, MIN(shard->rows - first, 64), region);

        for (; r == 0 && selected; selected &= selected - 1) {
            uint32_t row = first + (uint32_t)__builtin_ctzll(selected);
            struct hit hit = shard_row(shard, row, 0);
            struct cell key = region_is_text(region) ? hit_key(&hit, &compacting->fold.arena)
                                                     : cell_number(words[row]);

            r = gather_rows(compacting, &key, &words[row], &hit, 1);
        }
    }
    return r;
}

static int gather(struct compacting *compacting, struct source *source, struct region region,
                  struct error *error)
{
    struct run *run = source->run;
    struct overlap overlap = run_overlap(run, region);
    int r = 0;

    for (size_t index; r == 0 && overlap_next(&overlap, &index);) {
        bool whole = run_entry(run, index).region.depth >= region.depth;
        const struct shard *shard;

        r = whole ? run_whole_shard(run, index, &shard, error)
                  : run_shard(run, index, &shard, error);
        if (r < 0)
            return r;
        r = whole ? gather_all(compacting, shard) : gather_some(compacting, source, shard, region);
    }
    return r < 0 ? error_memory(error) : r;
}

static int compact_shard(struct compacting *compacting, struct region region, size_t rows,
                         struct error *error)
{
    const struct compaction *compaction = compacting->compaction;
    int r = 0;

    if (cancel_check(compaction->cancel, error) < 0)
        return -ECANCELED;
    if (fold_reset(&compacting->fold, &compacting->rules, rows + rows / 8) < 0)
        return error_memory(error);
    compacting->most_bytes = region.depth < ADDRESS_BITS ? compacting->limits.bytes : SIZE_MAX;
    for (size_t i = 0; r == 0 && i < compaction->run_count; i++)
        r = gather(compacting, &compacting->sources[i], region, error);
    if (r != 0)
        return r;
    if (compaction->run_count == compaction->version->run_count)
        rows_remove_deleted(&compacting->fold.rows);
    return run_writer_add(&compacting->writer, &compacting->packer, &compacting->fold.rows, region,
                          error);
}

static int compact_region(struct compacting *compacting, struct region region, struct error *error)
{
    struct estimate size = estimate(compacting, region);
    bool fits =
        size.rows <= compacting->limits.rows / 3 * 2 && size.bytes <= compacting->limits.bytes;
    int r = 0;

    if (!size.any)
        return 0;
    if (region.depth == ADDRESS_BITS || fits) {
        r = compact_shard(compacting, region, size.rows, error);
        if (r != FOLD_FULL)
            return r;
        r = 0;
    }
    for (size_t half = 0; r == 0 && half < 2; half++)
        r = compact_region(compacting, region_part(region, 1, half), error);
    return r;
}

static int compact_all(void *context, struct error *error)
{
    int r = compact_region(context, (struct region){1, 1}, error);

    return r != 0 ? r : compact_region(context, (struct region){0, 1}, error);
}

static int choose_codebook(struct compacting *compacting, size_t memory, struct error *error)
{
    const struct compaction *compaction = compacting->compaction;
    struct rehearsal rehearsal = {
        .width = compacting->rules.width,
        .memory = memory,
        .grant = compaction->grant,
        .version = compaction->version,
        .replaced_runs = compaction->run_count,
        .pass = compact_all,
        .context = compacting,
    };
    uint64_t rows =
        MIN(estimate(compacting, (struct region){0, 0}).rows, compaction->version->rows);

    compacting->writer.expected_rows = rows;
    return rows < FEWEST_CODED_ROWS ? 0 : run_writer_learn(&compacting->writer, &rehearsal, error);
}

/* What the new run leaves dead below it: what its parts did, less what has been dropped. */
static uint64_t dead_bytes_left(const struct compacting *compacting)
{
    const struct compaction *compaction = compacting->compaction;
    uint64_t dead = 0, before = 0,
             after = compacting->writer.key_bytes + compacting->writer.value_bytes;

    if (compaction->run_count == compaction->version->run_count)
        return 0;
    for (size_t i = 0; i < compaction->run_count; i++) {
        struct run_figures run = run_figures(compaction->version->runs[i]);

        dead += run.dead_bytes;
        before += run.key_bytes + run.value_bytes;
    }
    return dead - MIN(dead, before - MIN(before, after));
}

int compact_runs(const struct compaction *compaction, struct run **run, struct error *error)
{
    const struct version *version = compaction->version;
    size_t width = version->schema->value_count,
           memory = MAX(compaction->grant->share, GRANT_LEAST);
    CLEANUP(freep) struct source *sources = calloc(compaction->run_count, sizeof(*sources));
    struct compacting compacting = {
        .compaction = compaction,
        .sources = sources,
        .scratch.grant = compaction->grant,
        .distinct = version_sizes(version).stored_rows == version->rows,
        .rules = {.schema = version->schema, .width = width},
        .limits = fold_limits(memory, width),
    };

    if (!sources)
        return error_memory(error);
    for (size_t i = 0; i < compaction->run_count; i++)
        sources[i] = (struct source){.run = version->runs[i],
                                     .addresses.grant = compaction->grant,
                                     .words.grant = compaction->grant};
    fold_init(&compacting.fold, compaction->context, version->seed, compaction->grant);
    packer_init(&compacting.packer, compaction->grant);

    int r = run_writer_init(&compacting.writer, compaction->context, version->seed,
                            compaction->overdraw, error);

    if (r == 0)
        r = choose_codebook(&compacting, memory, error);
    if (r == 0)
        r = compact_all(&compacting, error);
    if (r == 0)
        r = version_check(version, error);
    if (r == 0)
        r = run_writer_end(&compacting.writer, dead_bytes_left(&compacting), run, error);

    run_writer_free(&compacting.writer);
    packer_free(&compacting.packer);
    fold_free(&compacting.fold);
    arena_free(&compacting.scratch);
    for (size_t i = 0; i < compaction->run_count; i++) {
        buffer_free(&sources[i].addresses);
        buffer_free(&sources[i].words);
    }
    return r;
}
