/*
 * A stored dictionary less its expired rows, for this host alone. Runs of deletions lie on top of
 * the store's, and the version keeps the store's number.
 */
#pragma once

#include "dict/catalog/expiry.h"

/* What a host's dictionaries share. */
struct hiding {
    struct engine *engine;
    struct build_context build; /* its images are in memory */
    uint64_t bytes;             /* of the deletions that are in use; work_mem caps them */
    _Atomic bool is_stopping;
};

/* Set `hiding` and zero the rest. It holds references. */
struct unexpired {
    struct hiding *hiding;
    struct manifest *stored, *shown; /* the same while no row has expired */
    uint64_t bytes;
    struct sweep_progress dead_in_stored, dead_in_shown;
    uint64_t due; /* the Unix time from which there may be more to hide */
    bool was_paged;
};

void unexpired_free(struct unexpired *unexpired);

/* Starts again from the store's manifest, unless that is the one it has. */
void unexpired_follow(struct unexpired *unexpired, const struct manifest *stored);

/* Hides what has expired by `now`. What keeps it from that is reported. */
void unexpired_advance(struct unexpired *unexpired, uint64_t now);
