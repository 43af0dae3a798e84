/* Finding keys in runs. */
#pragma once

#include "dict/run/run.h"

/*
 * For each key, its row in the first of the runs that has one, even a row marked deleted. A key
 * that is CELL_NULL is in none.
 */
int search(struct run *const *runs, size_t run_count, const struct cell *keys, size_t count,
           struct hit *hits, struct error *error);
