/* What the tools share. They print `name value` lines, and end at the first failure. */
#pragma once

#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "tests/bench/tools/sample.h"

static inline uint64_t tool_number(const char *text)
{
    char *end;
    uint64_t number = strtoull(text, &end, 10);

    if (end == text || *end)
        errx(2, "'%s' is not a number", text);
    return number;
}

static inline void *tool_array(size_t count, size_t element_size)
{
    void *array = calloc(count, element_size);

    if (!array)
        err(1, "calloc");
    return array;
}

/* The keys of `count` lookups, made before the clock starts. */
static inline uint64_t *tool_lookups(size_t count, uint64_t rows, uint64_t hit_percent)
{
    uint64_t *keys = tool_array(count, sizeof(*keys));

    for (size_t i = 0; i < count; i++)
        keys[i] = sample_key(sample_lookup(i, rows, hit_percent));
    return keys;
}

/* In millions a second. */
static inline void tool_print_rate(const char *name, uint64_t count, uint64_t started)
{
    printf("%s %f\n", name, 1e3 * (double)count / (double)(clock_now() - started));
}

static inline void tool_print_size(uint64_t bytes, uint64_t rows)
{
    printf("bytes_per_row %f\n", (double)bytes / (double)rows);
}

/* In nanoseconds for each. */
static inline void tool_print_time(const char *name, uint64_t count, uint64_t started)
{
    printf("%s %f\n", name, (double)(clock_now() - started) / (double)count);
}

/* A number for a checksum, for which both ends of a value must be read. */
static inline uint64_t tool_weigh(struct span value)
{
    return value.size ? value.size + (uint8_t)value.data[0] + (uint8_t)value.data[value.size - 1]
                      : 0;
}
