/* NAME/ancestors/KEY: the row, its parent, and so on up. */
#include "dict/version/ancestors.h"

#include "fs/tree/rows.h"
#include "loader/write/render.h"

static int show_ancestors(const struct found_row *row, struct buffer *out, struct error *error)
{
    const struct schema *schema = row->version->schema;
    CLEANUP(buffer_free) struct buffer chain = {.grant = out->grant};
    ARENA_ON_STACK(scratch, out->grant);
    int r = schema->parent ? version_ancestors(row->version, row->hit, &chain, error) : -ENOENT;
    const struct hit *hits = (const struct hit *)chain.data;

    for (size_t i = 0; r == 0 && i < chain.size / sizeof(*hits); i++) {
        arena_clear(&scratch);
        render_row(render_rows_notation(schema), schema, hit_key(&hits[i], &scratch), &hits[i],
                   out);
        if (scratch.failed || out->failed)
            r = error_memory(error);
    }
    return r;
}

const struct view ancestors_view = {
    .kind.is_folder = true,
    .kind.for_readers = R_OK | X_OK,
    .kind.lookup = rows_lookup,
    .kind.list = kind_list_nothing,
    .rows = &read_only_row_kind,
    .show = show_ancestors,
};
