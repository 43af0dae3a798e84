/* Pauses between tries: they double, and are random so that hosts fall out of step. */
#pragma once

#include "dict/base/deadline.h"
#include "dict/base/seed.h"

/* What to wait after `failures` tries, of at most `longest` nanoseconds. */
static inline uint64_t backoff(unsigned failures, uint64_t longest)
{
    uint64_t most = MIN(5 * MILLISECOND << MIN(failures, 20), longest);

    return most / 2 + seed_new() % (most / 2 + 1);
}

static inline void backoff_wait(unsigned failures, uint64_t longest)
{
    uint64_t pause = backoff(failures, longest);

    nanosleep(&(struct timespec){(time_t)(pause / SECOND), (long)(pause % SECOND)}, NULL);
}
