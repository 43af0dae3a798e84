#include "fs/daemon/handlers.h"

#include <stdio.h>

#include "fs/base/machine.h"
#include "fs/daemon/daemon.h"
#include "fs/fuse/kind.h"
#include "fs/fuse/listing.h"
#include "fs/upload/open.h"

/* Seconds. What is lasting is withdrawn when it changes, and never by the clock. */
#define LASTING 86400.0
#define FLEETING 0.2

/* A chmod or a drop reaches a dictionary's own folders at once, and deeper ones within this. */
#define FOLDER_ATTRIBUTES_LIFE 1.0

#define REQUEST(name, req) CLEANUP(request_free) struct request name = request_of(req)

static struct node *node_at(const struct request *request, fuse_ino_t id)
{
    return id == NODE_ROOT_ID ? request->mount->nodes.root : pointer_of(id);
}

/* The node that a request is about, once every load that may have been closed has committed. */
static struct node *node_after_commits(const struct request *request, fuse_ino_t id)
{
    struct node *node = node_at(request, id);

    upload_table_await_commits(
        request->mount->uploads,
        &(struct scope){node->mounted, .everything = node->parent && !node->mounted});
    return node;
}

static double attributes_life(const struct node *node)
{
    if (!node->kind->is_folder)
        return node->frozen ? LASTING : 0;
    if (node->mounted && name_cache_awaits_restart(&node->mounted->names))
        return 0;
    return FOLDER_ATTRIBUTES_LIFE;
}

static struct fuse_entry_param describe_entry(struct mount *mount, struct entry entry)
{
    struct fuse_entry_param described = {.entry_timeout = !entry.lasting      ? 0
                                                          : entry.is_fleeting ? FLEETING
                                                                              : LASTING};

    if (entry.node) {
        described.ino = node_id(entry.node);
        described.attr_timeout = attributes_life(entry.node);
        kind_describe(mount, entry.node, &described.attr);
    }
    if (mount->nodes.bytes > mount->nodes.cap)
        reclaimer_wake(&daemon_of(mount)->reclaimer);
    return described;
}

static void reply_entry(const struct request *request, int r, struct entry entry)
{
    struct fuse_entry_param described = describe_entry(request->mount, entry);

    if (r < 0)
        fuse_reply_err(request->reply_to, -r);
    else
        r = fuse_reply_entry(request->reply_to, &described);
    if (r < 0 && entry.node)
        nodes_unref(&request->mount->nodes, entry.node, 1);
}

static void reply_attributes(const struct request *request, int r, const struct node *node)
{
    struct stat attributes;

    if (r < 0) {
        fuse_reply_err(request->reply_to, -r);
        return;
    }
    kind_describe(request->mount, node, &attributes);
    fuse_reply_attr(request->reply_to, &attributes, attributes_life(node));
}

static void describe_handle(const struct node *node, struct handle *handle,
                            struct fuse_file_info *file)
{
    file->fh = (uintptr_t)handle;
    file->keep_cache = !handle || handle->type->is_immutable;
    file->direct_io = !file->keep_cache && !node->kind->is_folder;
    file->noflush = !handle || !handle->type->flush;
}

static void reply_open(fuse_req_t req, int r, const struct node *node, struct handle *handle,
                       struct fuse_file_info *file)
{
    describe_handle(node, handle, file);
    if (r < 0)
        fuse_reply_err(req, -r);
    else if (fuse_reply_open(req, file) < 0 && handle)
        handle_free(handle);
}

static void reply_bytes(fuse_req_t req, int r, struct span bytes)
{
    if (r < 0)
        fuse_reply_err(req, -r);
    else
        fuse_reply_buf(req, bytes.data, bytes.size);
}

static void on_init(void *context, struct fuse_conn_info *connection)
{
    struct mount *mount = context;

    kernel_negotiate(&mount->kernel, connection, mount->options);
}

static void on_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    REQUEST(request, req);
    struct node *folder = node_after_commits(&request, parent);
    struct entry entry = {0};
    int r = node_is_orphan(folder) ? -ESTALE : folder->kind->lookup(&request, folder, name, &entry);

    if (r == 0)
        r = open_amend_entry(&request, &entry);
    reply_entry(&request, r, entry);
}

static void on_forget_multi(fuse_req_t req, size_t count, struct fuse_forget_data *forgets)
{
    REQUEST(request, req);

    for (size_t i = 0; i < count; i++)
        nodes_unref(&request.mount->nodes, node_at(&request, forgets[i].ino), forgets[i].nlookup);
    fuse_reply_none(req);
}

static void on_forget(fuse_req_t req, fuse_ino_t id, uint64_t count)
{
    on_forget_multi(req, 1, &(struct fuse_forget_data){id, count});
}

