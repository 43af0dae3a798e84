/*
 * A digest is the sum, modulo 2^64, of the XXH3 hash of each row's line in rows.tsv, as that is
 * written under `escapes yes`. Users compare it between hosts and releases, so it must never
 * change.
 */
#pragma once

#include "loader/write/export_cache.h"

/* Takes a pass over the rows in runs that the cache has not seen. */
int digest_of(struct export_cache *cache, const struct version *version,
              const struct measuring *measuring, uint64_t *digest, struct error *error);
