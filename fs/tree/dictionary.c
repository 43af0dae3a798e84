#include "fs/tree/dictionary.h"

#include <inttypes.h>
#include <stdio.h>

#include "fs/tree/loads.h"
#include "fs/tree/schema.h"
#include "fs/tree/uploads.h"
#include "fs/upload/temporary.h"
#include "loader/load/load.h"

static bool has_indexes(const struct schema *schema)
{
    return schema->given[SETTING_INDEX];
}

static bool has_parents(const struct schema *schema)
{
    return schema->given[SETTING_PARENT];
}

static bool keeps_versions(const struct schema *schema)
{
    return schema->keep > 0;
}

/*
 * rm -r goes through these in order, and would delete the rows one commit at a time before it came
 * to the rmdir. Nobody else removes `stats`: so whoever does is then shown an empty versions/ and
 * keys/, and exports that are not measured.
 */
static const struct fixed_entry fixed_entries[] = {
    {"stats", .kind = &stats_kind},
    {"log", .kind = &log_kind},
    {"schema", .kind = &schema_kind},
    {"digest", .kind = &digest_kind},
    {"versions", &versions_kind, keeps_versions},
    {"keys", .kind = &keys_view.kind},
    {"columns", .kind = &columns_folder.kind},
    {"json", .kind = &json_view.kind},
    {"by", &by_folder.kind, has_indexes},
    {"prefix", &prefix_folder.kind, has_indexes},
    {"sorted", &sorted_folder.kind, has_indexes},
    {"ancestors", &ancestors_view.kind, has_parents},
    {"load", .kind = &load_folder.kind},
    {"replace", .kind = &replace_folder.kind},
    {"update", .kind = &update_folder.kind},
    {"delete", .kind = &delete_folder.kind},
    {"query", .kind = &query_kind},
    {"export", .kind = &export_kind},
    {0},
};

struct node_name {
    char text[24];
};

static struct node_name node_name_of(const struct dictionary *dictionary)
{
    struct node_name name;

    snprintf(name.text, sizeof(name.text), "/%" PRIu64, dictionary_id(dictionary));
    return name;
}

int dictionary_folder_enter(const struct request *request, struct mounted_dictionary *mounted,
                            struct entry *entry)
{
    struct nodes *nodes = &request->mount->nodes;
    struct node_name name = node_name_of(mounted->dictionary);
    struct node_spec spec = {&dictionary_kind, nodes->root, name.text, .mounted = mounted};

    if (hint_is_set(request, HINT_SWAP, nodes->root, name.text) &&
        hint_is_set(request, HINT_SWAP, nodes->root, ""))
        return 0;

    /*
     * Another host may rename it, and the kernel's root may be locked when this one hears of that.
     */
    *entry = (struct entry){nodes_share(nodes, &spec), .lasting = true,
                            .is_fleeting = request->mount->options->bucket};
    return entry->node ? 0 : -ENOMEM;
}

uint64_t dictionary_folder_inode(const struct nodes *nodes, const struct dictionary *dictionary)
{
    return nodes_inode(nodes, nodes->root, node_name_of(dictionary).text);
}

int dictionary_folder_hide_for_swap(const struct request *request,
                                    const struct mounted_dictionary *mounted)
{
    const struct node *root = request->mount->nodes.root;
    struct node_name name = node_name_of(mounted->dictionary);

    /* Nothing can be hidden from one caller if we cannot tell it from the others. */
    if (!request->thread)
        return 0;
    if (hint_take(request, HINT_SWAP, root, name.text) && hint_take(request, HINT_SWAP, root, ""))
        return 0;
    hint_set(request, HINT_SWAP, root, name.text);
    hint_set(request, HINT_SWAP, root, "");
    return -ESTALE;
}

void dictionary_folder_stop_hiding(const struct request *request)
{
    hint_take(request, HINT_SWAP, request->mount->nodes.root, "");
}

void dictionary_folder_expire(struct mounted_dictionary *mounted)
{
    struct mount *mount = mounted->mount;
    struct nodes *nodes = &mount->nodes;
    struct node *folder = nodes_find(nodes, nodes->root, node_name_of(mounted->dictionary).text);

    if (!folder)
        return;
    for (const struct fixed_entry *fixed = fixed_entries; fixed->name; fixed++) {
        struct node *node = nodes_find(nodes, folder, fixed->name);

        if (node) {
            kernel_expire_attributes(&mount->kernel, node);
            nodes_unref(nodes, node, 1);
        }
    }
    kernel_expire_attributes(&mount->kernel, folder);
    nodes_unref(nodes, folder, 1);
}

int dictionary_folder_set_access(const struct request *request, struct mounted_dictionary *mounted,
                                 struct access access)
{
    struct mount *mount = request->mount;
    struct error error;

    if (access.mode != ACCESS_UNCHANGED.mode)
        access.mode &= ACCESSPERMS;

    int r = catalog_set_access(mount->catalog, mounted->dictionary, access, &error);

    if (r < 0)
        log_event((struct log_source){mount, mounted, request->user, true}, "%s", error.message);
    return r;
}

static void folder_describe(UNUSED struct mount *mount, const struct node *node,
                            struct stat *attributes)
{
    attributes->st_mode = S_IFDIR | dictionary_facts(node->mounted->dictionary).access.mode;
}

