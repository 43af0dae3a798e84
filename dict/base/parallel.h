/* A loop whose turns are shared among the pool's threads. */
#pragma once

#include "dict/base/error.h"
#include "dict/base/pool.h"

typedef int parallel_turn(void *context, size_t index, struct error *error);

/* Calls `turn` for each index below `count`. No turn starts after one has failed. */
int parallel_for(struct pool *pool, size_t count, parallel_turn *turn, void *context,
                 struct error *error);
