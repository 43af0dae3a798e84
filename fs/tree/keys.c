/* NAME/keys/: the one folder of rows that lists them, and from which they can be removed. */
#include <inttypes.h>

#include "fs/fuse/listing.h"
#include "fs/text/name.h"
#include "fs/tree/key_list.h"
#include "fs/tree/key_path.h"
#include "fs/tree/rows.h"
#include "fs/tree/uploads.h"
#include "fs/upload/table.h"
#include "loader/write/render.h"

static int keys_list(struct request *request, struct node *folder, struct listing *listing);

static int show_values(const struct found_row *row, struct buffer *out, UNUSED struct error *error)
{
    render_values(row->version->schema, &row->hit, out);
    return 0;
}

/*
 * Appends what the listed paths below a folder of a nested key start with. If one of those parts
 * has an index, it sets a selection that has all these rows.
 */
static int put_prefix(const struct schema *schema, struct key_path *path, struct buffer *out,
                      struct selection *selection)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    int r = 0;

    for (size_t i = 0; r == 0 && i < path->count; i++) {
        struct error error;
        struct cell cell;

        /* 007 and 7 are one folder if the column is a number. */
        r = i + 1 < key_path_width(schema)
                ? column_parse(schema->parts[i], path->texts[i], &path->scratch, &cell, &error)
                : -EBADMSG;
        if (r < 0)
            break;
        if (schema->parts[i]->indexed && !selection->column)
            *selection = (struct selection){schema->parts[i], SELECT_EQUAL, path->texts[i]};
        buffer_clear(&text);
        column_format(schema->parts[i], cell, &text);
        name_encode(buffer_span(&text), out);
        buffer_put_byte(out, '/');
        r = buffer_status(&text) ?: buffer_status(out);
    }
    return r;
}

/* The rows below a folder. */
struct subtree {
    struct key_list *list;
    const char *const *paths;
    size_t count;
    size_t prefix_size;
};

static void subtree_free(struct subtree *subtree)
{
    key_list_unrefp(&subtree->list);
}

static int refuse_listing(const struct request *request, const struct node *folder,
                          const struct version *version)
{
    struct log_source source = {request->mount, folder->mounted, request->user, false};

    /* Once for each version, or a nightly find would be all that the log remembers. */
    if (atomic_exchange(&folder->mounted->unlistable, version->number + 1) != version->number + 1)
        log_event(source,
                  "keys/ does not list %" PRIu64 " rows, since list_max is %" PRIu64
                  ": read export/rows.tsv instead",
                  version->rows, request->mount->options->list_max);
    return -E2BIG;
}

/* `name` is that of a folder in `parent`, which is the dictionary's own for keys/ itself. */
static int subtree_find(const struct request *request, const struct version *version,
                        const struct node *parent, const char *name, struct subtree *subtree)
{
    CLEANUP(buffer_free) struct buffer prefix = {0};
    CLEANUP(key_path_free) struct key_path path = {0};
    struct dictionary *dictionary = parent->mounted->dictionary;
    struct mount *mount = request->mount;
    struct key_filter filter = {.most = mount->options->list_max};
    struct error error;
    int r = parent->kind->list != keys_list ? 0
                : key_path_read(&path, parent, name) ?: put_prefix(version->schema, &path, &prefix, &filter.selection);

    if (r < 0)
        return r == -EBADMSG ? 0 : r;
    filter.prefix = buffer_span(&prefix);
    if (filter.selection.column)
        r = key_list_select(dictionary, version, &filter, &subtree->list, &error);
    else if (version->rows > filter.most)
        return refuse_listing(request, parent, version);
    else
        r = key_lists_get(mount->key_lists, dictionary, version, &subtree->list, &error);
    if (r < 0)
        return request_refuse(request, parent, r, "cannot list keys/: %s", error.message);
    subtree->paths = key_list_under(subtree->list, buffer_span(&prefix), &subtree->count);
    subtree->prefix_size = prefix.size;
    return 0;
}

