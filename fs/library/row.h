/* The inside of a `dictfs_row`. */
#pragma once

#include "fs/library/source.h"

#define NO_COLUMN (-1)

struct dictfs_row {
    struct view *view; /* NULL if the latest lookup could not get one */

    /* The current row, and what has been read from it. */
    struct hit hit;
    struct arena scratch;
    int column; /* that of `cell`, which is often asked for twice; or NO_COLUMN */
    struct cell cell;
    struct buffer text;

    /* The results that dictfs_next has still to go through. */
    struct buffer hits;
    size_t next;
    int (*refill)(struct dictfs_row *row, struct error *error); /* or NULL; returns 0 at the end */

    struct buffer keys; /* room for the parts of a key, or a scan's keys */
    struct buffer probes;
    struct version_cursor cursor;
};
