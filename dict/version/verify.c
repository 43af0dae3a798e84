#include "dict/version/verify.h"

#include "dict/index/range.h"
#include "dict/index/sorted.h"

static int verify_run(const struct version *version, size_t run, struct error *error)
{
    const struct schema *schema = version->schema;

    /* A range index is verified by its first use. */
    int r = version->ranges ? range_index_find(version->ranges[run], NULL, 0, NULL, error) : 0;

    for (size_t i = 0; r == 0 && i < schema->part_count + schema->value_count; i++) {
        const struct column *column = schema_shown(schema, i);
        struct sorted_index index;

        if (schema_sorts_by(schema, column))
            r = sorted_index_open(version->runs[run], schema, column, &index, error)
                    ?: sorted_index_verify(&index, error);
    }
    return r;
}

int version_verify_indexes(const struct version *version, struct error *error)
{
    int r = 0;

    for (size_t i = 0; r == 0 && i < version->run_count; i++)
        r = verify_run(version, i, error);
    return r;
}
