/* Lookups of points in the ranges of all of a version's runs. */
#pragma once

#include "dict/version/version.h"

/* version_lookup, for a version whose runs all have range indexes. */
int version_find_ranges(const struct version *version, const struct probe *probes, size_t count,
                        struct hit *hits, struct error *error);
