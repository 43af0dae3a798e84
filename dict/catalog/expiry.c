/* Rows are found and deleted within one edit, so a row that has just been renewed is never lost. */
#include "dict/catalog/expiry.h"

#include "dict/catalog/compactor.h"
#include "dict/catalog/edit.h"

struct expiry {
    struct edit edit;
    struct dictionary *dictionary;
    struct grant grant;
    struct sweep sweep;  /* its progress holds if the edit is published */
    uint64_t generation; /* of the progress that it began with */
};

static void expiry_free(struct expiry *expiry)
{
    sweep_free(&expiry->sweep);
}

static void recall_progress(struct expiry *expiry)
{
    struct expiry_progress *progress = &expiry->dictionary->expiry;
    HOLD(&progress->lock);

    expiry->generation = progress->generation;
    sweep_progress_copy(&progress->swept, &expiry->sweep.progress);
}

static void keep_progress(const struct expiry *expiry)
{
    struct expiry_progress *progress = &expiry->dictionary->expiry;
    HOLD(&progress->lock);

    if (progress->generation == expiry->generation)
        sweep_progress_copy(&expiry->sweep.progress, &progress->swept);
}

void expiry_forget(struct dictionary *dictionary)
{
    struct expiry_progress *progress = &dictionary->expiry;
    HOLD(&progress->lock);

    progress->generation++;
    sweep_progress_free(&progress->swept);
}

static int find_next(struct expiry *expiry, uint64_t *next, struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = NULL;

    /* A dictionary that is damaged or dropped has no rows to remove. */
    *next = EXPIRY_NEVER;
    if (dictionary_pin(expiry->dictionary, &version, error) < 0 || !version->schema->expires)
        return 0;
    recall_progress(expiry);
    return sweep_next_time(&expiry->sweep, version, next, error);
}

static int apply_sweep(struct edit *edit, const struct manifest *current, struct manifest **next,
                       struct error *error)
{
    struct expiry *expiry = CONTAINER_OF(edit, struct expiry, edit);
    CLEANUP(version_unrefp) struct version *swept = NULL;
    struct version *version;
    int r = manifest_version_at(current, 0, &version, error);

    recall_progress(expiry);
    if (r == 0 && version->schema->expires)
        r = sweep_step(&expiry->sweep, version, &swept, error);
    if (!swept)
        return r;
    return manifest_advance(current, &(struct manifest_step){.version = swept}, next, error);
}

int expiry_step(struct dictionary *dictionary, uint64_t now, uint64_t *next, struct error *error)
{
    struct engine *engine = dictionary_engine(dictionary);
    CLEANUP(expiry_free)
    struct expiry expiry = {
        .edit = {.apply = apply_sweep, .event = EVENT_ROWS, .grant = &expiry.grant},
        .dictionary = dictionary,
        .grant = GRANT(&engine->work),
        .sweep = {&engine->build, &expiry.grant, .overdraw = true, .now = now},
    };
    int r = find_next(&expiry, next, error);

    if (r < 0 || *next > now)
        return r;
    r = dictionary_edit(dictionary, &expiry.edit, error);
    grant_return_share(&expiry.grant);
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    keep_progress(&expiry);
    compactor_wake(engine->compactor, dictionary);
    return find_next(&expiry, next, error);
}

void expiry_report(const struct engine *engine, const char *name, int code, struct error *error)
{
    error_prefix(error, code,
                 "cannot remove the expired rows of %s: ", excerpt(span_of(name)).text);
    if (engine->options.report)
        engine->options.report(error->message);
}
