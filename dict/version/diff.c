/*
 * A key that is in none of the runs that only one version has gets the same answer from both. So
 * the diff walks those runs, deleted rows included, takes each key where it first meets it, and
 * asks the other version for it.
 */
#include "dict/version/diff.h"

size_t version_shared_runs(const struct version *a, const struct version *b)
{
    size_t count = 0;

    while (count < MIN(a->run_count, b->run_count) &&
           run_image(a->runs[a->run_count - 1 - count]) ==
               run_image(b->runs[b->run_count - 1 - count]))
        count++;
    return count;
}

uint64_t version_diff_rows(const struct version *before, const struct version *after)
{
    size_t shared = version_shared_runs(before, after);
    uint64_t rows = 0;

    for (size_t i = 0; i < before->run_count - shared; i++)
        rows += run_figures(before->runs[i]).rows;
    for (size_t i = 0; i < after->run_count - shared; i++)
        rows += run_figures(after->runs[i]).rows;
    return rows;
}

static size_t unshared_shards(const struct version *version, const struct version *other)
{
    size_t count = 0;

    for (size_t i = version->run_count - version_shared_runs(version, other); i-- > 0;)
        count += run_shard_count(version->runs[i]);
    return count;
}

size_t version_diff_shards(const struct version *before, const struct version *after)
{
    return unshared_shards(before, after) + unshared_shards(after, before);
}

struct version_diff version_diff_at(const struct version *before, const struct version *after,
                                    size_t shard)
{
    size_t in_after = unshared_shards(after, before);
    struct version_diff diff = {before, after, .in_before = shard >= in_after};
    struct run *const *runs = (diff.in_before ? before : after)->runs;

    diff.shard = diff.in_before ? shard - in_after : shard;
    while (diff.shard >= run_shard_count(runs[diff.run]))
        diff.shard -= run_shard_count(runs[diff.run++]);
    return diff;
}

static int enter_shard(struct version_diff *diff, struct error *error)
{
    const struct version *version = diff->in_before ? diff->before : diff->after;

    diff->rows = (struct shard_cursor){.shard = NULL};
    if (diff->run == version->run_count - version_shared_runs(diff->before, diff->after)) {
        diff->ended = diff->in_before;
        diff->in_before = true;
        diff->run = 0;
        return 0;
    }

    struct run *run = version->runs[diff->run];
    int r = run_whole_shard(run, diff->shard, &diff->rows.shard, error);

    if (++diff->shard == run_shard_count(run))
        diff->shard = 0;
    return r;
}

/* Drops the keys that any of some runs has, and returns how many are left. */
static int drop_met(struct run *const *runs, size_t run_count, struct cell *keys, struct hit *hits,
                    int count, struct error *error)
{
    struct hit met[DIFF_STEP];
    int kept = 0, r = runs_find(runs, run_count, keys, (size_t)count, met, error);

    for (int i = 0; r == 0 && i < count; i++) {
        keys[kept] = keys[i];
        hits[kept] = hits[i];
        kept += !met[i].shard;
    }
    return r < 0 ? r : kept;
}

/* Returns 1 or 0, or -ENOMEM. */
static int rows_differ(const struct hit *a, const struct hit *b, size_t width,
                       struct arena *scratch)
{
    if (!a->shard || !b->shard)
        return a->shard || b->shard;
    if (hit_mark(a) != hit_mark(b))
        return 1;
    arena_clear(scratch);
    for (size_t slot = 0; slot < width; slot++) {
        struct cell first = hit_value(a, slot, scratch), second = hit_value(b, slot, scratch);

        if (scratch->failed)
            return -ENOMEM;
        if (!cell_equal(first, second))
            return 1;
    }
    return 0;
}

/*
 * Sets the keys' rows in the version that is not being walked, less the keys that were met there.
 */
static int ask_other(const struct version_diff *diff, struct cell *keys, struct hit *hits,
                     int count, struct hit *others, struct error *error)
{
    const struct version *after = diff->after;

    if (!schema_same_shape(diff->before->schema, after->schema)) {
        memset(others, 0, (size_t)count * sizeof(*others));
        return count;
    }
    if (diff->in_before)
        count = drop_met(after->runs, after->run_count - version_shared_runs(diff->before, after),
                         keys, hits, count, error);
    if (count <= 0)
        return count;
    return version_find(diff->in_before ? after : diff->before, keys, (size_t)count, others, error)
               ?: count;
}

static int compare_rows(const struct version_diff *diff, struct cell *keys, struct hit *hits,
                        int count, struct row_change *changes, struct grant *grant,
                        struct error *error)
{
    const struct version *version = diff->in_before ? diff->before : diff->after;
    struct hit others[DIFF_STEP];
    int found = 0;
    ARENA_ON_STACK(values, grant);

    count = drop_met(version->runs, diff->run, keys, hits, count, error);
    if (count > 0)
        count = ask_other(diff, keys, hits, count, others, error);
    for (int i = 0; i < count; i++) {
        if (hit_mark(&hits[i]) & MARK_DELETED)
            hits[i].shard = NULL;

        int r = rows_differ(&hits[i], &others[i], version->schema->value_count, &values);

        if (r < 0)
            return error_memory(error);
        if (r > 0)
            changes[found++] = diff->in_before ? (struct row_change){keys[i], hits[i], others[i]}
                                               : (struct row_change){keys[i], others[i], hits[i]};
    }
    return count < 0 ? count : found;
}

int version_diff_step(struct version_diff *diff, struct row_change *changes, size_t most,
                      struct arena *scratch, struct error *error)
{
    struct cell keys[DIFF_STEP];
    struct hit hits[DIFF_STEP];

    arena_clear(scratch);
    if (!diff->rows.shard)
        return enter_shard(diff, error);

    size_t count = shard_next(&diff->rows, keys, hits, MIN(most, DIFF_STEP), scratch);

    if (scratch->failed)
        return error_memory(error);
    if (count > 0)
        return compare_rows(diff, keys, hits, (int)count, changes, scratch->grant, error);
    diff->rows.shard = NULL;
    diff->run += diff->shard == 0;
    return 0;
}
