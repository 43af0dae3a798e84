/* What must, or cheaply can, be done to a new version before it is published. */
#pragma once

#include "dict/build/compact.h"

/* Whether finishing a version of this schema reads all its rows, however few have changed. */
bool finish_reads_all(const struct schema *schema);

/* Supersedes `*version`. It works within `how`, but for its `version` and `run_count`. */
int finish_version(struct compaction how, struct version **version, struct error *error);