static void on_getattr(fuse_req_t req, fuse_ino_t id, UNUSED struct fuse_file_info *file)
{
    REQUEST(request, req);
    struct node *node = node_at(&request, id);
    uint64_t size;
    int r = 0;

    if (node->kind->is_folder) {
        name_cache_resume(&request, node);
        r = node_is_orphan(node) ? -ESTALE : 0;
    } else if (node->kind->measured_on_demand) {
        r = node->kind->measure(&request, node, &size);
        if (r == 0)
            node->size = size;
    }
    reply_attributes(&request, r, node);
}

static void on_readlink(fuse_req_t req, fuse_ino_t id)
{
    REQUEST(request, req);
    CLEANUP(buffer_free) struct buffer target = {0};
    struct node *node = node_at(&request, id);
    int r = node->kind->read_link ? node->kind->read_link(&request, node, &target) : -EINVAL;

    if (r < 0)
        fuse_reply_err(req, -r);
    else
        fuse_reply_readlink(req, target.data);
}

static int truncate_handle(struct handle *handle, off_t size)
{
    if (!handle || !handle->type->truncate)
        return -EPERM;

    HOLD(&handle->lock);
    return handle->type->truncate(handle, (uint64_t)size);
}

/* Tools set a mode, an owner and times on what they have copied, and fail if they cannot. */
static void on_setattr(fuse_req_t req, fuse_ino_t id, struct stat *to, int fields,
                       struct fuse_file_info *file)
{
    REQUEST(request, req);
    struct node *node = node_at(&request, id);
    int r = 0;

    if (fields & FUSE_SET_ATTR_SIZE)
        r = truncate_handle(file ? pointer_of(file->fh) : NULL, to->st_size);
    fields &= FUSE_SET_ATTR_MODE | FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID;
    if (r == 0 && fields && node->kind->change)
        r = node->kind->change(&request, node, to, fields);
    reply_attributes(&request, r, node);
}

static void on_mkdir(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode)
{
    REQUEST(request, req);
    struct node *folder = node_at(&request, parent);
    const struct kind *kind = folder->kind;
    struct entry entry = {0};
    int r = kind->make_folder ? kind->make_folder(&request, folder, name, mode & ~request.umask)
                              : -EPERM;

    if (r == 0)
        r = kind->lookup(&request, folder, name, &entry);
    reply_entry(&request, r, entry);
}

static void on_mknod(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode,
                     UNUSED dev_t device)
{
    REQUEST(request, req);
    struct node *folder = node_at(&request, parent);
    struct entry entry = {0};
    int r = S_ISSOCK(mode) && folder->kind->make_socket
                ? folder->kind->make_socket(&request, folder, name, &entry)
                : -EPERM;

    reply_entry(&request, r, entry);
}

static void on_remove(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    REQUEST(request, req);
    struct node *folder = node_after_commits(&request, parent);

    fuse_reply_err(req,
                   folder->kind->remove ? -folder->kind->remove(&request, folder, name) : EPERM);
}

static bool may_move(const struct node *from, const struct node *to)
{
    return from == to || (from->kind->is_holding_folder && from->parent == to) ||
           (to->kind->is_holding_folder && to->parent == from);
}

static void on_rename(fuse_req_t req, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
                      const char *new_name, unsigned flags)
{
    REQUEST(request, req);
    struct move move = {node_after_commits(&request, parent), node_at(&request, new_parent), name,
                        new_name, .replace = !flags};
    int r = -EPERM;

    /* Not EXDEV, which mv would take as a reason to copy and then delete. */
    if (!may_move(move.from, move.to))
        request_refuse(&request, move.from, r, "%.255s: nothing can move to another folder", name);
    else if (flags & ~(unsigned)RENAME_NOREPLACE)
        r = -EINVAL;
    else if (move.to->kind->rename)
        r = move.to->kind->rename(&request, &move);
    fuse_reply_err(req, -r);
}

static void on_create(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode,
                      struct fuse_file_info *file)
{
    REQUEST(request, req);
    struct handle *handle;
    int r = open_new_file(&request, node_at(&request, parent), name, file->flags, mode, &handle);

    if (r < 0) {
        fuse_reply_err(req, -r);
        return;
    }

    struct node *node = handle->node;
    struct fuse_entry_param described = describe_entry(request.mount, (struct entry){.node = node});

    describe_handle(node, handle, file);
    if (fuse_reply_create(req, &described, file) < 0) {
        handle_free(handle);
        nodes_unref(&request.mount->nodes, node, 1);
    }
}

static void on_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *file)
{
    REQUEST(request, req);
    struct node *node = node_after_commits(&request, id);
    struct handle *handle = NULL;
    int r = open_node(&request, node, file->flags, &handle);

    reply_open(req, r, node, handle, file);
}

static void on_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *file)
{
    REQUEST(request, req);
    struct node *node = node_at(&request, id);
    struct handle *handle = pointer_of(file->fh);

    if (!handle || !handle->type->read) {
        /* The kernel may forget the node before the call that sends its content has returned. */
        nodes_ref(&request.mount->nodes, node);
        reply_bytes(req, handle ? -EPERM : 0,
                    read_range(node_content(node), (uint64_t)offset, size));
        nodes_unref(&request.mount->nodes, node, 1);
        return;
    }

    HOLD(&handle->lock);
    struct reply reply = {0};
    struct error error;
    int r = handle->type->read(handle, (uint64_t)offset, size, &reply, &error);

    if (r < 0)
        request_refuse(&request, node, r, "%.255s: %s", node->name, error.message);
    reply_bytes(req, r, reply.bytes.data ? reply.bytes : buffer_span(&reply.copy));
    buffer_free(&reply.copy);
}

