/* A write to the `schema` file. New indexes are built beforehand, beside the other writers. */
#include "dict/build/indexing.h"
#include "dict/catalog/commit.h"
#include "dict/catalog/compactor.h"
#include "dict/catalog/edit.h"
#include "dict/catalog/expirer.h"

struct schema_write {
    struct edit edit;
    struct span text;
    bool append;
    struct indexing indexing;
    struct version *prepared; /* the outcome on an earlier version, or NULL */
};

/* The run that has been prepared with the same rows, or else this one. */
static struct run *prepared_twin(const struct schema_write *write, struct run *run)
{
    for (size_t i = 0; write->prepared && i < write->prepared->run_count; i++)
        if (run_image(write->prepared->runs[i]) == run_image(run))
            return write->prepared->runs[i];
    return run;
}

/* Makes `prepared` the outcome on `current`. */
static int work_out(struct schema_write *write, const struct version *current, struct error *error)
{
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(freep) struct run **runs = calloc(current->run_count + 1, sizeof(struct run *));
    struct version_parts parts = version_parts(current);
    int r = runs ? schema_edit(current->schema, write->text, write->append, current->rows > 0,
                               &schema, error)
                 : error_memory(error);

    if (r != 0)
        return r;
    for (size_t i = 0; i < current->run_count; i++)
        runs[i] = prepared_twin(write, current->runs[i]);
    parts.schema = schema;
    parts.runs = runs;
    parts.number++;
    r = version_new(&parts, &version, error) ?: version_index(&write->indexing, &version, error);
    if (r < 0)
        return r;
    version_unref(write->prepared);
    write->prepared = TAKE(version);
    return 0;
}

static int prepare(struct schema_write *write, struct dictionary *dictionary, struct error *error)
{
    CLEANUP(version_unrefp) struct version *current = NULL;
    TURN(write->indexing.grant);

    return dictionary_pin(dictionary, &current, error) ?: work_out(write, current, error);
}

static int apply_schema(struct edit *edit, const struct manifest *manifest, struct manifest **next,
                        struct error *error)
{
    struct schema_write *write = CONTAINER_OF(edit, struct schema_write, edit);
    struct version *current;

    return manifest_version_at(manifest, 0, &current, error) ?: work_out(write, current, error)
               ?: manifest_advance(manifest, &(struct manifest_step){.version = write->prepared},
                                   next, error);
}

int commit_schema(struct dictionary *dictionary, struct span text, bool append, struct error *error)
{
    struct engine *engine = dictionary_engine(dictionary);
    struct grant grant = GRANT(&engine->work);
    struct schema_write write = {
        .edit = {.apply = apply_schema, .event = EVENT_ROWS, .grant = &grant},
        .text = text,
        .append = append,
        .indexing = {&engine->build, .grant = &grant},
    };

    /* The second round sees to what was loaded or compacted during the first. */
    int r = prepare(&write, dictionary, error) ?: prepare(&write, dictionary, error)
                ?: dictionary_edit(dictionary, &write.edit, error);

    version_unref(write.prepared);
    if (r < 0)
        return r;
    expirer_notice(dictionary);

    /* A lower `keep` may have let go of what stood in the way of a compaction. */
    compactor_wake(engine->compactor, dictionary);
    return 0;
}
