/* What must, or cheaply can, be done to a new version before it is published. */
#pragma once

#include "dict/build/compact.h"
#include "dict/build/indexing.h"

/* Supersedes `*version`. Its indexes may pass `size` if `indexing` says so, and its runs if
 * `shrinks`. */
int finish_version(const struct indexing *indexing, bool shrinks, struct version **version,
                   struct error *error);
