/* NAME/columns/ has a folder of rows for each column that the dictionary keeps. */
#include "fs/tree/columns.h"

#include "fs/fuse/listing.h"
#include "fs/text/name.h"
#include "fs/tree/rows.h"
#include "fs/tree/uploads.h"
#include "fs/upload/table.h"
#include "loader/write/render.h"

const struct column *column_named(const struct schema *schema, const char *name)
{
    char decoded[PATH_MAX];
    const struct column *column = strlen(name) <= sizeof(decoded)
                                      ? schema_column(schema, name_decode(span_of(name), decoded))
                                      : NULL;

    return column && column->role != ROLE_IGNORED ? column : NULL;
}

static int show_column(const struct found_row *row, struct buffer *out, UNUSED struct error *error)
{
    const struct column *column = column_named(row->version->schema, row->top->name);

    if (!column)
        return -ENOENT;
    render_column(row->version->schema, column, &row->hit, out);
    return 0;
}

/* Only an editor's temporary file can go. */
static int column_remove(struct request *request, struct node *folder, const char *name)
{
    CLEANUP(upload_unrefp) struct upload *temporary = upload_find(request, folder, name);

    if (temporary || hint_is_set(request, HINT_HOLD, folder, name))
        return uploads_remove(request, folder, name);
    return request_refuse(request, folder, -EPERM,
                          "%.255s: a row is removed in keys/, not in columns/", name);
}

const struct view column_view = {
    .kind.is_folder = true,
    .kind.for_readers = R_OK | X_OK,
    .kind.for_writers = W_OK,
    .kind.lookup = writable_rows_lookup,
    .kind.list = kind_list_nothing,
    .kind.make_folder = uploads_make_folder,
    .kind.remove = column_remove,
    .kind.rename = rows_rename,
    .kind.new_files = &writable_row_kind,
    .kind.is_temporary = rows_is_temporary,
    .rows = &writable_row_kind,
    .show = show_column,
};

static const struct columns_folder *columns_folder_of(const struct node *folder)
{
    return CONTAINER_OF(folder->kind, const struct columns_folder, kind);
}

static bool has_column(const struct node *folder, const struct column *column)
{
    return column && (column->indexed || !columns_folder_of(folder)->only_indexed);
}

int columns_lookup(struct request *request, struct node *folder, const char *name,
                   struct entry *entry)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct name_cache *cache = &folder->mounted->names;
    uint64_t ticket = name_cache_ticket(cache);
    int r = kind_pin(request, folder, &version);

    if (r == 0 && has_column(folder, column_named(version->schema, name)))
        r = kind_enter(request, columns_folder_of(folder)->each, folder, name, entry);
    entry->lasting = r == 0 && name_cache_admit(cache, ticket, folder, name, entry->node);
    return r;
}

int columns_list(struct request *request, struct node *folder, struct listing *listing)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(buffer_free) struct buffer name = {0};
    int r = kind_pin(request, folder, &version);

    for (size_t i = 0; r == 0 && i < version->schema->part_count + version->schema->value_count;
         i++) {
        const struct column *column = schema_shown(version->schema, i);

        buffer_clear(&name);
        name_encode(span_of(column->name), &name);
        r = buffer_status(&name);
        if (r == 0 && has_column(folder, column))
            listing_add(listing, buffer_span(&name), S_IFDIR, 0);
    }
    return r;
}

const struct columns_folder columns_folder = {COLUMNS_FOLDER_KIND, &column_view.kind, false};