static void on_write(fuse_req_t req, UNUSED fuse_ino_t id, const char *data, size_t size,
                     off_t offset, struct fuse_file_info *file)
{
    REQUEST(request, req);
    struct handle *handle = pointer_of(file->fh);
    HOLD(&handle->lock);
    int r = handle->type->write(handle, &request, (uint64_t)offset, (struct span){data, size});

    if (r < 0)
        fuse_reply_err(req, -r);
    else
        fuse_reply_write(req, size);
}

/* Neither this nor the next may answer ENOSYS, after which the kernel would never ask again. */
static void on_flush(fuse_req_t req, UNUSED fuse_ino_t id, struct fuse_file_info *file)
{
    REQUEST(request, req);
    struct handle *handle = pointer_of(file->fh);

    if (!handle || !handle->type->flush) {
        fuse_reply_err(req, 0);
        return;
    }
    fuse_reply_err(req, -handle->type->flush(handle, &request));
}

static void on_fsync(fuse_req_t req, UNUSED fuse_ino_t id, UNUSED int data_only,
                     struct fuse_file_info *file)
{
    struct handle *handle = pointer_of(file->fh);

    fuse_reply_err(req, handle && handle->type->sync ? -handle->type->sync(handle) : 0);
}

static void on_ioctl(fuse_req_t req, UNUSED fuse_ino_t id, unsigned command, UNUSED void *address,
                     struct fuse_file_info *file, UNUSED unsigned flags, const void *input,
                     size_t input_size, size_t output_size)
{
    REQUEST(request, req);
    struct handle *handle = pointer_of(file->fh);
    uint64_t argument[sizeof(struct share_fetch) / sizeof(uint64_t)] = {0};

    if (!handle || !handle->type->control || MAX(input_size, output_size) > sizeof(argument)) {
        fuse_reply_err(req, ENOTTY);
        return;
    }
    if (input_size > 0)
        memcpy(argument, input, input_size);

    HOLD(&handle->lock);
    int r = handle->type->control(handle, &request, command, argument);

    if (r < 0)
        fuse_reply_err(req, -r);
    else
        fuse_reply_ioctl(req, 0, argument, output_size);
}

static void on_release(fuse_req_t req, UNUSED fuse_ino_t id, struct fuse_file_info *file)
{
    struct handle *handle = pointer_of(file->fh);

    if (handle && handle->type->release)
        handle->type->release(handle);
    if (handle)
        handle_free(handle);
    fuse_reply_err(req, 0);
}

static void on_opendir(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *file)
{
    REQUEST(request, req);
    struct node *folder = node_after_commits(&request, id);
    struct handle *handle = NULL;
    int r = listing_open(&request, folder, &handle);

    reply_open(req, r, folder, handle, file);
}

static void on_readdir(fuse_req_t req, UNUSED fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *file)
{
    REQUEST(request, req);
    CLEANUP(buffer_free) struct buffer entries = {0};
    struct handle *handle = pointer_of(file->fh);
    HOLD(&handle->lock);
    int r = listing_read(handle, &request, (uint64_t)offset, size, &entries);

    reply_bytes(req, r, buffer_span(&entries));
}

static void on_statfs(fuse_req_t req, UNUSED fuse_ino_t id)
{
    enum {
        BLOCK = 4096
    };
    const struct mount *mount = fuse_req_userdata(req);
    uint64_t size = mount->options->size, used = mount->engine->size.used;
    uint64_t unused = size - MIN(used, size);
    uint64_t on_disk = mount->options->store ? machine_disk(mount->options->store).available : size;

    fuse_reply_statfs(req, &(struct statvfs){
                               .f_bsize = BLOCK,
                               .f_frsize = BLOCK,
                               .f_blocks = size / BLOCK,
                               .f_bfree = unused / BLOCK,
                               .f_bavail = MIN(unused, on_disk) / BLOCK,
                               .f_namemax = mount->kernel.name_max,
                           });
}

const struct fuse_lowlevel_ops request_handlers = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .forget_multi = on_forget_multi,
    .getattr = on_getattr,
    .setattr = on_setattr,
    .readlink = on_readlink,
    .mknod = on_mknod,
    .mkdir = on_mkdir,
    .unlink = on_remove,
    .rmdir = on_remove,
    .rename = on_rename,
    .create = on_create,
    .open = on_open,
    .read = on_read,
    .write = on_write,
    .flush = on_flush,
    .fsync = on_fsync,
    .ioctl = on_ioctl,
    .release = on_release,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .releasedir = on_release,
    .statfs = on_statfs,
};
