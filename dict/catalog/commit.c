/*
 * A small load is built inside its edit. A large one is built beforehand, and fitted again to
 * whatever has overtaken it, in rounds that get shorter. Its edit does the last round if that is
 * quick, and otherwise sends it back; after a few such tries it makes the others wait instead.
 */
#include "dict/catalog/commit.h"

#include <inttypes.h>

#include "dict/base/deadline.h"
#include "dict/build/finish.h"
#include "dict/catalog/compactor.h"
#include "dict/catalog/edit.h"
#include "dict/catalog/expirer.h"

/* An edit may read this many rows, which takes a few milliseconds. */
#define QUICK_ROWS 32768

#define ROUNDS_BEFORE_EDIT 3
#define MOST_TRIES 4
#define POLL_INTERVAL (5 * MILLISECOND)

/* How far small loads may pass `size` in all; see COMMIT_SMALL. */
#define SIZE_GRACE MIB

struct commit_edit {
    struct edit edit;
    struct commit *commit;
    bool insists; /* on being applied, however slow that is */
};

int commit_new_batch(struct dictionary *dictionary, enum change change, enum origin origin,
                     struct grant *grant, struct batch **result, struct error *error)
{
    return batch_new(&dictionary_engine(dictionary)->build, dictionary->seed, change, origin, grant,
                     result, error);
}

static void clear_outcome(struct commit *commit)
{
    version_unref(TAKE(commit->next));
    version_unref(TAKE(commit->next_base));
}

void commit_clear(struct commit *commit)
{
    clear_outcome(commit);
    overlay_clear(&commit->overlay);
}

uint64_t commit_bytes(const struct commit *commit)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < commit->overlay.run_count; i++)
        bytes += run_figures(commit->overlay.runs[i]).bytes;
    return bytes;
}

/* Builders ask between shards, which is more often than the owner need be asked. */
static bool poll_cancel(void *context)
{
    struct commit *commit = context;
    uint64_t now = clock_now(), due = commit->next_poll;

    if (commit->cancel.requested && now >= due &&
        atomic_compare_exchange_strong(&commit->next_poll, &due, now + POLL_INTERVAL) &&
        commit->cancel.requested(commit->cancel.context))
        commit->cancelled = true;
    return commit->cancelled;
}

static bool may_overdraw(const struct commit *commit)
{
    const struct budget *size = &dictionary_engine(commit->dictionary)->size;
    bool small = commit->single_key || batch_record_bytes(commit->batch) <= COMMIT_SMALL;
    size_t used = size->used;

    return batch_change(commit->batch) == CHANGE_DELETE ||
           (small && used - MIN(used, size->limit) < SIZE_GRACE);
}

static bool changes_nothing(const struct commit *commit)
{
    return batch_rows(commit->batch) == 0 && batch_change(commit->batch) != CHANGE_REPLACE &&
           batch_origin(commit->batch) == ORIGIN_FILE;
}

static bool brings_schema(const struct commit *commit, const struct version *current)
{
    enum change change = batch_change(commit->batch);

    return batch_origin(commit->batch) == ORIGIN_SNAPSHOT && change != CHANGE_DELETE &&
           (change == CHANGE_REPLACE || current->rows == 0);
}

static int choose_schema(struct commit *commit, const struct version *current,
                         const struct schema **schema, struct error *error)
{
    commit->settings.text[0] = '\0';
    if (!brings_schema(commit, current))
        return schema_reconcile(current->schema, commit->schema, schema, error);

    /* A dictionary that was made to take the snapshot becomes a copy of its source. */
    bool is_new = current->rows == 0 && current->schema->naming == NAMING_UNBOUND;
    int r = schema_adopt(current->schema, commit->schema,
                         is_new ? ADOPT_UNSET_SAFEGUARDS : ADOPT_NO_SAFEGUARDS, schema, error);

    return r < 0 || is_new ? r : schema_compare(current->schema, *schema, &commit->settings, error);
}

static int check_enough(const struct commit *commit, const struct version *current, uint64_t rows,
                        struct error *error)
{
    const struct schema *schema = current->schema;
    uint64_t least = schema_least_rows(schema, current->rows);

    if (batch_change(commit->batch) != CHANGE_REPLACE || rows >= least)
        return 0;
    if (schema->min_share)
        return error_set(error, -EBADMSG,
                         "the replace has %" PRIu64 " rows, fewer than the %" PRIu64
                         " that `min_rows %s` asks of the current %" PRIu64,
                         rows, least, schema->given[SETTING_MIN_ROWS]->words[0].text.data,
                         current->rows);
    return error_set(error, -EBADMSG,
                     "the replace has %" PRIu64 " rows, fewer than `min_rows %" PRIu64 "`", rows,
                     least);
}

static void count(struct commit *commit)
{
    uint64_t keys = commit->overlay.tally.keys;
    uint64_t rows =
        batch_origin(commit->batch) == ORIGIN_SNAPSHOT ? keys : batch_rows(commit->batch);

    commit->figures = (struct load_figures){
        .rows = rows,
        .duplicates = rows - keys,
        .skipped = commit->skipped,
        .spilled_bytes = commit->overlay.spilled_bytes,
    };
}

static struct indexing indexing_of(struct commit *commit)
{
    return (struct indexing){&dictionary_engine(commit->dictionary)->build,
                             batch_grant(commit->batch),
                             may_overdraw(commit),
                             {poll_cancel, commit}};
}

/* Indexes hold on any version, so those of a large load are kept for its later rounds. */
static int index_overlay(struct commit *commit, const struct schema *schema, struct error *error)
{
    struct indexing indexing = indexing_of(commit);
    int r = 0;

    for (size_t i = 0; r == 0 && i < commit->overlay.run_count; i++)
        r = run_index(&indexing, schema, &commit->overlay.runs[i], error);
    return r;
}

