/* What every unit test includes: cmocka, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "tests/random.h"

/* Starts from $DICTFS_SEED, or 1, and prints it so that a failure can be replayed. */
static inline struct random random_start(void)
{
    const char *text = getenv("DICTFS_SEED");
    unsigned long long seed = text ? strtoull(text, NULL, 0) : 1;

    print_message("DICTFS_SEED=%llu\n", seed);
    return (struct random){seed};
}
