/* Compacting a version's newest runs into one, shard by shard. Of a key's rows the newest stays. */
#pragma once

#include "dict/build/context.h"
#include "dict/version/version.h"

struct compaction {
    const struct build_context *context;
    struct grant *grant; /* its share is used if it has one, and otherwise the least */
    const struct version *version;
    size_t run_count; /* how many of the newest; with all of them, deleted rows go too */
    bool overdraw;    /* see image_new */
    struct cancel cancel;
};

/* Gives a reference to the new run, or NULL if no row is left. */
int compact_runs(const struct compaction *compaction, struct run **run, struct error *error);
