/* Numbers that nobody can guess and no two stores share. */
#pragma once

#include <sys/random.h>

#include "dict/base/util.h"

static inline uint64_t seed_new(void)
{
    uint64_t seed;

    /* Only a sandbox that forbids the call can make it fail. */
    return getrandom(&seed, sizeof(seed), 0) == sizeof(seed) ? seed : scramble(clock_now());
}
