#include "fs/tree/dictionary.h"

#include <inttypes.h>
#include <stdio.h>

#include "fs/tree/loads.h"
#include "fs/tree/uploads.h"

/*
 * rm -r goes through these in order, and would delete the rows one commit at a time before it came
 * to the rmdir. Nobody else removes `stats`: so whoever does is then shown an empty keys/.
 */
static const struct fixture fixtures[] = {
    {"stats", &stats_kind},         {"log", &log_kind},
    {"schema", &schema_kind},       {"keys", &keys_view.kind},
    {"columns", &columns_kind},     {"json", &json_view.kind},
    {"load", &load_inbox.kind},     {"replace", &replace_inbox.kind},
    {"delete", &delete_inbox.kind}, {"query", &query_kind},
    {"export", &export_kind},       {0},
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

int dictionary_folder_enter(const struct request *request, struct annex *annex, struct entry *entry)
{
    struct nodes *nodes = &request->mount->nodes;
    struct node_name name = node_name_of(annex->dictionary);
    struct node_parts parts = {&dictionary_kind, nodes->root, name.text, .annex = annex};

    if (intent_holds(request, INTENT_SWAP, nodes->root, name.text) &&
        intent_holds(request, INTENT_SWAP, nodes->root, ""))
        return 0;
    *entry = (struct entry){nodes_share(nodes, &parts), .lasting = true};
    return entry->node ? 0 : -ENOMEM;
}

uint64_t dictionary_folder_inode(const struct nodes *nodes, const struct dictionary *dictionary)
{
    return nodes_inode(nodes, nodes->root, node_name_of(dictionary).text);
}

int dictionary_folder_give_way(const struct request *request, const struct annex *annex)
{
    const struct node *root = request->mount->nodes.root;
    struct node_name name = node_name_of(annex->dictionary);

    /* Nothing can be hidden from one caller if we cannot tell it from the others. */
    if (!request->thread)
        return 0;
    if (intent_end(request, INTENT_SWAP, root, name.text) &&
        intent_end(request, INTENT_SWAP, root, ""))
        return 0;
    intent_note(request, INTENT_SWAP, root, name.text);
    intent_note(request, INTENT_SWAP, root, "");
    return -ESTALE;
}

void dictionary_folder_stop_hiding(const struct request *request)
{
    intent_end(request, INTENT_SWAP, request->mount->nodes.root, "");
}

void dictionary_folder_expire(struct annex *annex)
{
    struct mount *mount = annex->mount;
    struct nodes *nodes = &mount->nodes;
    struct node *folder = nodes_find(nodes, nodes->root, node_name_of(annex->dictionary).text);

    if (!folder)
        return;
    for (const struct fixture *fixture = fixtures; fixture->name; fixture++) {
        struct node *node = nodes_find(nodes, folder, fixture->name);

        if (node) {
            kernel_expire_attributes(&mount->kernel, node);
            nodes_unref(nodes, node, 1);
        }
    }
    kernel_expire_attributes(&mount->kernel, folder);
    nodes_unref(nodes, folder, 1);
}

int dictionary_folder_set_access(const struct request *request, struct annex *annex,
                                 struct access access)
{
    struct mount *mount = request->mount;
    struct error error;

    access.mode &= ACCESSPERMS;

    CHANGING(annex);
    int r = catalog_set_access(mount->catalog, annex->dictionary, access, &error);

    if (r < 0) {
        actor_log((struct actor){mount, annex, request->user, true}, "%s", error.message);
        return r;
    }
    dictionary_folder_expire(annex);
    return 0;
}

static void folder_describe(UNUSED struct mount *mount, const struct node *node,
                            struct stat *attributes)
{
    attributes->st_mode = S_IFDIR | dictionary_facts(node->annex->dictionary).access.mode;
}

static int folder_change(struct request *request, struct node *node, const struct stat *to,
                         int fields)
{
    struct access access = dictionary_facts(node->annex->dictionary).access;

    kind_change_access(&access, to, fields);
    return dictionary_folder_set_access(request, node->annex, access);
}

static int folder_lookup(struct request *request, struct node *folder, const char *name,
                         struct entry *entry)
{
    const struct kind *kind = fixtures_find(fixtures, name);

    return kind ? kind_enter(request, kind, folder, name, entry)
                : uploads_lookup(request, folder, name, entry);
}

static int folder_list(struct request *request, struct node *folder, struct listing *listing)
{
    fixtures_list(fixtures, listing);
    return uploads_list(request, folder, listing);
}

static int folder_remove(struct request *request, struct node *folder, const char *name)
{
    const struct kind *kind = fixtures_find(fixtures, name);

    if (!kind)
        return uploads_remove(request, folder, name);
    if (kind == &stats_kind && request->thread)
        intent_note(request, INTENT_DROP, folder, "");
    if (kind == &keys_view.kind)
        intent_end(request, INTENT_DROP, folder, "");
    return kind_remove_fixed(request, folder, name);
}

static int folder_rename(struct request *request, struct node *folder, const char *name,
                         const char *new_name, bool replace)
{
    if (fixtures_find(fixtures, name))
        return -EPERM;
    return loads_check_shorthand(request, folder, new_name)
               ?: loads_rename(request, folder, name, new_name, replace);
}

static int shorthand_open_writer(struct request *request, struct node *node, int flags,
                                 UNUSED mode_t mode, struct handle **result)
{
    return loads_check_shorthand(request, node->parent, node->name)
               ?: loads_open(request, node, node->annex, CHANGE_ADD, flags, result);
}

static const struct kind shorthand_kind = {
    .takes_uploads = true,
    .describe = uploads_describe,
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
    .rename = folder_rename,
    .new_files = &shorthand_kind,
};
