/* Waiting on a condition until a moment of clock_now(). */
#pragma once

#include "dict/base/util.h"

#define MILLISECOND (SECOND / 1000)

/* The Unix time in nanoseconds. It may be set back. */
static inline uint64_t clock_unix(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static inline void deadline_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* False once the deadline has passed. Without deadline_init, that is a time of clock_unix(). */
static inline bool deadline_wait(pthread_cond_t *condition, pthread_mutex_t *lock,
                                 uint64_t deadline)
{
    struct timespec when = {(time_t)(deadline / SECOND), (long)(deadline % SECOND)};

    return pthread_cond_timedwait(condition, lock, &when) == 0;
}
