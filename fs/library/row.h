/* The inside of a `dictfs_row`. */
#pragma once

#include "dict/version/scan.h"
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
    struct scan *selection; /* of dictfs_select, in place of the cursor; it borrows from `view` */
};

static inline int row_missing(struct error *error)
{
    return error_set(error, -EINVAL, "there is no row to read: the key was missing");
}

ALWAYS_INLINE void row_leave(struct dictfs_row *row)
{
    row->hit.shard = NULL;
    row->column = NO_COLUMN;
    if (row->scratch.used > 0 || row->scratch.failed)
        arena_clear(&row->scratch);
}

ALWAYS_INLINE void row_drop_results(struct dictfs_row *row)
{
    buffer_clear(&row->hits);
    row->next = 0;
    row->refill = NULL;
    if (UNLIKELY(row->selection))
        scan_free(TAKE(row->selection));
}

/* Makes or empties the row, and gives it the current view. */
ALWAYS_INLINE int row_begin(struct dictfs *source, struct dictfs_row **place, struct error *error)
{
    struct dictfs_row *row = *place ?: (*place = calloc(1, sizeof(**place)));

    if (UNLIKELY(!row))
        return error_memory(error);
    row_leave(row);
    row_drop_results(row);
    return source_update(source, &row->view, error);
}
