/* Which files in a store's folder are the store's own. No other is ever touched. */
#pragma once

#include "dict/store/folder.h"

/* Readies a folder that has no journal for a new store, or says why it cannot be one. */
int housekeeping_claim(struct folder *folder, struct error *error);

/* Removes what a crash left behind: all the store's own files that `manifests` do not name. */
int housekeeping_sweep(const struct folder *folder, struct manifest *const *manifests, size_t count,
                       struct error *error);
