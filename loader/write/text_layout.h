/*
 * Where each shard's rows lie in a text export of one version. That gives the file's exact size,
 * and lets a reader start anywhere. It is immutable and counted by reference.
 */
#pragma once

#include "dict/base/pool.h"
#include "loader/write/render.h"

struct text_layout;

/* What measuring may use. */
struct measuring {
    struct budget *work;
    struct pool *pool; /* or NULL */

    /* Asked between shards, on any thread. True ends the work with -EINTR. May be NULL. */
    bool (*cancelled)(void *context);
    void *context;
};

/*
 * What each row's line counts for. With another `of_line` than its size, only the total has a use.
 */
struct line_measure {
    const struct notation *notation;
    uint64_t (*of_line)(struct span line); /* NULL for its size */
};

/*
 * Renders the rows to measure them, but for those in runs that `earlier` has measured. That is a
 * layout of another version in the same file, or NULL.
 */
int text_layout_new(const struct version *version, struct line_measure measure,
                    const struct text_layout *earlier, const struct measuring *measuring,
                    struct text_layout **result, struct error *error);

struct text_layout *text_layout_ref(struct text_layout *layout);
void text_layout_unref(struct text_layout *layout);
DEFINE_CLEANUP(struct text_layout *, text_layout_unref)

bool text_layout_fits(const struct text_layout *layout, const struct version *version);

/* The bytes of all rows. */
uint64_t text_layout_size(const struct text_layout *layout);

/* Puts the cursor at the last shard that starts at or before `offset`, and returns its start. */
uint64_t text_layout_seek(const struct text_layout *layout, uint64_t offset,
                          struct version_cursor *cursor);
