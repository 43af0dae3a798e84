#include "dict/catalog/unexpired.h"

#include "dict/build/finish.h"
#include "dict/build/plan.h"

/* With nothing due for this long, runs are compacted as for a dictionary at rest. */
#define REST (10 * SECOND)

void unexpired_free(struct unexpired *unexpired)
{
    manifest_unref(unexpired->stored);
    manifest_unref(unexpired->shown);
    sweep_progress_free(&unexpired->dead_in_stored);
    sweep_progress_free(&unexpired->dead_in_shown);
}

static void swap_reference(struct manifest **place, const struct manifest *manifest)
{
    struct manifest *old = *place;

    *place = manifest_ref(manifest);
    manifest_unref(old);
}

void unexpired_follow(struct unexpired *unexpired, const struct manifest *stored)
{
    const struct version *version = stored->versions[0]->opened;

    if (unexpired->stored == stored)
        return;
    if (unexpired->stored && expiry_suspects_restore(unexpired->stored, stored))
        sweep_progress_free(&unexpired->dead_in_stored);
    swap_reference(&unexpired->stored, stored);
    swap_reference(&unexpired->shown, stored);
    unexpired->due = version && version->schema->expires ? 0 : EXPIRY_NEVER;
}

static struct version *shown_version(const struct unexpired *unexpired)
{
    return unexpired->shown->versions[0]->opened;
}

static int show(struct unexpired *unexpired, const struct version *swept, struct error *error)
{
    CLEANUP(manifest_unrefp) struct manifest *manifest = manifest_copy(unexpired->stored);
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct version_parts parts = version_parts(swept);

    parts.number = unexpired->stored->versions[0]->number;

    int r = manifest ? version_new(&parts, &version, error) : error_memory(error);

    if (r == 0 && (r = manifest_replace(manifest, 0, version, error)) == 0)
        swap_reference(&unexpired->shown, manifest);
    return r;
}

static int take_step(struct unexpired *unexpired, struct sweep *sweep, struct error *error)
{
    CLEANUP(version_unrefp) struct version *swept = NULL;
    TURN(sweep->grant);
    int r = sweep_step(sweep, shown_version(unexpired), &swept, error);

    if (swept)
        r = show(unexpired, swept, error);
    if (r == 0)
        sweep_progress_copy(&sweep->progress, &unexpired->dead_in_shown);
    return r;
}

/* No compactor sees these runs. */
static int compact(struct unexpired *unexpired, const struct sweep *sweep,
                   const struct budget *memory, struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = version_ref(shown_version(unexpired));
    size_t count = plan_in_background(version, unexpired->due > sweep->now + REST, false, memory);
    struct indexing indexing = {sweep->context, .grant = sweep->grant};
    TURN(sweep->grant);

    if (count == 0 || unexpired->shown == unexpired->stored)
        return 0;
    return finish_compacted(&indexing, count, false, &version, error)
               ?: show(unexpired, version, error);
}

/* What is dead in the store is still dead after its next commit, so that is remembered apart. */
static int start_over(struct unexpired *unexpired, struct sweep *sweep, struct error *error)
{
    sweep_progress_copy(&unexpired->dead_in_stored, &sweep->progress);

    int r = sweep_pass_dead(sweep, shown_version(unexpired), error);

    sweep_progress_copy(&sweep->progress, &unexpired->dead_in_stored);
    sweep_progress_copy(&sweep->progress, &unexpired->dead_in_shown);
    return r;
}

void unexpired_advance(struct unexpired *unexpired, struct unexpired_maker *maker, uint64_t now)
{
    if (unexpired->due > now)
        return;

    struct grant grant = GRANT(&maker->engine->work);
    CLEANUP(sweep_free) struct sweep sweep = {&maker->build, &grant, .now = now};
    struct error error;
    int r = unexpired->shown == unexpired->stored ? start_over(unexpired, &sweep, &error) : 0;

    sweep_progress_copy(&unexpired->dead_in_shown, &sweep.progress);
    while (r == 0 && unexpired->due <= now && !maker->is_stopping) {
        r = sweep_next_time(&sweep, shown_version(unexpired), &unexpired->due, &error);
        if (r == 0)
            r = unexpired->due <= now ? take_step(unexpired, &sweep, &error)
                                      : compact(unexpired, &sweep, &maker->memory, &error);
    }
    grant_return_share(&grant);
    if (r == 0 || maker->is_stopping)
        return;
    if (r == -ENOSPC)
        error_set(&error, r, "their keys take more than work_mem. Mount a host without ro");
    expiry_report(maker->engine, unexpired->stored->name, r, &error);
    unexpired->due = now + EXPIRY_RETRY;
}
