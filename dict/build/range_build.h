/* Building the index of a run's ranges. */
#pragma once

#include "dict/build/context.h"
#include "dict/index/range.h"

/* Writes and seals the index of a run into a new `image`, within `grant`. */
int range_index_build(const struct build_context *context, struct grant *grant,
                      const struct schema *schema, struct run *run, struct image *image,
                      struct error *error);
