/*
 * changes.tsv: a line for each row in which two versions of a dictionary differ. It has `+`, `-` or
 * `~`, a tab, and the row as in rows.tsv: the new one, or for `-` the old.
 */
#pragma once

#include "loader/write/export_cache.h"

struct changes;

/* Takes its own references to the versions, and borrows the rest. */
int changes_new(struct version *before, struct version *after, struct export_cache *cache,
                struct grant *grant, struct changes **result, struct error *error);
void changes_free(struct changes *changes);

/* Appends lines until `out` has `enough` bytes or a little work is done. Returns 0 at the end. */
int changes_next(struct changes *changes, struct buffer *out, size_t enough, struct error *error);

/* version_check of both versions. */
int changes_check(const struct changes *changes, struct error *error);

void changes_rewind(struct changes *changes);

/*
 * Moves to a line that starts after `from` and no later than `to`, and returns its offset. If it
 * knows of none, it stays where it is and returns `from`.
 */
uint64_t changes_skip(struct changes *changes, uint64_t from, uint64_t to);

/* The exact size. Unless the cache knows it, that takes a pass over the runs that differ. */
int changes_measure(struct changes *changes, const struct measuring *measuring, uint64_t *size,
                    struct error *error);
