#include "dict/build/finish.h"

#include "dict/build/plan.h"

static int compact_newest(const struct compaction *how, const struct indexing *indexing,
                          struct version **result, struct error *error)
{
    CLEANUP(run_unrefp) struct run *run = NULL;
    CLEANUP(version_unrefp) struct version *next = NULL;
    int r = compact_runs(how, &run, error)
                ?: version_splice(version_parts(how->version), 0, how->run_count, run, &next, error)
                ?: version_index(indexing, &next, error);

    if (r == 0)
        *result = TAKE(next);
    return r;
}

int finish_compacted(const struct indexing *indexing, size_t run_count, bool shrinks,
                     struct version **version, struct error *error)
{
    struct compaction how = {
        .context = indexing->context,
        .grant = indexing->grant,
        .version = *version,
        .run_count = run_count,
        .overdraw = shrinks,
        .cancel = indexing->cancel,
    };
    struct version *compacted = NULL;

    /* The version is good without this compaction, so it is not failed for it. */
    if (how.run_count == 0 || compact_newest(&how, indexing, &compacted, error) < 0)
        return version_index(indexing, version, error);
    version_unref(*version);
    *version = compacted;
    return 0;
}

int finish_version(const struct indexing *indexing, bool shrinks, struct version **version,
                   struct error *error)
{
    return finish_compacted(indexing, plan_at_commit(*version), shrinks, version, error);
}
