#include "fs/tree/uploads.h"

static const struct kind holding_folder_kind = {
    .is_folder = true,
    .is_holding_folder = true,
    .for_readers = R_OK | W_OK | X_OK,
    .for_writers = W_OK | X_OK,
    .lookup = uploads_lookup,
    .list = uploads_list,
    .remove = uploads_remove,
    .rename = uploads_rename,
};

static bool holds_files(const struct request *request, const struct node *folder, const char *name)
{
    return strcmp(name, HOLDING_FOLDER) == 0 &&
           upload_table_has_names(request, nodes_inode(&request->mount->nodes, folder, name));
}

int uploads_make_folder(struct request *request, struct node *folder, const char *name,
                        UNUSED mode_t mode)
{
    if (strcmp(name, HOLDING_FOLDER) != 0)
        return -EPERM;
    hint_set(request, HINT_HOLD, folder, name);
    return 0;
}

int uploads_lookup(struct request *request, struct node *folder, const char *name,
                   struct entry *entry)
{
    CLEANUP(upload_unrefp) struct upload *upload = upload_find(request, folder, name);

    if (strlen(name) > NAME_MAX)
        return -ENAMETOOLONG;
    if (holds_files(request, folder, name) || hint_is_set(request, HINT_HOLD, folder, name)) {
        int r = kind_enter(request, &holding_folder_kind, folder, name, entry);

        entry->lasting = false;
        return r;
    }

    /* Two runs of cp both find a name free, and both then create it with O_EXCL. Both may. */
    if (!upload)
        hint_set(request, HINT_CREATE, folder, name);
    if (!upload || (!upload_waits(upload) && hint_is_set(request, HINT_CREATE, folder, name)))
        return 0;

    struct node_spec spec = {upload->kind,
                             folder,
                             name,
                             .inode = upload->inode,
                             .serial = upload->serial,
                             .size = upload->size,
                             .user = request->user};

    entry->node = nodes_make(&request->mount->nodes, &spec);
    return entry->node ? 0 : -ENOMEM;
}

int uploads_list(struct request *request, struct node *folder, struct listing *listing)
{
    upload_table_list(request, folder, listing);
    return 0;
}

int uploads_remove(struct request *request, struct node *folder, const char *name)
{
    CLEANUP(upload_unrefp) struct upload *upload = upload_find(request, folder, name);

    if (holds_files(request, folder, name))
        return -ENOTEMPTY;
    if (hint_take(request, HINT_HOLD, folder, name) || strcmp(name, HOLDING_FOLDER) == 0)
        nodes_unshare(&request->mount->nodes, folder, name);
    if (upload)
        upload_drop_name(request->mount->uploads, upload);
    hint_set(request, HINT_CREATE, folder, name);
    return 0;
}

int uploads_rename(struct request *request, const struct move *move)
{
    CLEANUP(upload_unrefp) struct upload *upload = upload_find(request, move->from, move->name);

    hint_take(request, HINT_CREATE, move->to, move->new_name);
    if (!upload)
        return move->from == move->to ? -ENOENT : -EPERM;
    return upload_rename(request->mount->uploads, upload, move->to, move->new_name);
}
