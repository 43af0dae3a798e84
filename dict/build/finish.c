#include "dict/build/finish.h"

#include "dict/build/plan.h"
#include "dict/build/range_build.h"

/* Puts `run` in place of the version's newest `count`. */
static int supersede(struct version **version, size_t count, struct run *run, struct error *error)
{
    struct version *next;
    int r = version_splice(version_parts(*version), 0, count, run, &next, error);

    if (r == 0) {
        version_unref(*version);
        *version = next;
    }
    return r;
}

static int compact_newest(struct compaction how, struct version **version, size_t count,
                          struct error *error)
{
    CLEANUP(run_unrefp) struct run *run = NULL;

    how.version = *version;
    how.run_count = count;
    return compact_runs(&how, &run, error) ?: supersede(version, count, run, error);
}

static int index_ranges(struct compaction how, struct version **version, struct error *error)
{
    CLEANUP(image_unrefp) struct image *image = NULL;
    CLEANUP(run_unrefp) struct run *run = NULL;
    size_t run_count = (*version)->run_count;
    int r = run_count > 1 ? compact_newest(how, version, run_count, error) : 0;

    if (r == 0)
        r = cancel_check(how.cancel, error);
    if (r == 0)
        r = image_new(how.context->images, how.overdraw, &image, error);
    if (r == 0)
        r = range_index_build(how.context, how.grant, (*version)->schema, (*version)->runs[0],
                              image, error);
    if (r == 0)
        r = run_attach((*version)->runs[0], (struct attachment){ATTACHMENT_RANGES, image}, &run,
                       error);
    return r < 0 ? r : supersede(version, 1, run, error);
}

bool finish_reads_all(const struct schema *schema)
{
    return schema_has_ranges(schema);
}

int finish_version(struct compaction how, struct version **version, struct error *error)
{
    if ((*version)->run_count == 0 || (*version)->ranges)
        return 0;
    if (schema_has_ranges((*version)->schema))
        return index_ranges(how, version, error);

    size_t count = plan_at_commit(*version);

    /* The version is good without this compaction, so it is not failed for it. */
    if (count > 0)
        compact_newest(how, version, count, error);
    return 0;
}
