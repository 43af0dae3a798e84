#include "fs/upload/open.h"

#include <fcntl.h>

#include "fs/upload/temporary.h"
#include "fs/upload/writer.h"

static int open_for_writing(struct request *request, struct node *node, int flags,
                            struct handle **result)
{
    /* Callers that we cannot tell apart share their hints, so these are left to expire. */
    bool returning = request->thread && hint_take(request, HINT_WRITE, node->parent, node->name);

    if (node->user == request->user && atomic_exchange(&node->blank, false))
        return node->kind->open_writer(request, node, flags & ~(O_CREAT | O_EXCL), 0, result);

    /* Back with no lookup between: it is opening a descriptor again, as /dev/stdout does. */
    if (returning)
        return writer_join(request, node, flags, result);
    hint_set(request, HINT_WRITE, node->parent, node->name);
    return -ESTALE;
}

int open_node(struct request *request, struct node *node, int flags, struct handle **result)
{
    if ((flags & O_ACCMODE) == O_RDONLY && !(flags & O_TRUNC))
        return node->kind->open_reader(request, node, result);
    if (!node->kind->open_writer || (flags & O_ACCMODE) == O_RDONLY)
        return -EACCES;
    return node_is_orphan(node) ? -ESTALE : open_for_writing(request, node, flags, result);
}

int open_new_file(struct request *request, struct node *folder, const char *name, int flags,
                  mode_t mode, struct handle **result)
{
    struct nodes *nodes = &request->mount->nodes;
    const struct kind *kind = folder->kind->new_files;

    if (!kind || node_is_orphan(folder))
        return kind ? -ESTALE : -EPERM;
    if (folder->kind->is_temporary && folder->kind->is_temporary(name, flags, mode))
        kind = &temporary_kind;

    struct node *node =
        nodes_make_blank(nodes, (struct node_spec){kind, folder, name, .user = request->user});

    if (!node)
        return -ENOMEM;
    node->blank = false;
    if (request->thread)
        hint_take(request, HINT_WRITE, folder, name);
    hint_take(request, HINT_CREATE, folder, name);

    int r = kind->open_writer(request, node, flags | O_CREAT, mode, result);

    if (r < 0)
        nodes_unref(nodes, node, 1);
    return r;
}

int open_amend_entry(const struct request *request, struct entry *entry)
{
    struct nodes *nodes = &request->mount->nodes;
    struct node *found = entry->node;

    if (!found || !found->kind->open_writer ||
        !hint_is_set(request, HINT_WRITE, found->parent, found->name))
        return 0;

    struct node_spec spec = {found->kind, found->parent, found->name, .size = found->size,
                             .user = request->user};

    *entry = (struct entry){.node = nodes_make_blank(nodes, spec)};
    nodes_unref(nodes, found, 1);
    return entry->node ? 0 : -ENOMEM;
}
