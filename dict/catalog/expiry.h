/*
 * Under `expires`, a row whose time has come is removed by an ordinary commit of deletions, so no
 * reader needs a clock. The rows are found in each run's sorted index of that column.
 */
#pragma once

#include "dict/base/buffer.h"
#include "dict/catalog/dictionary.h"

/* A time at which nothing expires. Times are Unix times, in nanoseconds. */
#define EXPIRY_NEVER UINT64_MAX

/*
 * How far each run's index has been worked through. Its first rows may be dead long before they are
 * compacted away, and are passed over only once.
 */
struct expiry_progress {
    pthread_mutex_t lock;
    uint64_t generation; /* counts the times that it was forgotten */
    size_t column;
    struct buffer positions;
};

/*
 * Removes some of the rows that have expired by `now`, few enough that other writers hardly wait.
 * Sets `next` to the time from which there may be more to do.
 */
int expiry_step(struct dictionary *dictionary, uint64_t now, uint64_t *next, struct error *error);

/* Call this after making older runs current again, since their dead rows then live. */
void expiry_forget(struct dictionary *dictionary);
