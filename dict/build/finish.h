/* What must, or cheaply can, be done to a new version before it is published. */
#pragma once

#include "dict/build/compact.h"
#include "dict/build/indexing.h"

/* Supersedes `*version`. Its indexes may pass `size` as `indexing` says, its runs if `shrinks`. */
int finish_version(const struct indexing *indexing, bool shrinks, struct version **version,
                   struct error *error);

/* The same, with so many of the newest runs compacted in place of those that a commit would. */
int finish_compacted(const struct indexing *indexing, size_t run_count, bool shrinks,
                     struct version **version, struct error *error);
