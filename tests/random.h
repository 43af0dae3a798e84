/* Seeded random numbers for the tests. */
#pragma once

#include "dict/base/util.h"

struct random {
    uint64_t state;
};

static inline uint64_t random_next(struct random *random)
{
    return scramble(random->state += GOLDEN_RATIO);
}

static inline uint64_t random_below(struct random *random, uint64_t bound)
{
    return random_next(random) % bound;
}

/* A number below 2^bits, as likely to be short as long. */
static inline uint64_t random_magnitude(struct random *random, unsigned bits)
{
    return random_below(random, UINT64_C(1) << random_below(random, bits + 1));
}