static int folder_change(struct request *request, struct node *node, const struct stat *to,
                         int fields)
{
    struct access access = ACCESS_UNCHANGED;

    kind_change_access(&access, to, fields);
    return dictionary_folder_set_access(request, node->mounted, access);
}

/*
 * A reference to the current schema, or NULL. A damaged dictionary has one too, to be restored by.
 */
static const struct schema *current_schema(const struct node *folder)
{
    CLEANUP(dictionary_state_free)
    struct dictionary_state state = dictionary_state(folder->mounted->dictionary);
    const struct schema *schema = NULL;
    struct error ignored;

    if (state.version)
        return schema_ref(state.version->schema);
    if (state.manifest)
        schema_parse(buffer_span(&state.manifest->versions[0]->schema), &schema, &ignored);
    return schema;
}

static int enter_if_used(struct request *request, struct node *folder,
                         const struct fixed_entry *fixed, struct entry *entry)
{
    CLEANUP(schema_unrefp) const struct schema *schema = current_schema(folder);
    int r = schema && fixed->is_used(schema)
                ? kind_enter(request, fixed->kind, folder, fixed->name, entry)
                : 0;

    /*
     * Withdrawing a name would need the lock of this folder, which a rename may hold as it commits.
     */
    entry->lasting = false;
    return r;
}

static int folder_lookup(struct request *request, struct node *folder, const char *name,
                         struct entry *entry)
{
    const struct fixed_entry *fixed = fixed_entry_named(fixed_entries, name);

    if (strcmp(name, SHARE_FOLDER) == 0)
        return kind_enter(request, &library_kind, folder, name, entry);
    if (!fixed)
        return uploads_lookup(request, folder, name, entry);
    return fixed->is_used ? enter_if_used(request, folder, fixed, entry)
                          : kind_enter(request, fixed->kind, folder, name, entry);
}

static int folder_list(struct request *request, struct node *folder, struct listing *listing)
{
    CLEANUP(schema_unrefp) const struct schema *schema = current_schema(folder);

    fixed_entries_list(fixed_entries, schema, listing);
    return uploads_list(request, folder, listing);
}

/* rm -r has emptied keys/ by now, unless it could not list it: and of that it says nothing. */
static int check_keys_were_listed(struct request *request, const struct node *folder)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct error damaged;

    if (hint_take(request, HINT_DROP, folder, "") ||
        dictionary_pin(folder->mounted->dictionary, &version, &damaged) < 0 ||
        version->rows <= request->mount->options->list_max)
        return 0;
    return request_refuse(request, folder, -ENOTEMPTY,
                          "keys/ has too many rows to list, so none was removed. To remove them "
                          "all, set min_rows 0 and write an empty file to replace/");
}

static int folder_remove(struct request *request, struct node *folder, const char *name)
{
    const struct kind *kind = fixed_entries_find(fixed_entries, name);

    if (!kind)
        return uploads_remove(request, folder, name);
    if (kind == &stats_kind)
        hint_set(request, HINT_DROP, folder, "");
    if (kind == &stats_kind && request->thread)
        hint_set(request, HINT_DROP, folder, "export");
    if (kind == &export_kind)
        hint_take(request, HINT_DROP, folder, name);

    int r = kind == &keys_view.kind ? check_keys_were_listed(request, folder) : 0;

    return r < 0 ? r : kind_remove_fixed(request, folder, name);
}

static int folder_rename(struct request *request, const struct move *move)
{
    CLEANUP(upload_unrefp) struct upload *upload = upload_find(request, move->from, move->name);

    if (!upload)
        return fixed_entries_find(fixed_entries, move->name) ? -EPERM : -ENOENT;
    if (upload_is_temporary(upload))
        return fixed_entries_find(fixed_entries, move->new_name) == &schema_kind
                   ? schema_replace_with(upload)
                   : -EPERM;
    return loads_check_shorthand(request, move->to, move->new_name) ?: loads_rename(request, move);
}

/* Any other staged name, or one with a data extension, is a load. */
static bool folder_is_temporary(const char *name, int flags, mode_t mode)
{
    bool is_load = is_staged(name) ? !span_starts_with(span_of(name), SPAN(".schema"))
                                   : file_name_stem(name) > 0;

    return temporary_is_vims(name, flags) || (temporary_is_mkstemps(flags, mode) && !is_load);
}

static int shorthand_open_writer(struct request *request, struct node *node, int flags,
                                 UNUSED mode_t mode, struct handle **result)
{
    struct upload_plan plan = loads_plan(request, node, CHANGE_ADD, flags);

    return loads_check_shorthand(request, node->parent, node->name)
               ?: loads_open(request, node, &plan, result);
}

static const struct kind shorthand_kind = {
    .takes_uploads = true,
    .describe = upload_describe,
    .open_reader = loads_open_reader,
    .open_writer = shorthand_open_writer,
};

const struct kind dictionary_kind = {
    .is_folder = true,
    .describe = folder_describe,
    .change = folder_change,
    .lookup = folder_lookup,
    .list = folder_list,
    .remove = folder_remove,
    .make_folder = uploads_make_folder,
    .rename = folder_rename,
    .new_files = &shorthand_kind,
    .is_temporary = folder_is_temporary,
};
