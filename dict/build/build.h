/* Building a batch into a run. */
#pragma once

#include "dict/build/resolve.h"

struct built {
    struct run *run; /* a reference, or NULL if the batch changes nothing */
    struct tally tally;
    uint64_t spilled_bytes;
};

/* Uses up a flushed batch. `below` is the version to resolve against, or NULL. */
int build(struct batch *batch, const struct schema *schema, const struct version *below,
          struct built *built, struct error *error);
