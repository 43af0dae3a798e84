/* A row and those above it, under `parent`. */
#pragma once

#include "dict/version/version.h"

/*
 * Appends the lines of a row, its parent, and so on, as rows.tsv has them. The last is a row whose
 * parent is null, absent or itself. Fails with -ELOOP if there is no such row.
 */
int render_ancestors(const struct version *version, struct hit hit, struct buffer *out,
                     struct error *error);
