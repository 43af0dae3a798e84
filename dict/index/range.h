/*
 * A dictionary with ranges keeps its rows like any other, keyed by (key, start, end). Each run has
 * an index, which flattens its ranges, deleted ones too, into pieces that do not overlap.
 */
#pragma once

#include "dict/run/run.h"
#include "dict/schema/key.h"

/* An open bound lies beyond the least or greatest value, though it has the same point. */
struct bounds {
    struct extent extent;
    bool open_start, open_end;
};

/* False if the key is not one of the schema. */
bool bounds_of_key(const struct schema *schema, struct cell key, struct bounds *bounds);

/* Of two ranges that hold a point, the one that starts last wins, then the one that ends first. */
ALWAYS_INLINE bool bounds_win(const struct bounds *a, const struct bounds *b)
{
    if (a->extent.first != b->extent.first)
        return a->extent.first > b->extent.first;
    if (a->open_start != b->open_start)
        return b->open_start;
    if (a->extent.last != b->extent.last)
        return a->extent.last < b->extent.last;
    return b->open_end && !a->open_end;
}

struct range_index;

/* Takes its own references, and reads little: the image is verified on first use. */
int range_index_open(struct image *image, struct run *run, struct range_index **result,
                     struct error *error);
void range_index_free(struct range_index *index);

/* Format 1's has no links, so it serves only a run that has no newer one above it. */
bool range_index_has_links(const struct image *image);

/* Finds for each probe the winner among the run's ranges. */
int range_index_find(struct range_index *index, const struct probe *probes, size_t count,
                     struct hit *hits, struct error *error);

/* Visits all the ranges of a run that hold a probe, from the winner down. */
struct range_cursor {
    struct range_index *index;
    const struct schema *schema;
    const struct probe *probe;
    uint64_t target;
    struct hit hit; /* a miss at the end */
    struct bounds bounds;
};

/* Set the first three members before this. */
int range_cursor_start(struct range_cursor *cursor, struct error *error);
int range_cursor_advance(struct range_cursor *cursor, struct error *error);

/* The bounds of a row that the index has found. */
int range_index_bounds(const struct range_index *index, const struct schema *schema,
                       const struct hit *hit, struct bounds *bounds, struct error *error);
