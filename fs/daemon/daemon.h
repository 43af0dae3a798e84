/* The daemon: a mount, the tables that it points to, and the thread that cleans up after it. */
#pragma once

#include "fs/daemon/reclaimer.h"
#include "fs/fuse/mount.h"
#include "fs/tree/key_list.h"
#include "fs/upload/table.h"

struct daemon {
    struct mount mount;
    struct upload_table uploads;
    struct key_lists key_lists;
    struct reclaimer reclaimer;
};

static inline struct daemon *daemon_of(struct mount *mount)
{
    return CONTAINER_OF(mount, struct daemon, mount);
}

/* Mounts and serves, on other threads. These raise SIGTERM when the kernel unmounts. */
int daemon_start(struct daemon *daemon, struct options *options, struct error *error);

/* Undoes as much as daemon_start did. Loads that are still open change nothing. */
void daemon_stop(struct daemon *daemon);
