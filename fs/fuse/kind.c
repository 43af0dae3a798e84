/* What kinds have in common. */
#include "fs/fuse/kind.h"

#include <unistd.h>

#include "dict/base/digits.h"
#include "dict/catalog/history.h"

#define STAT_BLOCK 512

/* Each write in flight fills a buffer outside work_mem, so a crowd is asked for smaller ones. */
#define MOST_LARGE_WRITERS 8

static mode_t permissions(const struct kind *kind, mode_t of_dictionary)
{
    mode_t mode = 0;

    for (unsigned shift = 0; shift <= 6; shift += 3) {
        if (of_dictionary >> shift & R_OK)
            mode |= kind->for_readers << shift;
        if (of_dictionary >> shift & W_OK)
            mode |= kind->for_writers << shift;
    }
    return mode;
}

static size_t block_size(struct mount *mount, const struct node *node)
{
    if (node->frozen || node->kind->is_folder)
        return 4 * KIB;
    if (node->kind->takes_uploads && mount->handles.writers <= MOST_LARGE_WRITERS)
        return MIB;
    return 128 * KIB;
}

void kind_describe(struct mount *mount, const struct node *node, struct stat *attributes)
{
    struct access access = {mount->owner, mount->group, 0444};
    struct timespec changed = {mount->started, 0};
    uint64_t size = node->size;

    if (node->mounted) {
        struct dictionary_facts facts = dictionary_facts(node->mounted->dictionary);

        access = facts.access;
        changed.tv_sec = (time_t)facts.last_load.time ?: mount->started;
    }
    *attributes = (struct stat){
        .st_ino = node->inode,
        .st_mode =
            (node->kind->is_folder ? S_IFDIR : S_IFREG) | permissions(node->kind, access.mode),
        .st_nlink = 1, /* of a folder, this tells find that subfolders are not counted */
        .st_uid = access.owner,
        .st_gid = access.group,
        .st_size = (off_t)size,
        .st_blksize = (blksize_t)block_size(mount, node),
        .st_blocks = (blkcnt_t)howmany(size, STAT_BLOCK), /* or cp would look for holes */
        .st_atim = {changed.tv_sec, node->serial},        /* see struct file_identity */
        .st_mtim = changed,
        .st_ctim = changed,
    };
    if (node->kind->describe)
        node->kind->describe(mount, node, attributes);
}

int kind_enter(struct request *request, const struct kind *kind, struct node *folder,
               const char *name, struct entry *entry)
{
    struct nodes *nodes = &request->mount->nodes;
    struct node_spec spec = {.kind = kind, .parent = folder, .name = name, .user = request->user};
    uint64_t size;

    entry->lasting = kind->is_folder;
    entry->node = kind->is_folder ? nodes_share(nodes, &spec) : nodes_make(nodes, &spec);
    if (!entry->node)
        return -ENOMEM;

    if (!kind->measure || kind->measured_on_demand)
        return 0;

    int r = kind->measure(request, entry->node, &size);

    if (r == 0)
        entry->node->size = size;

    /* A file that cannot be read still exists, so that a damaged dictionary can be removed. */
    return r == -ESTALE ? r : 0;
}

bool node_kept_number(const struct node *node, uint64_t *number)
{
    while (node && !node->kind->is_kept_version)
        node = node->parent;
    return node && digits_parse(span_of(node->name), number);
}

int kind_pin(const struct request *request, const struct node *node, struct version **result)
{
    struct error error;
    uint64_t number;

    if (!node_kept_number(node, &number))
        return kind_pin_current(request, node, result);

    int r = history_pin(node->mounted->dictionary, number, result, &error);

    /* Of a version that has been let go, ENOENT would be taken for a miss. */
    if (r == -ENOENT)
        return -ESTALE;
    return r < 0 ? request_refuse(request, node, r, "%s", error.message) : 0;
}

int kind_pin_current(const struct request *request, const struct node *node,
                     struct version **result)
{
    struct error error;
    int r = dictionary_pin(node->mounted->dictionary, result, &error);

    /* On ESTALE the kernel walks the path again, and finds the dictionary that took the name. */
    if (r < 0 && node_is_orphan(node))
        return -ESTALE;
    return r < 0 ? request_refuse(request, node, r, "%s", error.message) : 0;
}

void kind_change_access(struct access *access, const struct stat *to, int fields)
{
    if (fields & FUSE_SET_ATTR_MODE)
        access->mode = to->st_mode & (S_ISVTX | ACCESSPERMS);
    if (fields & FUSE_SET_ATTR_UID)
        access->owner = to->st_uid;
    if (fields & FUSE_SET_ATTR_GID)
        access->group = to->st_gid;
}

int kind_remove_fixed(struct request *request, struct node *folder, const char *name)
{
    nodes_unshare(&request->mount->nodes, folder, name);
    return 0;
}

int kind_list_nothing(UNUSED struct request *request, UNUSED struct node *folder,
                      UNUSED struct listing *listing)
{
    return 0;
}
