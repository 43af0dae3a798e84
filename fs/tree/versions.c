/* NAME/versions/: a read-only folder for each kept version, `previous`, and `restore`. */
#include <inttypes.h>
#include <stdio.h>

#include "dict/base/digits.h"
#include "dict/catalog/history.h"
#include "fs/fuse/listing.h"
#include "fs/share/protocol.h"
#include "fs/tree/export.h"
#include "fs/tree/rows.h"

#define PREVIOUS "previous"
#define RESTORE "restore"

static int make_changes(const struct node *node, struct version *current, struct export **result,
                        struct error *error)
{
    CLEANUP(version_unrefp) struct version *kept = NULL;
    struct mounted_dictionary *mounted = node->mounted;
    uint64_t number = 0;

    node_kept_number(node, &number);
    return history_pin(mounted->dictionary, number, &kept, error)
               ?: export_changes(kept, current, &mounted->exports, &mounted->mount->engine->work,
                                 result, error);
}

static const struct export_file_kind changes_kind = {EXPORT_FILE_KIND, make_changes,
                                                     .leads_to_current = true};

static const struct fixed_entry kept_entries[] = {
    {"stats", .kind = &stats_kind},
    {"schema", .kind = &kept_schema_kind},
    {"digest", .kind = &digest_kind},
    {"changes.tsv", .kind = &changes_kind.kind},
    {"keys", .kind = &kept_keys_view.kind},
    {"json", .kind = &json_view.kind},
    {"query", .kind = &query_kind},
    {"export", .kind = &export_kind},
    {0},
};

static int kept_lookup(struct request *request, struct node *folder, const char *name,
                       struct entry *entry)
{
    const struct kind *kind =
        strcmp(name, SHARE_FOLDER) == 0 ? &library_kind : fixed_entries_find(kept_entries, name);

    return kind ? kind_enter(request, kind, folder, name, entry) : 0;
}

static int kept_list(UNUSED struct request *request, UNUSED struct node *folder,
                     struct listing *listing)
{
    fixed_entries_list(kept_entries, NULL, listing);
    return 0;
}

static const struct kind kept_kind = {
    .is_folder = true,
    .is_kept_version = true,
    .for_readers = R_OK | X_OK,
    .lookup = kept_lookup,
    .list = kept_list,
};

static void link_describe(UNUSED struct mount *mount, UNUSED const struct node *node,
                          struct stat *attributes)
{
    attributes->st_mode = S_IFLNK | ACCESSPERMS;
}

static int link_read(struct request *request, struct node *node, struct buffer *out)
{
    buffer_put(out, node_content(node));
    buffer_put_byte(out, '\0');
    if (!out->failed)
        hint_set(request, HINT_FOLLOW, node->parent, out->data);
    return buffer_status(out);
}

static const struct kind link_kind = {.describe = link_describe, .read_link = link_read};

struct number_name {
    char text[DIGITS_MOST + 1];
};

static struct number_name number_name(uint64_t number)
{
    struct number_name name;

    snprintf(name.text, sizeof(name.text), "%" PRIu64, number);
    return name;
}

static int enter_previous(struct request *request, struct node *folder, struct entry *entry)
{
    CLEANUP(dictionary_state_free)
    struct dictionary_state state = dictionary_state(folder->mounted->dictionary);

    if (!state.manifest || state.manifest->count == 1)
        return 0;

    struct number_name target = number_name(state.manifest->versions[1]->number);
    struct node_spec spec = {&link_kind, folder, PREVIOUS, .size = strlen(target.text),
                             .content = target.text};

    entry->node = nodes_share(&request->mount->nodes, &spec);
    return entry->node ? 0 : -ENOMEM;
}

static int enter_version(struct request *request, struct node *folder, const char *name,
                         struct entry *entry)
{
    CLEANUP(dictionary_state_free) struct dictionary_state state = {0};
    uint64_t number;

    if (!digits_parse(span_of(name), &number) || number == KEPT_PREVIOUS)
        return 0;
    if (history_state(folder->mounted->dictionary, number, &state) == 0)
        return kind_enter(request, &kept_kind, folder, name, entry);

    /*
     * To a reader of previous/keys/KEY, ENOENT would be a miss. On ESTALE the kernel starts over.
     */
    return hint_is_set(request, HINT_FOLLOW, folder, name) ? -ESTALE : 0;
}

/* Any load may change these names, so the kernel keeps none of them. */
static int versions_lookup(struct request *request, struct node *folder, const char *name,
                           struct entry *entry)
{
    int r;

    if (strcmp(name, RESTORE) == 0)
        r = kind_enter(request, &restore_kind, folder, name, entry);
    else if (strcmp(name, PREVIOUS) == 0)
        r = enter_previous(request, folder, entry);
    else
        r = enter_version(request, folder, name, entry);
    entry->lasting = false;
    return r;
}

static int versions_list(struct request *request, struct node *folder, struct listing *listing)
{
    CLEANUP(dictionary_state_free)
    struct dictionary_state state = dictionary_state(folder->mounted->dictionary);

    if (!state.manifest || hint_is_set(request, HINT_DROP, folder->parent, ""))
        return 0;
    for (size_t i = state.manifest->count - 1; i > 0; i--)
        listing_add(listing, span_of(number_name(state.manifest->versions[i]->number).text),
                    S_IFDIR, 0);
    if (state.manifest->count > 1)
        listing_add(listing, SPAN(PREVIOUS), S_IFLNK, 0);
    listing_add(listing, SPAN(RESTORE), S_IFREG, 0);
    return 0;
}

const struct kind versions_kind = {
    .is_folder = true,
    .for_readers = R_OK | X_OK,
    .lookup = versions_lookup,
    .list = versions_list,
};
