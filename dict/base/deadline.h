/* Waiting on a condition until a moment of clock_now(). */
#pragma once

#include "dict/base/util.h"

#define MILLISECOND (SECOND / 1000)

static inline void deadline_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* Returns false once the deadline has passed. The condition comes from deadline_init. */
static inline bool deadline_wait(pthread_cond_t *condition, pthread_mutex_t *lock,
                                 uint64_t deadline)
{
    struct timespec when = {(time_t)(deadline / SECOND), (long)(deadline % SECOND)};

    return pthread_cond_timedwait(condition, lock, &when) == 0;
}
