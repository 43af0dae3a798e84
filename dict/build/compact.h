/* Joining a version's newest runs into one, shard by shard. Of a key's rows the newest is kept. */
#pragma once

#include "dict/catalog/engine.h"
#include "dict/version/version.h"

struct join {
    struct engine *engine;
    struct grant *grant;
    const struct version *version;
    size_t run_count; /* how many of the newest; with all of them, deleted rows go too */
    bool overdraw;    /* see image_new */

    /* Asked between shards; false ends the join with -ECANCELED. May be NULL. */
    bool (*wanted)(void *context);
    void *context;
};

/* Gives a reference to the joined run, or NULL if no row is left. */
int join_runs(const struct join *join, struct run **run, struct error *error);
