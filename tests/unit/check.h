/* What every unit test includes: cmocka, two more assertions, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "dict/base/error.h"
#include "tests/random.h"

/* Starts from $DICTFS_SEED, or 1, and prints it so that a failure can be replayed. */
static inline struct random random_start(void)
{
    const char *text = getenv("DICTFS_SEED");
    unsigned long long seed = text ? strtoull(text, NULL, 0) : 1;

    print_message("DICTFS_SEED=%llu\n", seed);
    return (struct random){seed};
}

#define assert_done(call, error)                        \
    do {                                                \
        int code_ = (call);                             \
        if (code_ < 0)                                  \
            fail_msg("%d: %s", code_, (error).message); \
    } while (0)

/* Shows the two from a little before where they part. */
static inline void assert_same_text(struct span actual, struct span expected)
{
    size_t same = 0;

    if (span_equal(actual, expected))
        return;
    while (same < MIN(actual.size, expected.size) && actual.data[same] == expected.data[same])
        same++;
    same -= MIN(same, 20);
    fail_msg("at byte %zu: %s, but expected %s", same, excerpt(span_from(actual, same)).text,
             excerpt(span_from(expected, same)).text);
}
