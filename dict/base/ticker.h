/* A thread that does one thing at regular intervals. */
#pragma once

#include "dict/base/util.h"

/* It starts zeroed. */
struct ticker {
    void (*tick)(void *context);
    void *context;
    uint64_t interval; /* from the start of one tick to the start of the next */

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    bool is_running;
};

/* The first tick comes after one interval. */
int ticker_start(struct ticker *ticker, uint64_t interval, void (*tick)(void *context),
                 void *context);

/* Waits for a tick that is under way. Does nothing unless the ticker runs. */
void ticker_stop(struct ticker *ticker);
