#include "dict/catalog/commit.h"

#include <inttypes.h>

#include "dict/build/batch_parts.h"
#include "dict/build/build.h"
#include "dict/build/compact.h"
#include "dict/build/plan.h"
#include "dict/build/range_build.h"
#include "dict/catalog/compactor.h"
#include "dict/catalog/dictionary_parts.h"
#include "dict/store/stored_image.h"

static void supersede(struct version **version, struct version *next)
{
    version_unref(*version);
    *version = next;
}

static int join_newest(const struct batch *batch, struct version **version, size_t count,
                       struct error *error)
{
    CLEANUP(run_unrefp) struct run *run = NULL;
    struct version *next;
    struct join join = {
        .engine = dictionary_engine(batch->dictionary),
        .grant = batch->grant,
        .version = *version,
        .run_count = count,
        .overdraw = batch->change == CHANGE_DELETE,
    };
    int r = join_runs(&join, &run, error);

    if (r == 0)
        r = version_splice(version_parts(*version), 0, count, run, &next, error);
    if (r == 0)
        supersede(version, next);
    return r;
}

static int index_ranges(const struct batch *batch, struct version **version, struct error *error)
{
    struct engine *engine = dictionary_engine(batch->dictionary);
    CLEANUP(image_unrefp) struct image *image = NULL;
    CLEANUP(run_unrefp) struct run *run = NULL;
    int r =
        (*version)->run_count > 1 ? join_newest(batch, version, (*version)->run_count, error) : 0;
    struct version_parts parts = version_parts(*version);
    struct version *next;

    if (r == 0)
        r = image_new(engine, batch->change == CHANGE_DELETE, &image, error);
    if (r == 0)
        r = range_index_build(engine, batch->grant, parts.schema, parts.runs[0], image, error);
    if (r == 0)
        r = run_attach(parts.runs[0], (struct attachment){ATTACHMENT_RANGES, image}, &run, error);
    if (r == 0)
        r = version_splice(parts, 0, 1, run, &next, error);
    if (r == 0)
        supersede(version, next);
    return r;
}

/* Does to a new version what must, or cheaply can, be done before it is published. */
static int finish_version(const struct batch *batch, struct version **version, struct error *error)
{
    if ((*version)->run_count == 0 || (*version)->ranges)
        return 0;
    if (schema_has_ranges((*version)->schema))
        return index_ranges(batch, version, error);

    size_t count = plan_at_commit(*version);

    /* The load is good without this join, so it is not failed for it. */
    if (count > 0)
        join_newest(batch, version, count, error);
    return 0;
}

/* The version that follows `current`: the built run on top of `below`, if that is still needed. */
static int next_version(const struct version *current, const struct version *below,
                        const struct schema *schema, const struct built *built,
                        struct version **next, struct error *error)
{
    struct version_parts parts = version_parts(current);

    parts.schema = schema;
    parts.number++;
    parts.rows = (below ? below->rows : 0) + built->tally.added - built->tally.deleted;
    if (!below || parts.rows == 0)
        parts.run_count = 0;
    return version_splice(parts, 0, 0, parts.rows ? built->run : NULL, next, error);
}

static int choose_schema(const struct batch *batch, const struct version *current,
                         const struct schema *loaded, const struct schema **schema,
                         struct error *error)
{
    bool starts_afresh = batch->change == CHANGE_REPLACE || current->rows == 0;

    if (batch->origin == ORIGIN_SNAPSHOT && batch->change != CHANGE_DELETE && starts_afresh) {
        *schema = schema_ref(loaded);
        return 0;
    }
    return schema_reconcile(current->schema, loaded, schema, error);
}

static void count(const struct batch *batch, uint64_t rows, const struct built *built,
                  struct commit *commit)
{
    if (batch->origin == ORIGIN_SNAPSHOT)
        rows = built->tally.keys;
    commit->figures = (struct load_figures){
        .time = (uint64_t)time(NULL),
        .rows = rows,
        .duplicates = rows - built->tally.keys,
        .skipped = commit->skipped,
        .spilled_bytes = built->spilled_bytes,
    };
}

static int check_enough(const struct batch *batch, const struct version *current, uint64_t rows,
                        struct error *error)
{
    uint64_t least = current->schema->min_rows;

    if (batch->change != CHANGE_REPLACE || rows >= least)
        return 0;
    return error_set(error, -EBADMSG,
                     "the replace has %" PRIu64 " rows, fewer than `min_rows %" PRIu64 "`", rows,
                     least);
}

static int commit_locked(struct batch *batch, struct commit *commit, struct error *error)
{
    CLEANUP(version_unrefp) struct version *current = NULL, *next = NULL;
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    uint64_t rows =
        partitions_amount(&batch->partitions, batch->partitions.region).rows + batch->folded_rows;
    struct built built;
    int r = dictionary_pin(batch->dictionary, &current, error);

    if (r < 0)
        return r;
    if (rows == 0 && batch->change != CHANGE_REPLACE && batch->origin == ORIGIN_FILE)
        return 0;
    r = check_enough(batch, current, rows, error);
    if (r == 0)
        r = choose_schema(batch, current, commit->schema, &schema, error);
    if (r < 0)
        return r;

    const struct version *below = batch->change != CHANGE_REPLACE && current->rows ? current : NULL;

    r = build(batch, schema, below, &built, error);
    if (r < 0)
        return r;
    count(batch, rows, &built, commit);
    r = next_version(current, below, schema, &built, &next, error);
    run_unref(built.run);
    if (r == 0 && commit->approve)
        r = commit->approve(commit, error);
    if (r == 0)
        r = check_enough(batch, current, next->rows, error);
    if (r == 0)
        r = finish_version(batch, &next, error);
    commit->figures.nanoseconds = clock_now() - commit->started;
    return r < 0 ? r : dictionary_publish(batch->dictionary, next, &commit->figures, error);
}

int commit_batch(struct batch *batch, struct commit *commit, struct error *error)
{
    int r = batch_flush(batch, error);

    commit->figures = (struct load_figures){.skipped = commit->skipped};
    if (r < 0)
        return r;

    ANNOUNCE(changed, batch->dictionary,
             .kind = !dictionary_is_listed(batch->dictionary) ? EVENT_CREATED
                     : commit->single_key                     ? EVENT_ROW
                                                              : EVENT_ROWS);

    dictionary_lock(batch->dictionary);
    r = commit_locked(batch, commit, error);
    dictionary_unlock(batch->dictionary);
    if (r == 0)
        compactor_wake(dictionary_engine(batch->dictionary)->compactor, batch->dictionary);
    return r;
}

static int commit_schema_locked(struct dictionary *dictionary, struct span text, bool append,
                                struct error *error)
{
    CLEANUP(version_unrefp) struct version *current = NULL, *next = NULL;
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    int r = dictionary_pin(dictionary, &current, error);

    if (r == 0)
        r = schema_edit(current->schema, text, append, current->rows > 0, &schema, error);
    if (r < 0)
        return r;

    struct version_parts parts = version_parts(current);

    parts.schema = schema;
    parts.number++;
    r = version_new(&parts, &next, error);
    return r < 0 ? r : dictionary_publish(dictionary, next, NULL, error);
}

int commit_schema(struct dictionary *dictionary, struct span text, bool append, struct error *error)
{
    ANNOUNCE(changed, dictionary, .kind = EVENT_ROWS);

    dictionary_lock(dictionary);

    int r = commit_schema_locked(dictionary, text, append, error);

    dictionary_unlock(dictionary);
    return r;
}
