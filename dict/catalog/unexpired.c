#include "dict/catalog/unexpired.h"

#include "dict/build/finish.h"
#include "dict/build/plan.h"
#include "dict/version/diff.h"

/* With nothing due for this long, runs are compacted as for a dictionary at rest. */
#define REST (10 * SECOND)

static struct version *version_of(const struct manifest *manifest)
{
    return manifest->versions[0]->opened;
}

/* How many of the newest runs are this host's own. */
static size_t own_runs(const struct unexpired *unexpired)
{
    const struct version *shown = version_of(unexpired->shown);

    return unexpired->shown == unexpired->stored
               ? 0
               : shown->run_count - version_shared_runs(shown, version_of(unexpired->stored));
}

static void set_shown(struct unexpired *unexpired, const struct manifest *manifest)
{
    CLEANUP(manifest_unrefp) UNUSED struct manifest *old = unexpired->shown;

    unexpired->shown = manifest_ref(manifest);
    unexpired->hiding->bytes -= unexpired->bytes;
    unexpired->bytes = 0;
    for (size_t i = own_runs(unexpired); i-- > 0;)
        unexpired->bytes += run_figures(version_of(manifest)->runs[i]).bytes;
    unexpired->hiding->bytes += unexpired->bytes;
}

void unexpired_free(struct unexpired *unexpired)
{
    unexpired->hiding->bytes -= unexpired->bytes;
    manifest_unref(unexpired->stored);
    manifest_unref(unexpired->shown);
    sweep_progress_free(&unexpired->dead_in_stored);
    sweep_progress_free(&unexpired->dead_in_shown);
}

void unexpired_follow(struct unexpired *unexpired, const struct manifest *stored)
{
    if (unexpired->stored == stored)
        return;
    if (unexpired->stored && expiry_suspects_restore(unexpired->stored, stored))
        sweep_progress_free(&unexpired->dead_in_stored);
    manifest_unref(unexpired->stored);
    unexpired->stored = manifest_ref(stored);
    set_shown(unexpired, stored);
    unexpired->due = version_of(stored) && version_of(stored)->schema->expires ? 0 : EXPIRY_NEVER;
}

static int show(struct unexpired *unexpired, const struct version *swept, struct error *error)
{
    CLEANUP(manifest_unrefp) struct manifest *manifest = manifest_copy(unexpired->stored);
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct version_parts parts = version_parts(swept);

    parts.number = unexpired->stored->versions[0]->number;

    int r = manifest ? version_new(&parts, &version, error) : error_memory(error);

    if (r == 0 && (r = manifest_replace(manifest, 0, version, error)) == 0)
        set_shown(unexpired, manifest);
    return r;
}

static int take_step(struct unexpired *unexpired, struct sweep *sweep, struct error *error)
{
    if (unexpired->hiding->bytes > sweep->context->work_mem)
        return error_set(error, -ENOSPC,
                         "their keys take more than work_mem, so that needs a host without ro");

    CLEANUP(version_unrefp) struct version *swept = NULL;
    TURN(sweep->grant);
    int r = sweep_step(sweep, version_of(unexpired->shown), &swept, error);

    if (swept)
        r = show(unexpired, swept, error);
    if (r == 0)
        sweep_progress_copy(&sweep->progress, &unexpired->dead_in_shown);
    return r;
}

/* No compactor sees these runs. */
static int compact(struct unexpired *unexpired, const struct sweep *sweep, struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = version_ref(version_of(unexpired->shown));
    size_t count = plan_among(version, own_runs(unexpired), unexpired->due > sweep->now + REST);
    struct indexing indexing = {sweep->context, .grant = sweep->grant};
    TURN(sweep->grant);

    return count == 0 ? 0
                      : finish_compacted(&indexing, count, false, &version, error)
                            ?: show(unexpired, version, error);
}

/* What is dead in the store is still dead after its next commit, so that is remembered apart. */
static int start_over(struct unexpired *unexpired, struct sweep *sweep, struct error *error)
{
    sweep_progress_copy(&unexpired->dead_in_stored, &sweep->progress);

    int r = sweep_pass_dead(sweep, version_of(unexpired->stored), error);

    sweep_progress_copy(&sweep->progress, &unexpired->dead_in_stored);
    sweep_progress_copy(&sweep->progress, &unexpired->dead_in_shown);
    return r;
}

static int hide_rows(struct unexpired *unexpired, uint64_t now, struct error *error)
{
    struct hiding *hiding = unexpired->hiding;
    struct grant grant = GRANT(&hiding->engine->work);
    CLEANUP(sweep_free) struct sweep sweep = {&hiding->build, &grant, .now = now};
    int r = unexpired->shown == unexpired->stored ? start_over(unexpired, &sweep, error) : 0;

    sweep_progress_copy(&unexpired->dead_in_shown, &sweep.progress);
    while (r == 0 && unexpired->due <= now && !hiding->is_stopping) {
        r = sweep_next_time(&sweep, version_of(unexpired->shown), &unexpired->due, error);
        if (r == 0)
            r = unexpired->due <= now ? take_step(unexpired, &sweep, error)
                                      : compact(unexpired, &sweep, error);
    }
    grant_return_share(&grant);
    return r;
}

static bool is_paged(const struct manifest *manifest)
{
    FOR_EACH_IMAGE (at, manifest, 0, 1)
        if (image_is_paged(at->image))
            return true;
    return false;
}

/* In a paged run each expired row would cost a request, even one that a writer has removed. */
void unexpired_advance(struct unexpired *unexpired, uint64_t now)
{
    if (unexpired->due > now)
        return;

    bool was_paged = unexpired->was_paged;
    struct error error;
    int r = 0;

    unexpired->was_paged = is_paged(unexpired->stored);
    if (unexpired->was_paged && !was_paged)
        r = error_set(&error, -ENOSPC, "it is paged, so that needs a host without ro");
    else if (!unexpired->was_paged && (r = hide_rows(unexpired, now, &error)) < 0)
        unexpired->due = now + EXPIRY_RETRY;
    if (r < 0 && !unexpired->hiding->is_stopping)
        expiry_report(unexpired->hiding->engine, unexpired->stored->name, r, &error);
}
