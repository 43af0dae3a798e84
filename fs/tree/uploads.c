#include "fs/tree/uploads.h"

#include <fcntl.h>

int uploads_lookup(struct request *request, struct node *folder, const char *name,
                   struct entry *entry)
{
    CLEANUP(upload_unrefp) struct upload *upload = upload_find(request, folder, name);

    if (strlen(name) > NAME_MAX)
        return -ENAMETOOLONG;

    /* Two runs of cp both find a name free, and both then create it with O_EXCL. Both may. */
    if (!upload)
        hint_set(request, HINT_CREATE, folder, name);
    if (!upload || (!upload_waits(upload) && hint_is_set(request, HINT_CREATE, folder, name)))
        return 0;

    struct node_spec spec = {
        folder->kind->new_files, folder, name, .inode = upload->inode, .size = upload->size,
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

    if (upload)
        upload_drop_name(request->mount->uploads, upload);
    hint_set(request, HINT_CREATE, folder, name);
    return 0;
}

int uploads_rename(struct request *request, struct node *folder, const char *name,
                   const char *new_name, UNUSED bool replace)
{
    CLEANUP(upload_unrefp) struct upload *upload = upload_find(request, folder, name);

    hint_take(request, HINT_CREATE, folder, new_name);
    return upload ? upload_rename(request->mount->uploads, upload, new_name) : -ENOENT;
}

void uploads_describe(UNUSED struct mount *mount, const struct node *node, struct stat *attributes)
{
    attributes->st_uid = node->user;
    attributes->st_mode = S_IFREG | S_IRUSR | S_IWUSR;

    /* Older than any source, so that rsync and cp -u never take a load for up to date. */
    attributes->st_mtim = (struct timespec){0};
}

int uploads_check_access(struct request *request, const struct node *node, int flags)
{
    if (flags & O_CREAT)
        return 0;

    struct stat folder;

    kind_describe(request->mount, node->parent, &folder);

    struct access access = {folder.st_uid, folder.st_gid, folder.st_mode};

    return request_may(request, access, W_OK) ? 0 : -EACCES;
}
