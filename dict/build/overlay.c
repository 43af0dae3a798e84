/*
 * A load's row for a key, and that key's part in its tally, depend only on the key's row below. So
 * catching up concerns just the keys that the load has and that changed between the old base and
 * the new. The load's own rows for those are resolved again, and go in a small run on top.
 */
#include "dict/build/overlay.h"

#include "dict/base/limit.h"
#include "dict/build/record.h"
#include "dict/version/diff.h"

/* In a batch, this many bytes are about as much work as a row. */
#define BYTES_A_ROW 64

#define CHANGES_AT_ONCE 64
#define RECORDS_SIZE (16 * KIB)

/* The load's rows for the keys that have changed below it. */
struct patch {
    struct batch *batch;
    const struct schema *schema;
    size_t width;
    struct buffer records;
    struct arena scratch;
    struct tally undone; /* their part in the overlay's tally */
};

void overlay_clear(struct overlay *overlay)
{
    for (size_t i = 0; i < overlay->run_count; i++)
        run_unref(overlay->runs[i]);
    run_unref(overlay->own_rows);
    version_unref(overlay->base);
    *overlay = (struct overlay){.is_built = false};
}

bool overlay_fits(const struct overlay *overlay, const struct version *version)
{
    const struct version *base = overlay->base;

    /* A compaction keeps the number, and changes no row. */
    return overlay->is_built && (!base || base == version ||
                                 (base->number == version->number && !overlay->base_is_tentative));
}

static uint64_t rebuild_rows(const struct batch *batch)
{
    return batch_rows(batch) + batch_record_bytes(batch) / BYTES_A_ROW;
}

static bool should_rebuild(const struct overlay *overlay, const struct batch *batch,
                           const struct version *version)
{
    return !overlay->is_built || overlay->must_rebuild || overlay->run_count == OVERLAY_MOST_RUNS ||
           version_diff_rows(overlay->base, version) >= rebuild_rows(batch);
}

uint64_t overlay_fit_rows(const struct overlay *overlay, const struct batch *batch,
                          const struct version *version)
{
    if (overlay_fits(overlay, version))
        return 0;
    if (should_rebuild(overlay, batch, version) || !overlay->own_rows)
        return rebuild_rows(batch);
    return version_diff_rows(overlay->base, version);
}

/* Takes over the run, which may be NULL. */
static void push_run(struct overlay *overlay, struct run *run)
{
    if (!run)
        return;
    memmove(overlay->runs + 1, overlay->runs, overlay->run_count++ * sizeof(*overlay->runs));
    overlay->runs[0] = run;
}

/* Whether resolving leaves each of the load's rows in the run, as it was. */
static bool keeps_own_rows(const struct build *build)
{
    if (batch_change(build->batch) != CHANGE_ADD)
        return false;
    return !build->below ||
           (!build->schema->merges && build->schema->duplicates != DUPLICATES_FIRST);
}

static int rebuild(struct overlay *overlay, const struct build *build, struct error *error)
{
    bool must_rebuild = overlay->must_rebuild;
    struct built built;

    overlay_clear(overlay);

    int r = build_run(build, &built, error);

    if (r < 0)
        return r;
    *overlay = (struct overlay){
        .is_built = true,
        .tally = built.tally,
        .spilled_bytes = built.spilled_bytes,
        .own_rows = built.run && keeps_own_rows(build) ? run_ref(built.run) : NULL,
        .must_rebuild = must_rebuild,
    };
    push_run(overlay, built.run);
    return 0;
}

static void patch_free(struct patch *patch)
{
    batch_free(patch->batch);
    buffer_free(&patch->records);
    arena_free(&patch->scratch);
}

static int patch_flush(struct patch *patch, struct error *error)
{
    int r = patch->records.failed
                ? error_memory(error)
                : batch_add(patch->batch, patch->schema, buffer_span(&patch->records), error);

    buffer_clear(&patch->records);
    return r;
}

static int patch_add(struct patch *patch, const struct row_change *change, const struct hit *own,
                     struct error *error)
{
    struct cell values[LIMIT_COLUMNS + 1];

    arena_clear(&patch->scratch);
    for (size_t slot = 0; slot < patch->width; slot++)
        values[slot] = hit_value(own, slot, &patch->scratch);
    if (patch->scratch.failed)
        return error_memory(error);
    record_append(&patch->records, change->key, hit_mark(own), 0, values, patch->width);
    if (batch_change(patch->batch) == CHANGE_DELETE)
        patch->undone.deleted += change->before.shard != NULL;
    else
        patch->undone.added += change->before.shard == NULL;
    return patch->records.size < RECORDS_SIZE ? 0 : patch_flush(patch, error);
}

