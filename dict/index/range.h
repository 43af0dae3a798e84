/*
 * A dictionary with ranges keeps its rows like any other, keyed by (key, start, end), but always in
 * one run without deleted rows. The range index flattens them into pieces that do not overlap.
 */
#pragma once

#include "dict/run/run.h"
#include "dict/schema/key.h"

struct range_index;

/* Takes its own references, and reads little: the image is verified on first use. */
int range_index_open(struct image *image, struct run *run, struct range_index **result,
                     struct error *error);
void range_index_free(struct range_index *index);

/* Finds for each probe the range that starts last, then ends first, of those that hold it. */
int range_index_find(struct range_index *index, const struct probe *probes, size_t count,
                     struct hit *hits, struct error *error);
