/* NAME/columns/ has a folder of rows for each column that the dictionary keeps. */
#include "fs/fuse/listing.h"
#include "fs/text/name.h"
#include "fs/tree/rows.h"
#include "loader/write/render.h"

static const struct column *column_named(const struct schema *schema, const char *name)
{
    char decoded[PATH_MAX];
    const struct column *column = strlen(name) <= sizeof(decoded)
                                      ? schema_column(schema, name_decode(span_of(name), decoded))
                                      : NULL;

    return column && column->role != ROLE_IGNORED ? column : NULL;
}

static int show_column(const struct schema *schema, const struct node *top, const struct hit *hit,
                       struct buffer *out)
{
    const struct column *column = column_named(schema, top->name);

    if (!column)
        return -ENOENT;
    render_column(schema, column, hit, out);
    return 0;
}

const struct view column_view = {
    .kind.is_folder = true,
    .kind.for_readers = R_OK | X_OK,
    .kind.lookup = rows_lookup,
    .kind.list = kind_list_nothing,
    .rows = &read_only_row_kind,
    .show = show_column,
};

static int columns_lookup(struct request *request, struct node *folder, const char *name,
                          struct entry *entry)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct name_cache *cache = &folder->mounted->names;
    uint64_t ticket = name_cache_ticket(cache);
    int r = kind_pin(request, folder, &version);

    if (r == 0 && column_named(version->schema, name))
        r = kind_enter(request, &column_view.kind, folder, name, entry);
    entry->lasting = r == 0 && name_cache_admit(cache, ticket, folder, name, entry->node);
    return r;
}

static int list_columns(const struct column *const *columns, size_t count, struct listing *listing)
{
    CLEANUP(buffer_free) struct buffer name = {0};

    for (size_t i = 0; i < count && !name.failed; i++) {
        buffer_clear(&name);
        name_encode(span_of(columns[i]->name), &name);
        listing_add(listing, buffer_span(&name), true, 0);
    }
    return buffer_status(&name);
}

static int columns_list(struct request *request, struct node *folder, struct listing *listing)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    int r = kind_pin(request, folder, &version);

    if (r == 0)
        r = list_columns(version->schema->parts, version->schema->part_count, listing);
    if (r == 0)
        r = list_columns(version->schema->values, version->schema->value_count, listing);
    return r;
}

const struct kind columns_kind = {
    .is_folder = true,
    .for_readers = R_OK | X_OK,
    .for_writers = W_OK,
    .lookup = columns_lookup,
    .list = columns_list,
    .remove = kind_remove_fixed,
};
