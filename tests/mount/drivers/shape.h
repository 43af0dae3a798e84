/*
 * A shape is a schema, with the naive way to spell its rows. A key is a number below KEYS and an
 * input is any number; the shape turns them into cells.
 */
#pragma once

#include "tests/mount/drivers/driver.h"

#define KEY_BITS 16
#define KEYS ((size_t)1 << KEY_BITS)

/* All that any shape needs to know of the inputs that a key has had. */
struct row {
    uint64_t count; /* 0 if there is no such key */
    uint64_t first, last, sum, least, most;
};

/* Cells are separated by tabs, and each value comes with a tab in front. */
struct shape {
    const char *schema;
    void (*put_key)(struct buffer *out, size_t key);
    void (*put_input)(struct buffer *out, uint64_t input);
    void (*put_values)(struct buffer *out, const struct row *row);
    const char *hit, *miss; /* what an answer has after the values, and in their place */
    bool writable;          /* an input has the form of a value, so keys/KEY takes it */
};

const struct shape *shape_pick(struct random *random);
