/* Taking out of a version the rows whose time has come. Each run's sorted index finds them. */
#pragma once

#include "dict/base/buffer.h"
#include "dict/build/context.h"
#include "dict/version/version.h"

/* A time at which nothing expires. Times are Unix times, in nanoseconds. */
#define EXPIRY_NEVER UINT64_MAX

/*
 * How far each run's index has been worked through. Its first rows may be dead long before they are
 * compacted away, and are passed over only once. It holds for later versions too, unless older runs
 * are restored. It starts zeroed.
 */
struct sweep_progress {
    size_t column;
    struct buffer positions;
};

static inline void sweep_progress_free(struct sweep_progress *progress)
{
    buffer_free(&progress->positions);
}

/* Without the memory, the copy starts from the beginning. */
void sweep_progress_copy(const struct sweep_progress *progress, struct sweep_progress *copy);

struct sweep {
    const struct build_context *context;
    struct grant *grant;
    bool overdraw; /* see image_new */
    uint64_t now;
    struct sweep_progress progress;
    struct arena scratch;
};

void sweep_free(struct sweep *sweep);

/* The rest is for a version whose schema has `expires`. */

/* The earliest time of any row that is not known to be dead. */
int sweep_next_time(struct sweep *sweep, const struct version *version, uint64_t *time,
                    struct error *error);

/* Moves on past expired rows only as far as they are dead already. */
int sweep_pass_dead(struct sweep *sweep, const struct version *version, struct error *error);

/*
 * Gives the next version, which lacks some of the expired rows, or NULL if it has met no live one.
 * That takes some tens of milliseconds. The progress then holds only for what it gives.
 */
int sweep_step(struct sweep *sweep, struct version *version, struct version **result,
               struct error *error);
