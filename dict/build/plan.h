/*
 * When to compact runs. Each function returns how many of a version's newest runs to compact, or 0.
 *
 * A run is compacted once the runs above it have grown to some multiple of its size. So sizes grow
 * geometrically down the list, and a row is rewritten a logarithmic number of times.
 */
#pragma once

#include "dict/base/budget.h"
#include "dict/version/version.h"

/* For a commit to do before it publishes: tiny runs, or more if the compactor has fallen behind. */
size_t plan_at_commit(const struct version *version);

/* Whether compacting all runs would give back enough to be worth passing `size` for a while. */
bool plan_reclaims(const struct version *version);

/* Of the `count` newest. While commits keep coming it rewrites little; `at_rest` it leaves few. */
size_t plan_among(const struct version *version, size_t count, bool at_rest);

/*
 * The same for the compactor. Only a compaction that reclaims may take more than half of what is
 * left of `size`, and none reclaims unless it `frees` the runs that it reads.
 */
size_t plan_in_background(const struct version *version, bool at_rest, bool frees,
                          const struct budget *size);
