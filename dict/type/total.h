/*
 * A total is the sum of some values, with no rounding at all, and their count. So it is the same in
 * whatever order they are added. How the sum is kept depends on the arithmetic of their type.
 */
#pragma once

#include "dict/type/type.h"

/* Bits from 2^-1138 up: a limb below the least double, and room for 2^64 of the greatest. */
#define FLOAT_LIMBS 35

/* The most bytes that total_write takes. */
#define TOTAL_ROOM (32 + 8 * FLOAT_LIMBS)

struct total {
    uint64_t count;
    union {
        struct exact exact;
        uint64_t limbs[FLOAT_LIMBS]; /* two's complement, the lowest first */
    };
};

/* None of these touches the count. */
struct arithmetic {
    void (*set)(const struct column *column, struct cell value, struct total *total);
    bool (*add)(struct total *total, const struct total *more); /* false on overflow */
    char *(*write)(const struct total *total, char *out);
    bool (*read)(struct span bytes, struct total *total); /* false unless they are a sum */

    /* Writes sum / divisor in at most TYPE_ROOM bytes. NULL if that is beyond the type. */
    char *(*format)(const struct column *column, const struct total *total, uint64_t divisor,
                    char *out);
};

extern const struct arithmetic exact_arithmetic, float_arithmetic;

/* The total of a value or a CELL_STATE. False if the state is not one that total_write wrote. */
bool total_read(const struct column *column, struct cell cell, struct total *total);
char *total_write(const struct column *column, const struct total *total, char *out);

/* False on overflow. */
bool total_add(const struct column *column, struct total *total, const struct total *more);

/* Appends sum / divisor. */
void total_format(const struct column *column, const struct total *total, uint64_t divisor,
                  struct buffer *out);
