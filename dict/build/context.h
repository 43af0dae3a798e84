/* What building a run needs of the mount. */
#pragma once

#include <errno.h>

#include "dict/base/budget.h"
#include "dict/base/pool.h"
#include "dict/image/image.h"

struct build_context {
    struct pool *pool;
    struct image_factory *images;
    const char *spill; /* a folder */
    size_t work_mem;
    double max_load_factor;
    unsigned fan_out_bits; /* a load is cut into 2^this partitions; 0 for the default */
};

/* How long work learns that it is no longer wanted. A zeroed one never says so. */
struct cancel {
    bool (*requested)(void *context); /* asked often, and on any thread */
    void *context;
};

/* Fails with -ECANCELED if the work should stop. */
static inline int cancel_check(struct cancel cancel, struct error *error)
{
    if (cancel.requested && cancel.requested(cancel.context))
        return error_set(error, -ECANCELED, "it was cancelled, so nothing was changed");
    return 0;
}
