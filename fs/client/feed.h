/* Delimited rows from a descriptor, a batch at a time. Memory grows only with the longest row. */
#pragma once

#include "loader/text/delimited.h"

/* Set `fd` and `dialect`, and zero the rest. The dialect may change until rows are taken. */
struct feed {
    int fd;
    struct dialect dialect;
    struct span rows; /* whole, and not yet taken */
    uint64_t lines;   /* before the batch */

    struct buffer bytes;
    struct arena scratch;
    bool ended;
};

void feed_free(struct feed *feed);

/*
 * Drops the rows that were taken, waits for a whole one, and adds what more has already arrived.
 * Leaves `rows` empty at the end of the input.
 */
int feed_fill(struct feed *feed, struct error *error);

/* Takes the next of `rows`. Its text lasts until the next fill, its cells until the next take. */
int feed_take(struct feed *feed, struct delimited_row *row, struct error *error);

/* Puts the number of the line that starts at `at` in front of the message. Returns `code`. */
int feed_blame(const struct feed *feed, const char *at, int code, struct error *error);
