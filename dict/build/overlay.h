/*
 * An overlay is a load built into runs that fit on top of one version, its base. When other commits
 * overtake it, it is fitted to the newer version at a cost that follows what they changed rather
 * than its own size. The outcome is exactly that of building it there in the first place.
 */
#pragma once

#include "dict/build/build.h"

#define OVERLAY_MOST_RUNS 16

/* It starts zeroed. */
struct overlay {
    bool is_built;
    struct version *base; /* NULL for a replace, which fits anywhere */

    /* Its owner sets this while the base is not known to be published; the number may be reused. */
    bool base_is_tentative;

    size_t run_count;
    struct run *runs[OVERLAY_MOST_RUNS]; /* newest first */
    struct tally tally;
    uint64_t spilled_bytes;

    struct run *own_rows; /* the load's rows before they met any others, or NULL if not made yet */
    bool must_rebuild;    /* there was no room for those */
};

/* Leaves it as it started. */
void overlay_clear(struct overlay *overlay);

/* Whether it can go on `version` as it is. */
bool overlay_fits(const struct overlay *overlay, const struct version *version);

/* Roughly how many rows overlay_fit would have to read. */
uint64_t overlay_fit_rows(const struct overlay *overlay, const struct batch *batch,
                          const struct version *version);

/* Builds it, or catches up. Sets `below` and `mode` itself. A failure clears the overlay. */
int overlay_fit(struct overlay *overlay, struct build build, struct version *version,
                struct error *error);

/* The version that follows one that the overlay fits. */
int overlay_apply(const struct overlay *overlay, const struct version *version,
                  const struct schema *schema, struct version **result, struct error *error);
