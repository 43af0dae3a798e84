/* NAME/ancestors/KEY: the row, its parent, and so on up. */
#include "loader/write/ancestors.h"

#include "fs/tree/rows.h"

static int show_ancestors(const struct found_row *row, struct buffer *out, struct error *error)
{
    return row->version->schema->parent ? render_ancestors(row->version, row->hit, out, error)
                                        : -ENOENT;
}

const struct view ancestors_view = {
    .kind.is_folder = true,
    .kind.for_readers = R_OK | X_OK,
    .kind.lookup = rows_lookup,
    .kind.list = kind_list_nothing,
    .rows = &read_only_row_kind,
    .show = show_ancestors,
};