static int finish_outcome(struct commit *commit, struct error *error)
{
    struct indexing indexing = indexing_of(commit);

    return finish_version(&indexing, batch_change(commit->batch) == CHANGE_DELETE, &commit->next,
                          error);
}

/* Makes `next` the version that the load gives on top of `current`. */
static int work_out(struct commit *commit, struct version *current, struct error *error)
{
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;

    if (commit->next_base == current)
        return 0;
    clear_outcome(commit);

    int r = check_enough(commit, current, batch_rows(commit->batch), error)
                ?: choose_schema(commit, current, &schema, error);
    struct build build = {commit->batch, schema, .overdraw = may_overdraw(commit),
                          .cancel = {poll_cancel, commit}};

    if (r == 0)
        r = overlay_fit(&commit->overlay, build, current, error);
    if (r < 0)
        return r;
    count(commit);
    if (commit->only_adds && commit->overlay.tally.added != commit->overlay.tally.keys)
        return error_set(error, -EEXIST, "another writer has created it");
    if (batch_change(commit->batch) == CHANGE_REPLACE)
        batch_release_records(commit->batch);
    r = commit->approve ? commit->approve(commit, error) : 0;
    if (r == 0 && !batch_is_small(commit->batch))
        r = index_overlay(commit, schema, error);
    if (r == 0)
        r = overlay_apply(&commit->overlay, current, schema, &commit->next, error);
    if (r == 0)
        r = check_enough(commit, current, commit->next->rows, error)
                ?: finish_outcome(commit, error);
    if (r == 0)
        commit->next_base = version_ref(current);
    return r;
}

/* Roughly how many rows work_out would have to read. */
static uint64_t rows_to_read(const struct commit *commit, const struct version *current)
{
    return commit->next_base == current
               ? 0
               : overlay_fit_rows(&commit->overlay, commit->batch, current);
}

static int apply_commit(struct edit *edit, const struct manifest *manifest, struct manifest **next,
                        struct error *error)
{
    const struct commit_edit *attempt = CONTAINER_OF(edit, struct commit_edit, edit);
    struct commit *commit = attempt->commit;
    struct version *current;
    int r = manifest_version_at(manifest, 0, &current, error);

    if (r < 0)
        return r;
    if (rows_to_read(commit, current) > QUICK_ROWS) {
        if (!attempt->insists)
            return EDIT_TOO_LATE;
        commit->dictionary->slow_edit = true;
    }
    r = work_out(commit, current, error);
    commit->overlay.base_is_tentative = true;
    if (r == 0)
        r = cancel_check(commit->cancel, error);
    if (r < 0)
        return r;
    commit->figures.time = (uint64_t)time(NULL);
    commit->figures.nanoseconds = clock_now() - commit->started;

    struct manifest_step step = {commit->next, &commit->figures,
                                 .keeps_current = !commit->single_key};

    return manifest_advance(manifest, &step, next, error);
}

static int flush(struct commit *commit, struct error *error)
{
    TURN(batch_grant(commit->batch));

    return batch_flush(commit->batch, error);
}

int commit_try(struct commit *commit, struct error *error)
{
    CLEANUP(version_unrefp) struct version *current = NULL;
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    enum change change = batch_change(commit->batch);
    struct built built;
    int r = flush(commit, error) ?: dictionary_pin(commit->dictionary, &current, error);

    if (r != 0 || changes_nothing(commit))
        return r;
    if (change != CHANGE_DELETE)
        r = dictionary_check_room(commit->dictionary, batch_record_bytes(commit->batch), error);
    if (r == 0)
        r = choose_schema(commit, current, &schema, error);
    if (r < 0)
        return r;

    TURN(batch_grant(commit->batch));
    struct build trial = {commit->batch, schema, .mode = BUILD_TRIAL};

    trial.below = change != CHANGE_REPLACE && current->rows > 0 ? current : NULL;
    return build_run(&trial, &built, error);
}

int commit_build(struct commit *commit, struct error *error)
{
    int r = flush(commit, error);

    for (unsigned round = 0; r == 0 && round < ROUNDS_BEFORE_EDIT && !batch_is_small(commit->batch);
         round++) {
        CLEANUP(version_unrefp) struct version *current = NULL;

        grant_share(batch_grant(commit->batch));

        TURN(batch_grant(commit->batch));

        r = dictionary_pin(commit->dictionary, &current, error);
        if (r == 0)
            r = work_out(commit, current, error);
    }
    return r;
}

static int publish(struct commit *commit, struct error *error)
{
    CLEANUP(version_unrefp) struct version *current = NULL;
    int r = EDIT_TOO_LATE;

    if (changes_nothing(commit))
        return dictionary_pin(commit->dictionary, &current, error);
    for (unsigned tries = 1; r == EDIT_TOO_LATE; tries++) {
        struct commit_edit attempt = {
            .edit = {apply_commit, commit->single_key ? EVENT_ROW : EVENT_ROWS,
                     .grant = batch_grant(commit->batch)},
            .commit = commit,
            .insists = tries == MOST_TRIES || batch_is_small(commit->batch),
        };

        r = commit_build(commit, error)
                ?: dictionary_edit(commit->dictionary, &attempt.edit, error);
    }
    return r;
}

int commit_publish(struct commit *commit, struct error *error)
{
    commit->figures = (struct load_figures){.skipped = commit->skipped};

    int r = publish(commit, error);

    commit_clear(commit);
    if (r < 0)
        return r;
    expirer_notice(commit->dictionary);
    compactor_wake(dictionary_engine(commit->dictionary)->compactor, commit->dictionary);
    return 0;
}
