/* The session with the kernel, and the notices that control its caches. */
#pragma once

#include <fuse_lowlevel.h>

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

/* Chooses the features for the reply to INIT. With `as_old`, uses no recent cache control. */
void kernel_negotiate(struct kernel *kernel, struct fuse_conn_info *connection, bool as_old);

/* The next four take no lock of a folder, so a request may call them before it replies. */

/* Makes every cached name of the mount stale at once, if the kernel has epochs. */
void kernel_expire_names(struct kernel *kernel);
void kernel_expire_attributes(struct kernel *kernel, const struct node *node);

/* Puts a frozen node's content in the page cache, which saves a READ and a GETATTR. */
void kernel_store(struct kernel *kernel, const struct node *node);

/* Sets a node's size. sendfile stops at the size that the kernel knows, and never asks again. */
void kernel_resize(struct kernel *kernel, struct node *node, uint64_t size);

#define KERNEL_EVICT_MOST 256

/* Asks the kernel to forget nodes that it is not using. May wait for requests to be answered. */
void kernel_evict(struct kernel *kernel, struct node *const *nodes, size_t count, bool urgent);
