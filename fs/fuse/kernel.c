#include "fs/fuse/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "fs/base/report.h"

/* The minor versions of the protocol that brought what we use. */
#define MINOR_LONG_NAMES 43
#define MINOR_EPOCHS 44
#define MINOR_PRUNE 45

/* libfuse 3.14 knows neither of these notices, so we write them ourselves. */
#define NOTICE_NEXT_EPOCH 8
#define NOTICE_PRUNE 9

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

bool kernel_open(struct kernel *kernel, struct fuse_args *arguments,
                 const struct fuse_lowlevel_ops *operations, void *context)
{
    kernel->session = fuse_session_new(arguments, operations, sizeof(*operations), context);
    return kernel->session;
}

bool kernel_mount(struct kernel *kernel, const char *mountpoint)
{
    struct statx facts;

    kernel->mounted = fuse_session_mount(kernel->session, mountpoint) == 0;

    /* Nobody serves the mount yet, so this must not become a request. */
    if (!kernel->mounted || statx(AT_FDCWD, mountpoint, AT_STATX_DONT_SYNC, 0, &facts) < 0)
        return false;
    kernel->device = makedev(facts.stx_dev_major, facts.stx_dev_minor);
    return true;
}

void kernel_close(struct kernel *kernel)
{
    if (kernel->mounted)
        fuse_session_unmount(kernel->session);
    if (kernel->session)
        fuse_session_destroy(kernel->session);
}

void kernel_negotiate(struct kernel *kernel, struct fuse_conn_info *connection, bool as_old)
{
    /*
     * Not wanted: reads out of order, which would make an export start over; splicing, which only
     * adds a copy for bytes that we parse; and checks of cached content, which never changes.
     */
    connection->want = connection->capable & (FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_PARALLEL_DIROPS);
    connection->max_write = MIB;

    /* A RELEASE is a background request, and a commit in one must not hold up the others. */
    connection->max_background = 1024;

    kernel->name_max = connection->proto_minor >= MINOR_LONG_NAMES ? PATH_MAX - 1 : 1024;
    kernel->has_epochs = !as_old && connection->proto_minor >= MINOR_EPOCHS;
    kernel->can_prune = !as_old && connection->proto_minor >= MINOR_PRUNE;
}

static bool send_notice(struct kernel *kernel, void *message, int code, size_t size)
{
    *(struct notice *)message = (struct notice){.size = (uint32_t)size, .code = code};
    return write(fuse_session_fd(kernel->session), message, size) >= 0;
}

void kernel_expire_names(struct kernel *kernel)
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
    /* Storing nothing at the end makes the file that long. A short read makes it shorter. */
    if (atomic_exchange(&node->size, size) < size)
        store(kernel, node, size, SPAN(""));
}

static bool prune(struct kernel *kernel, struct node *const *nodes, size_t count)
{
    struct prune_notice message = {.count = (uint32_t)count};

    for (size_t i = 0; i < count; i++)
        message.ids[i] = node_id(nodes[i]);
    return send_notice(kernel, &message, NOTICE_PRUNE,
                       offsetof(struct prune_notice, ids) + count * sizeof(*message.ids));
}

static void drop_name(struct kernel *kernel, const struct node *node)
{
    fuse_lowlevel_notify_inval_entry(kernel->session, node_id(node->parent), node->name,
                                     strlen(node->name));
}

void kernel_evict(struct kernel *kernel, struct node *const *nodes, size_t count, bool urgent)
{
    if (count == 0 || (kernel->can_prune && prune(kernel, nodes, count)))
        return;

    /*
     * Dropping one name takes its folder's lock, for which a crowd of readers competes. Dropping
     * the folder is sure to keep up, but a process that works inside it loses its getcwd.
     */
    if (urgent && nodes[0]->parent->parent)
        drop_name(kernel, nodes[0]->parent);
    for (size_t i = 0; i < count; i++)
        drop_name(kernel, nodes[i]);
}
