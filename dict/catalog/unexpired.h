/*
 * A stored dictionary less its expired rows, for this host alone. Runs of deletions lie on top of
 * the store's, and the version keeps the store's number.
 */
#pragma once

#include "dict/catalog/expiry.h"

/* It starts zeroed, and holds references. */
struct unexpired {
    struct manifest *stored, *shown; /* the same while no row has expired */
    struct sweep_progress dead_in_stored, dead_in_shown;
    uint64_t due; /* the Unix time from which there may be more to remove */
};

/* Where the deletions are built. Their images may not pass `memory`. */
struct unexpired_maker {
    struct engine *engine;
    struct budget memory;
    struct build_context build;
    _Atomic bool is_stopping;
};

void unexpired_free(struct unexpired *unexpired);

/* Starts again from the store's manifest, unless that is the one it has. */
void unexpired_follow(struct unexpired *unexpired, const struct manifest *stored);

/* Removes what has expired by `now`. A failure is reported, and leaves some of the rows. */
void unexpired_advance(struct unexpired *unexpired, struct unexpired_maker *maker, uint64_t now);
