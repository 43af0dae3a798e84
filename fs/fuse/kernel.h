/* The session with the kernel, and the notices that control its caches. */
#pragma once

#include <fuse_lowlevel.h>

#include "fs/base/options.h"
#include "fs/fuse/node.h"

struct kernel {
    struct fuse_session *session;
    bool mounted;
    dev_t device;

    /* Known after the INIT request. */
    _Atomic bool has_epochs, can_prune;
    _Atomic size_t name_max;
};

/* When one of these two fails, libfuse has reported why. */
bool kernel_open(struct kernel *kernel, struct fuse_args *arguments,
                 const struct fuse_lowlevel_ops *operations, void *context);
bool kernel_mount(struct kernel *kernel, const char *mountpoint);
void kernel_close(struct kernel *kernel);

/* Chooses the features for the reply to INIT.  */
void kernel_negotiate(struct kernel *kernel, struct fuse_conn_info *connection,
                      const struct options *options);

/* The next five take no lock of a folder, so a request may call them before it replies. */

/* Makes every cached name of the mount stale, and so detaches what is mounted on its folders. */
void kernel_next_epoch(struct kernel *kernel);
void kernel_expire_attributes(struct kernel *kernel, const struct node *node);

/* Puts a frozen node's content in the page cache, which saves a READ and a GETATTR. */
void kernel_store(struct kernel *kernel, const struct node *node);

/* Sets a node's size. sendfile stops at the size that the kernel knows, and never asks again. */
void kernel_resize(struct kernel *kernel, struct node *node, uint64_t size);

#define KERNEL_EVICT_MOST 256

/* Has the kernel forget those of the nodes that it is not using. False if it cannot. */
bool kernel_prune(struct kernel *kernel, struct node *const *nodes, size_t count);

/* The rest take the folder's lock, so they wait for the requests in it to be answered. */

void kernel_drop_name(struct kernel *kernel, const struct node *folder, const char *name);

/* Has the kernel look a name up again. A folder that it then finds as before is not disturbed. */
void kernel_expire_name(struct kernel *kernel, const struct node *folder, const char *name);

/* kernel_prune, on any kernel. */
void kernel_evict(struct kernel *kernel, struct node *const *nodes, size_t count, bool urgent);
