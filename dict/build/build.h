/* Building a batch into a run. */
#pragma once

#include "dict/build/resolve.h"

enum build_mode {
    BUILD_CHANGES,    /* the run has the rows that differ from those below */
    BUILD_OVERRIDES,  /* it has every added key's row, so that it can hide a wrong run between */
    BUILD_UNRESOLVED, /* it has the batch's own rows, only folded: merge states stay unfinished */
    BUILD_TRIAL,      /* like BUILD_CHANGES, but only to see whether that fails: it gives no run */
};

struct build {
    struct batch *batch; /* flushed; it can be built any number of times */
    const struct schema *schema;
    const struct version *below; /* to resolve against, or NULL */
    enum build_mode mode;
    bool overdraw; /* see image_new */
    struct cancel cancel;
};

struct built {
    struct run *run; /* a reference, or NULL if it would have no rows */
    struct tally tally;
    uint64_t spilled_bytes;
};

int build_run(const struct build *build, struct built *built, struct error *error);
