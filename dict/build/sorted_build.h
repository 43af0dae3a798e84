/* Building the sorted index of a run. */
#pragma once

#include "dict/build/indexing.h"

/* Writes and seals the index of a column in a new image, on all cores. */
int sorted_index_build(const struct indexing *indexing, const struct schema *schema,
                       const struct column *column, struct run *run, struct image *image,
                       struct error *error);