static int keys_list(struct request *request, struct node *folder, struct listing *listing)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(subtree_free) struct subtree subtree = {0};
    struct span previous = {0};

    if (request->thread && hint_is_set(request, HINT_DROP, folder->parent, ""))
        return 0;

    int r = kind_pin(request, folder, &version);

    if (r == 0)
        r = subtree_find(request, version, folder->parent, folder->name, &subtree);
    for (size_t i = 0; i < subtree.count; i++) {
        const char *rest = subtree.paths[i] + subtree.prefix_size;
        struct span name = {rest, strcspn(rest, "/")};

        if (!span_equal(name, previous))
            listing_add(listing, name, rest[name.size] == '/' ? S_IFDIR : S_IFREG, 0);
        previous = name;
    }
    return r;
}

static int remove_folder(struct request *request, const struct version *version,
                         struct node *parent, const char *name)
{
    CLEANUP(subtree_free) struct subtree subtree = {0};
    int r = subtree_find(request, version, parent, name, &subtree);

    if (r < 0 || subtree.count)
        return r < 0 ? r : -ENOTEMPTY;
    return kind_remove_fixed(request, parent, name);
}

/*
 * Reading finds the range around a point, or the longest match, but rm must not take that for the
 * row to remove.
 */
static int check_names_row(const struct version *version, const struct node *folder,
                           const char *name, struct error *error)
{
    CLEANUP(key_path_free) struct key_path path = {0};
    struct hit hit;
    int r = key_path_read(&path, folder, name) < 0 ? error_memory(error) : 0;

    if (r == 0)
        r = key_path_find(&path, version, true, &hit, error);
    if (r == 0 && !hit.shard)
        return error_set(error, -ENOENT, "%s is %s, not the name under which keys/ lists a row",
                         excerpt(span_of(name)).text,
                         version->schema->matching ? "a match" : "a point");
    return r;
}

static int remove_row(const struct version *version, const struct node *folder, const char *name,
                      struct error *error)
{
    CLEANUP(key_path_free) struct key_path path = {0};
    int r = schema_has_ranges(version->schema) || version->schema->matching
                ? check_names_row(version, folder, name, error)
                : 0;

    if (r == 0 && key_path_read(&path, folder, name) < 0)
        r = error_memory(error);
    if (r == 0)
        r = key_path_to_parts(&path, version->schema, error);
    return r < 0 ? r : row_change(folder->mounted, &path, NULL, error);
}

static int keys_remove(struct request *request, struct node *folder, const char *name)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(upload_unrefp) struct upload *temporary = upload_find(request, folder, name);
    struct error error;

    if (temporary || hint_is_set(request, HINT_HOLD, folder, name))
        return uploads_remove(request, folder, name);

    int r = kind_pin(request, folder, &version);

    if (r < 0)
        return r;
    if (key_path_depth(folder) + 1 < key_path_width(version->schema))
        return remove_folder(request, version, folder, name);
    r = name_cache_begin_locked_change(request, folder, name);
    if (r < 0)
        return r;
    r = remove_row(version, folder, name, &error);
    name_cache_end_change(&folder->mounted->names);
    return r < 0 ? request_refuse(request, folder, r, "cannot remove a row: %s", error.message) : 0;
}

const struct view keys_view = {
    .kind.is_folder = true,
    .kind.for_readers = R_OK | X_OK,
    .kind.for_writers = W_OK,
    .kind.lookup = writable_rows_lookup,
    .kind.list = keys_list,
    .kind.make_folder = uploads_make_folder,
    .kind.remove = keys_remove,
    .kind.rename = rows_rename,
    .kind.new_files = &writable_row_kind,
    .kind.is_temporary = rows_is_temporary,
    .rows = &writable_row_kind,
    .show = show_values,
};

const struct view kept_keys_view = {
    .kind.is_folder = true,
    .kind.for_readers = R_OK | X_OK,
    .kind.lookup = rows_lookup,
    .kind.list = keys_list,
    .rows = &read_only_row_kind,
    .show = show_values,
};
