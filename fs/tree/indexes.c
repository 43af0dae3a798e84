/* NAME/by/, prefix/ and sorted/ each have a folder for every indexed column, of selected rows. */
#include "fs/fuse/listing.h"
#include "fs/text/name.h"
#include "fs/tree/columns.h"
#include "fs/tree/export.h"
#include "fs/tree/rows.h"

/* The kind of such a column's folder. */
struct selecting {
    struct kind kind;
    enum selector selector;
};

static const struct export_file_kind selection_kind;

static const struct fixed_entry directions[] = {
    {"ascending", .kind = &selection_kind.kind},
    {"descending", .kind = &selection_kind.kind},
    {0},
};

static const struct column *indexed_column(const struct schema *schema, const char *name)
{
    const struct column *column = column_named(schema, name);

    return column && column->indexed ? column : NULL;
}

static int select_rows(const struct node *folder, const char *name, struct version *version,
                       struct export **result, struct error *error)
{
    char text[PATH_MAX];
    struct selection selection = {
        indexed_column(version->schema, folder->name),
        .selector = CONTAINER_OF(folder->kind, const struct selecting, kind)->selector,
    };

    if (!selection.column || strlen(name) > sizeof(text))
        return error_set(error, -ENOENT, "the column has no index");
    selection.text = name_decode(span_of(name), text);
    if (selection.selector == SELECT_ASCENDING && strcmp(name, "descending") == 0)
        selection.selector = SELECT_DESCENDING;
    return export_select(version, &selection, &folder->mounted->mount->engine->work, result, error);
}

static int make_selection(const struct node *node, struct version *version, struct export **result,
                          struct error *error)
{
    return select_rows(node->parent, node->name, version, result, error);
}

static const struct export_file_kind selection_kind = {EXPORT_FILE_KIND, .make = make_selection};

/* A small answer is kept in its node, as a row is. A large one is made again for its reader. */
static int find_rows(struct request *request, struct version *version, struct node *folder,
                     const char *name, struct entry *entry)
{
    struct dictionary_counters *counters = dictionary_counters(folder->mounted->dictionary);
    CLEANUP(export_freep) struct export *export = NULL;
    struct error error;
    struct span text = SPAN("");
    int r = select_rows(folder, name, version, &export, &error)
                ?: export_read(export, 0, LARGEST_FROZEN + 1, &text, &error);

    if (r < 0 && r != -ENOENT)
        return request_refuse(request, folder, r, "%.255s: %s", name, error.message);
    counters->lookups++;
    counters->misses += text.size == 0;
    if (text.size > LARGEST_FROZEN)
        return kind_enter(request, &selection_kind.kind, folder, name, entry);
    return text.size ? row_enter(request, &read_only_row_kind, folder, name, text, entry) : 0;
}

static int values_lookup(struct request *request, struct node *folder, const char *name,
                         struct entry *entry)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct name_cache *cache = &folder->mounted->names;
    uint64_t ticket = name_cache_ticket(cache);
    int r = kind_pin(request, folder, &version) ?: find_rows(request, version, folder, name, entry);

    entry->lasting = r == 0 && (!entry->node || entry->node->frozen) &&
                     name_cache_admit(cache, ticket, folder, name, entry->node);
    return r;
}

static int directions_lookup(struct request *request, struct node *folder, const char *name,
                             struct entry *entry)
{
    const struct kind *kind = fixed_entries_find(directions, name);

    return kind ? kind_enter(request, kind, folder, name, entry) : 0;
}

static int directions_list(UNUSED struct request *request, UNUSED struct node *folder,
                           struct listing *listing)
{
    fixed_entries_list(directions, NULL, listing);
    return 0;
}

#define VALUES_KIND                                                             \
    {                                                                           \
        .is_folder = true, .for_readers = R_OK | X_OK, .lookup = values_lookup, \
        .list = kind_list_nothing,                                              \
    }

static const struct selecting equal_kind = {VALUES_KIND, SELECT_EQUAL};
static const struct selecting prefix_kind = {VALUES_KIND, SELECT_PREFIX};
static const struct selecting directions_kind = {
    .kind.is_folder = true,
    .kind.for_readers = R_OK | X_OK,
    .kind.for_writers = W_OK,
    .kind.lookup = directions_lookup,
    .kind.list = directions_list,
    .kind.remove = kind_remove_fixed,
    .selector = SELECT_ASCENDING,
};

const struct columns_folder by_folder = {COLUMNS_FOLDER_KIND, &equal_kind.kind, true};
const struct columns_folder prefix_folder = {COLUMNS_FOLDER_KIND, &prefix_kind.kind, true};
const struct columns_folder sorted_folder = {COLUMNS_FOLDER_KIND, &directions_kind.kind, true};
