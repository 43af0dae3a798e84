/* The thread that lets go of things: expired names, surplus nodes, and memory that was freed. */
#pragma once

#include "dict/base/util.h"

struct janitor {
    pthread_t thread;
    bool started;

    pthread_mutex_t lock;
    pthread_cond_t called;
    _Atomic bool wanted;
    bool stopping;
};

/* A janitor lies in a struct mount, and tidies that. */
void janitor_init(struct janitor *janitor);
int janitor_start(struct janitor *janitor);
void janitor_stop(struct janitor *janitor);

/* Asks for a round now, instead of within a second. */
void janitor_call(struct janitor *janitor);
