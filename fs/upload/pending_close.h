/* The threads that are inside a close of any file of the mount, and wait for its outcome. */
#pragma once

#include <sys/types.h>

#include "dict/base/link.h"

struct pending_closes {
    pthread_mutex_t lock;
    struct link list;
};

struct pending_close {
    struct link link;
    struct pending_closes *closes;
    pid_t thread;
};

void pending_closes_init(struct pending_closes *closes);
bool pending_closes_have(struct pending_closes *closes, pid_t thread);

void pending_close_enter(struct pending_close *pending, struct pending_closes *closes,
                         pid_t thread);
void pending_close_leave(struct pending_close *pending);