static int patch_gather(struct patch *patch, struct run *own_rows, struct version_diff diff,
                        struct cancel cancel, struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {.grant = patch->scratch.grant};
    struct row_change changes[CHANGES_AT_ONCE];
    struct cell keys[CHANGES_AT_ONCE];
    struct hit own[CHANGES_AT_ONCE];
    int r = 0;

    while (r == 0 && !diff.ended) {
        int count = cancel_check(cancel, error)
                        ?: version_diff_step(&diff, changes, CHANGES_AT_ONCE, &scratch, error);

        for (int i = 0; i < count; i++)
            keys[i] = changes[i].key;
        r = count <= 0 ? count : runs_find(&own_rows, 1, keys, (size_t)count, own, error);
        for (int i = 0; r == 0 && i < count; i++)
            r = own[i].shard ? patch_add(patch, &changes[i], &own[i], error) : 0;
    }
    if (r == 0)
        r = patch_flush(patch, error);
    if (r == 0)
        r = batch_flush(patch->batch, error);
    return r < 0 ? r : run_check(own_rows, error) ?: version_check(diff.before, error) ?: version_check(diff.after, error);
}

static int catch_up(struct overlay *overlay, struct build build, const struct version *version,
                    struct error *error)
{
    struct grant *grant = batch_grant(build.batch);
    CLEANUP(patch_free)
    struct patch patch = {
        .schema = build.schema,
        .width = batch_change(build.batch) == CHANGE_DELETE ? 0 : build.schema->value_count,
        .records.grant = grant,
        .scratch.grant = grant,
    };
    struct version_diff diff = {.before = overlay->base, .after = version};
    struct built built;
    int r = batch_new_like(build.batch, &patch.batch, error);

    if (r == 0)
        r = patch_gather(&patch, overlay->own_rows, diff, build.cancel, error);
    build.batch = patch.batch;
    build.mode = BUILD_OVERRIDES;
    if (r == 0)
        r = build_run(&build, &built, error);
    if (r != 0)
        return r;
    overlay->tally.added += built.tally.added - patch.undone.added;
    overlay->tally.deleted += built.tally.deleted - patch.undone.deleted;
    push_run(overlay, built.run);
    return 0;
}

/* They only save time, so they may not pass `size`, and the load is good without them. */
static int make_own_rows(struct overlay *overlay, struct build build, struct error *error)
{
    struct built built;

    build.below = NULL;
    build.mode = BUILD_UNRESOLVED;
    build.overdraw = false;

    int r = build_run(&build, &built, error);

    overlay->own_rows = r == 0 ? built.run : NULL;
    overlay->must_rebuild = !overlay->own_rows;
    return r == -ENOSPC ? 0 : r;
}

int overlay_fit(struct overlay *overlay, struct build build, struct version *version,
                struct error *error)
{
    bool replaces = batch_change(build.batch) == CHANGE_REPLACE;
    int r = 0;

    if (overlay_fits(overlay, version))
        return 0;
    build.below = !replaces && version->rows > 0 ? version : NULL;
    build.mode = BUILD_CHANGES;
    if (!should_rebuild(overlay, build.batch, version) && !overlay->own_rows)
        r = make_own_rows(overlay, build, error);
    if (r == 0)
        r = should_rebuild(overlay, build.batch, version)
                ? rebuild(overlay, &build, error)
                : catch_up(overlay, build, version, error);
    if (r < 0) {
        overlay_clear(overlay);
        return r;
    }
    version_unref(overlay->base);
    overlay->base = replaces ? NULL : version_ref(version);
    overlay->base_is_tentative = false;
    return 0;
}

int overlay_apply(const struct overlay *overlay, const struct version *version,
                  const struct schema *schema, struct version **result, struct error *error)
{
    size_t below = overlay->base ? version->run_count : 0;
    CLEANUP(freep) struct run **runs = calloc(overlay->run_count + below + 1, sizeof(*runs));
    struct version_parts parts = version_parts(version);

    if (!runs)
        return error_memory(error);
    memcpy(runs, overlay->runs, overlay->run_count * sizeof(*runs));
    memcpy(runs + overlay->run_count, version->runs, below * sizeof(*runs));
    parts.schema = schema;
    parts.number++;
    parts.rows =
        (overlay->base ? version->rows : 0) + overlay->tally.added - overlay->tally.deleted;
    parts.runs = runs;
    parts.run_count = parts.rows > 0 ? overlay->run_count + below : 0;
    return version_new(&parts, result, error);
}
