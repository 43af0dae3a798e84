/* The threads that are inside a close of any file of the mount, and wait for its outcome. */
#pragma once

#include <sys/types.h>

#include "fs/base/link.h"

struct closers {
    pthread_mutex_t lock;
    struct link list;
};

struct closer {
    struct link link;
    struct closers *closers;
    pid_t thread;
};

void closers_init(struct closers *closers);
bool closers_have(struct closers *closers, pid_t thread);

void closer_enter(struct closer *closer, struct closers *closers, pid_t thread);
void closer_leave(struct closer *closer);
