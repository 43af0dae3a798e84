/*
 * When to join runs. Each function returns how many of a version's newest runs to join, or 0.
 *
 * A run is joined once the runs above it have grown to some multiple of its size. So sizes grow
 * geometrically down the list, and a row is rewritten a logarithmic number of times.
 */
#pragma once

#include "dict/version.h"

/* For a commit to do before it publishes: tiny runs, or more if the compactor has fallen behind. */
size_t plan_at_commit(const struct version *version);

/* For the compactor while commits keep coming: rewrites little. */
size_t plan_while_busy(const struct version *version);

/* For the compactor once they stop: leaves few runs. With `cramped`, gives back all dead space. */
size_t plan_at_rest(const struct version *version, bool cramped);
