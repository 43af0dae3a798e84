/* A row and those above it, under `parent`. */
#pragma once

#include "dict/version/version.h"

/*
 * Appends to `hits` the struct hit of a row, its parent, and so on. The last is a row whose parent
 * is null, absent or itself. Fails with -ELOOP if there is no such row.
 */
int version_ancestors(const struct version *version, struct hit hit, struct buffer *hits,
                      struct error *error);
