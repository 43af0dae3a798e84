#include "dict/catalog/compaction_job.h"

#include "dict/build/compact.h"
#include "dict/build/indexing.h"
#include "dict/build/plan.h"
#include "dict/catalog/edit.h"

struct job_edit {
    struct edit edit;
    struct compaction_job *job;
    bool at_rest;
};

void compaction_job_clear(struct compaction_job *job)
{
    for (size_t i = 0; i < job->run_count; i++)
        run_set_claimed(job->version->runs[i], false);
    version_unref(TAKE(job->version));
    run_unref(TAKE(job->run));
    job->run_count = 0;
    job->overdraw = job->compacted = false;
}

/* Whether a later version still has the job's runs and all below them, and if so from where. */
static bool find_runs(const struct compaction_job *job, const struct version *version,
                      size_t *first)
{
    size_t count = job->version->run_count;

    if (version->run_count < count)
        return false;
    *first = version->run_count - count;
    return memcmp(version->runs + *first, job->version->runs, count * sizeof(*version->runs)) == 0;
}

static bool is_unwanted(void *context)
{
    const struct compaction_job *job = context;
    CLEANUP(version_unrefp) struct version *current = NULL;
    struct error ignored;
    size_t first;

    return *job->stopping || dictionary_pin(job->dictionary, &current, &ignored) < 0 ||
           !find_runs(job, current, &first);
}

/*
 * A kept version that has all of the job's runs takes the result too. One that has only the older
 * of them goes on holding those, and then a compaction frees little.
 */
static bool keeps_oldest_run(const struct manifest *manifest, const struct compaction_job *job)
{
    const struct version *version = job->version;
    size_t first;

    for (size_t i = 1; version->run_count > 0 && i < manifest->count; i++) {
        const struct version *kept = manifest->versions[i]->opened;

        if (kept && kept->run_count > 0 && !find_runs(job, kept, &first) &&
            run_image(kept->runs[kept->run_count - 1]) ==
                run_image(version->runs[version->run_count - 1]))
            return true;
    }
    return false;
}

/* An edit that changes nothing, so that no commit is compacting the same runs meanwhile. */
static int apply_claim(struct edit *edit, const struct manifest *current,
                       UNUSED struct manifest **next, struct error *error)
{
    const struct job_edit *claim = CONTAINER_OF(edit, struct job_edit, edit);
    struct compaction_job *job = claim->job;
    struct version *version;

    compaction_job_clear(job);
    if (manifest_version_at(current, 0, &version, error) < 0)
        return 0;

    job->version = version_ref(version);

    bool frees = !keeps_oldest_run(current, job);

    job->run_count = plan_in_background(version, claim->at_rest, frees,
                                        &dictionary_engine(job->dictionary)->size);
    job->overdraw = frees && plan_reclaims(version);
    for (size_t i = 0; i < job->run_count; i++)
        run_set_claimed(version->runs[i], true);
    return 0;
}

/* Puts the job's run in place of those that it was made from, if the version there has them. */
static int splice_at(const struct compaction_job *job, struct manifest *manifest, size_t position,
                     struct error *error)
{
    const struct version *version = manifest->versions[position]->opened;
    CLEANUP(version_unrefp) struct version *compacted = NULL;
    size_t first;

    if (!version || !find_runs(job, version, &first))
        return 0;
    return version_splice(version_parts(version), first, job->run_count, job->run, &compacted,
                          error)
               ?: manifest_replace(manifest, position, compacted, error);
}

static int apply_result(struct edit *edit, const struct manifest *current, struct manifest **next,
                        struct error *error)
{
    const struct compaction_job *job = CONTAINER_OF(edit, struct job_edit, edit)->job;
    struct version *version;
    size_t first;
    int r = manifest_version_at(current, 0, &version, error);

    if (r < 0 || !find_runs(job, version, &first))
        return r;

    CLEANUP(manifest_unrefp) struct manifest *compacted = manifest_copy(current);

    if (!compacted)
        return error_memory(error);
    for (size_t i = 0; r == 0 && i < compacted->count; i++)
        r = splice_at(job, compacted, i, error);
    if (r == 0)
        *next = TAKE(compacted);
    return r;
}

static int compact_claimed(struct compaction_job *job, struct error *error)
{
    struct engine *engine = dictionary_engine(job->dictionary);
    CLEANUP(grant_return_share) struct grant grant = GRANT(&engine->work);
    struct compaction compaction = {
        .context = &engine->build,
        .grant = &grant,
        .version = job->version,
        .run_count = job->run_count,
        .overdraw = job->overdraw,
        .cancel = {is_unwanted, job},
    };

    grant_share(&grant);
    job->compacted = true;

    struct indexing indexing = {&engine->build, &grant, job->overdraw, compaction.cancel};
    int r = compact_runs(&compaction, &job->run, error);

    /* A schema that changes its indexes meanwhile changes every run, which cancels the job. */
    return r < 0 || !job->run ? r : run_index(&indexing, job->version->schema, &job->run, error);
}

static int submit(struct job_edit *edit, struct error *error)
{
    struct dictionary *dictionary = edit->job->dictionary;

    edit->edit.event = EVENT_COMPACTED;
    return dictionary->slow_edit ? COMPACTION_POSTPONED
                                 : dictionary_edit(dictionary, &edit->edit, error);
}

int compaction_job_run(struct compaction_job *job, bool at_rest, struct error *error)
{
    int r = job->compacted
                ? 0
                : submit(&(struct job_edit){{.apply = apply_claim}, job, at_rest}, error);

    if (r == 0 && job->run_count > 0 && !job->compacted)
        r = compact_claimed(job, error);
    if (r == 0 && job->compacted)
        r = submit(&(struct job_edit){{.apply = apply_result}, job, at_rest}, error);
    if (r != COMPACTION_POSTPONED)
        compaction_job_clear(job);
    return r == -ECANCELED || r == -ENOENT ? 0 : r;
}
