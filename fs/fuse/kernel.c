#include "fs/fuse/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "fs/base/report.h"

/* The minor versions of the protocol that brought what we use. */
#define MINOR_LONG_NAMES 43
#define MINOR_EPOCHS 44
#define MINOR_PRUNE 45

/* libfuse 3.14 knows neither of these notices, so we write them ourselves. */
#define NOTICE_NEXT_EPOCH 8
#define NOTICE_PRUNE 9

/* Its call for this flag of FUSE_NOTIFY_INVAL_ENTRY differs from one version to the next. */
#define ONLY_EXPIRE 1

struct notice {
    uint32_t size;
    int32_t code;
    uint64_t request; /* none */
};

struct prune_notice {
    struct notice notice;
    uint32_t count;
    uint32_t reserved[3];
    uint64_t ids[KERNEL_EVICT_MOST];
};

struct name_notice {
    struct notice notice;
    uint64_t folder;
    uint32_t name_size, flags;
    char name[PATH_MAX];
};

/* Set between kernel_negotiate and the reply to INIT, which the same thread sends. */
static _Thread_local bool offer_parallel_lookups;

/*
 * Before 3.17.1, libfuse leaves FUSE_PARALLEL_DIROPS out of its reply to INIT, and the kernel then
 * sends a folder's lookups one at a time. So the flag is added on the reply's way out.
 */
static ssize_t write_reply(int fd, struct iovec *pieces, int count, UNUSED void *context)
{
    if (UNLIKELY(offer_parallel_lookups) && count == 2)
        ((struct fuse_init_out *)pieces[1].iov_base)->flags |= FUSE_PARALLEL_DIROPS;
    offer_parallel_lookups = false;
    return writev(fd, pieces, count);
}

static ssize_t read_request(int fd, void *buffer, size_t size, UNUSED void *context)
{
    return read(fd, buffer, size);
}

bool kernel_open(struct kernel *kernel, struct fuse_args *arguments,
                 const struct fuse_lowlevel_ops *operations, void *context)
{
    kernel->session = fuse_session_new(arguments, operations, sizeof(*operations), context);
    return kernel->session;
}

bool kernel_mount(struct kernel *kernel, const char *mountpoint)
{
    static const struct fuse_custom_io io = {.writev = write_reply, .read = read_request};
    struct statx facts;

    kernel->mounted = fuse_session_mount(kernel->session, mountpoint) == 0;

    /* Nobody serves the mount yet, so this must not become a request. */
    if (!kernel->mounted || statx(AT_FDCWD, mountpoint, AT_STATX_DONT_SYNC, 0, &facts) < 0)
        return false;
    kernel->device = makedev(facts.stx_dev_major, facts.stx_dev_minor);
    return fuse_session_custom_io(kernel->session, &io, fuse_session_fd(kernel->session)) == 0;
}

void kernel_close(struct kernel *kernel)
{
    if (kernel->mounted)
        fuse_session_unmount(kernel->session);
    if (kernel->session)
        fuse_session_destroy(kernel->session);
}

void kernel_negotiate(struct kernel *kernel, struct fuse_conn_info *connection,
                      const struct options *options)
{
    /*
     * Not wanted: reads out of order, which would make an export start over; splicing, which only
     * adds a copy for bytes that we parse; and checks of cached content, which never changes.
     */
    connection->want = connection->capable &
                       (FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_PARALLEL_DIROPS | FUSE_CAP_DONT_MASK);
    offer_parallel_lookups = connection->want & FUSE_CAP_PARALLEL_DIROPS;
    connection->max_read = (unsigned)options->max_read; /* libfuse wants to hear it twice */
    connection->max_write = MIB;

    /* A RELEASE is a background request, and a commit in one must not hold up the others. */
    connection->max_background = 1024;

    kernel->name_max = connection->proto_minor >= MINOR_LONG_NAMES ? PATH_MAX - 1 : 1024;
    kernel->has_epochs = !options->old_kernel && connection->proto_minor >= MINOR_EPOCHS;
    kernel->can_prune = !options->old_kernel && connection->proto_minor >= MINOR_PRUNE;
}

static bool send_notice(struct kernel *kernel, void *message, int code, size_t size)
{
    *(struct notice *)message = (struct notice){.size = (uint32_t)size, .code = code};
    return write(fuse_session_fd(kernel->session), message, size) >= 0;
}

void kernel_next_epoch(struct kernel *kernel)
{
    struct notice notice;

    if (kernel->has_epochs && !send_notice(kernel, &notice, NOTICE_NEXT_EPOCH, sizeof(notice)) &&
        errno == EINVAL) {
        kernel->has_epochs = false;
        report("the kernel refused a new epoch, so old values may be read: use -o old_kernel");
    }
}

void kernel_expire_attributes(struct kernel *kernel, const struct node *node)
{
    fuse_lowlevel_notify_inval_inode(kernel->session, node_id(node), -1, 0);
}

static void store(struct kernel *kernel, const struct node *node, uint64_t offset,
                  struct span bytes)
{
    struct fuse_bufvec vector = FUSE_BUFVEC_INIT(bytes.size);

    vector.buf[0].mem = (void *)bytes.data;
    fuse_lowlevel_notify_store(kernel->session, node_id(node), (off_t)offset, &vector, 0);
}

void kernel_store(struct kernel *kernel, const struct node *node)
{
    if (node->size)
        store(kernel, node, 0, node_content(node));
}

void kernel_resize(struct kernel *kernel, struct node *node, uint64_t size)
{
    /*
     * Storing a last byte makes the file that long. Its reads bypass the cache, and miss the byte.
     */
    if (atomic_exchange(&node->size, size) < size)
        store(kernel, node, size - 1, SPAN("\n"));
}

bool kernel_prune(struct kernel *kernel, struct node *const *nodes, size_t count)
{
    struct prune_notice message = {.count = (uint32_t)count};

    for (size_t i = 0; i < count; i++)
        message.ids[i] = node_id(nodes[i]);
    return kernel->can_prune &&
           send_notice(kernel, &message, NOTICE_PRUNE,
                       offsetof(struct prune_notice, ids) + count * sizeof(*message.ids));
}

static void invalidate_name(struct kernel *kernel, const struct node *folder, const char *name,
                            uint32_t flags)
{
    struct name_notice message;

    message.folder = node_id(folder);
    message.name_size = (uint32_t)strnlen(name, sizeof(message.name) - 1);
    message.flags = flags;
    memcpy(message.name, name, message.name_size + 1);
    send_notice(kernel, &message, FUSE_NOTIFY_INVAL_ENTRY,
                offsetof(struct name_notice, name) + message.name_size + 1);
}

void kernel_drop_name(struct kernel *kernel, const struct node *folder, const char *name)
{
    invalidate_name(kernel, folder, name, 0);
}

void kernel_expire_name(struct kernel *kernel, const struct node *folder, const char *name)
{
    invalidate_name(kernel, folder, name, ONLY_EXPIRE);
}

void kernel_evict(struct kernel *kernel, struct node *const *nodes, size_t count, bool urgent)
{
    if (count == 0 || kernel_prune(kernel, nodes, count))
        return;

    /*
     * Dropping one name takes its folder's lock, for which a crowd of readers competes. Dropping
     * the folder is sure to keep up, but a process that works inside it loses its getcwd.
     */
    if (urgent && nodes[0]->parent->parent)
        kernel_drop_name(kernel, nodes[0]->parent->parent, nodes[0]->parent->name);
    for (size_t i = 0; i < count; i++)
        kernel_drop_name(kernel, nodes[i]->parent, nodes[i]->name);
}
