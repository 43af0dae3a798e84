/*
 * Splitters cut the sort keys of a column into buckets of about equal size. They are drawn from a
 * sample. Bucket 2i has the keys between splitters i - 1 and i, and bucket 2i + 1 those equal to
 * splitter i, so a value that fills half the column needs no sorting. Nulls have the last bucket.
 */
#pragma once

#include "dict/base/workspace.h"
#include "dict/build/indexing.h"
#include "dict/build/string_sort.h"

struct splitters {
    struct workspace sample;
    struct sorted_string *keys; /* distinct; a word is the eight bytes after `shared` */
    size_t count;
    struct span shared; /* what all of them start with */
};

/* `splitters` starts zeroed. */
int splitters_draw(struct splitters *splitters, const struct indexing *indexing,
                   const struct schema *schema, const struct column *column, struct run *run,
                   struct error *error);
void splitters_free(struct splitters *splitters);

static inline size_t splitters_null_bucket(const struct splitters *splitters)
{
    return 2 * splitters->count + 1;
}

size_t splitters_bucket(const struct splitters *splitters, struct span key);

/* How many bytes all keys in a bucket start with alike. */
size_t splitters_depth(const struct splitters *splitters, size_t bucket);
