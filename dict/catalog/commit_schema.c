/* A write to the `schema` file. */
#include "dict/catalog/commit.h"
#include "dict/catalog/edit.h"

struct schema_write {
    struct edit edit;
    struct span text;
    bool append;
};

static int apply_schema(struct edit *edit, const struct manifest *manifest, struct manifest **next,
                        struct error *error)
{
    const struct schema_write *write = CONTAINER_OF(edit, struct schema_write, edit);
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct version *current;
    int r = manifest_version_at(manifest, 0, &current, error);

    if (r == 0)
        r = schema_edit(current->schema, write->text, write->append, current->rows > 0, &schema,
                        error);
    if (r < 0)
        return r;

    struct version_parts parts = version_parts(current);

    parts.schema = schema;
    parts.number++;
    r = version_new(&parts, &version, error);
    return r < 0 ? r
                 : manifest_advance(manifest, &(struct manifest_step){.version = version}, next,
                                    error);
}

int commit_schema(struct dictionary *dictionary, struct span text, bool append, struct error *error)
{
    struct schema_write write = {{.apply = apply_schema, .event = EVENT_ROWS}, text, append};

    return dictionary_edit(dictionary, &write.edit, error);
}
