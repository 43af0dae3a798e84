/* The state that all requests share. Each member has its own lock. */
#pragma once

#include "dict/catalog/catalog.h"
#include "fs/base/log.h"
#include "fs/base/options.h"
#include "fs/base/quota.h"
#include "fs/fuse/beacon.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/handover.h"
#include "fs/fuse/hint.h"
#include "fs/fuse/kernel.h"
#include "fs/fuse/mounted.h"
#include "fs/fuse/node.h"
#include "fs/fuse/workers.h"

struct mount {
    const struct options *options;
    struct catalog *catalog;
    struct engine *engine;
    uid_t owner;
    gid_t group;
    time_t started;
    bool sees_processes; /* whether /proc can tell of the pids in requests */

    pthread_mutex_t lock; /* of root_access */
    struct access root_access;

    struct kernel kernel;
    struct workers workers;
    struct nodes nodes;
    struct misses misses;
    struct handles handles;
    struct mounted_table mounted_table;
    struct logs logs;
    struct hints hints;
    struct quotas quotas;
    struct beacon beacon;
    struct handovers handovers;

    /* Opaque in this folder. They belong to fs/upload and fs/tree. */
    struct upload_table *uploads;
    struct key_lists *key_lists;
};
