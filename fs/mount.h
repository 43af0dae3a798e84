/* Everything that the daemon holds. Each part has its own lock. */
#pragma once

#include "dict/catalog/catalog.h"
#include "fs/annex.h"
#include "fs/handle.h"
#include "fs/intent.h"
#include "fs/janitor.h"
#include "fs/kernel.h"
#include "fs/key_list.h"
#include "fs/log.h"
#include "fs/node.h"
#include "fs/options.h"
#include "fs/quota.h"
#include "fs/tray.h"
#include "fs/workers.h"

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
    struct janitor janitor;
    struct nodes nodes;
    struct handles handles;
    struct annexes annexes;
    struct logs logs;
    struct intents intents;
    struct quotas quotas;
    struct tray tray;
    struct key_lists key_lists;
};

/* Mounts and serves, on other threads. These raise SIGTERM when the kernel unmounts. */
int mount_start(struct mount *mount, struct options *options, struct error *error);

/* Undoes as much as mount_start did. Loads that are still open change nothing. */
void mount_stop(struct mount *mount);
