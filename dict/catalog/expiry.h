/*
 * Under `expires`, a row whose time has come is removed by an ordinary commit of deletions, so no
 * reader needs a clock.
 */
#pragma once

#include "dict/build/sweep.h"
#include "dict/catalog/dictionary.h"

/* How long to wait after a failure. */
#define EXPIRY_RETRY (5 * SECOND)

/* A dictionary's, between its sweeps. */
struct expiry_progress {
    pthread_mutex_t lock;
    uint64_t generation; /* counts the times that it was forgotten */
    struct sweep_progress swept;
};

/*
 * Removes some of the rows that have expired by `now`, few enough that other writers hardly wait.
 * Sets `next` to the time from which there may be more to do.
 */
int expiry_step(struct dictionary *dictionary, uint64_t now, uint64_t *next, struct error *error);

/* Call this after making older runs current again, since their dead rows then live. */
void expiry_forget(struct dictionary *dictionary);

/* Whether another host may have done that between two manifests. */
static inline bool expiry_suspects_restore(const struct manifest *old, const struct manifest *new)
{
    return old->count > 1 && old->versions[0]->loads != new->versions[0]->loads;
}

/* No request waits for a sweep, so its failure is reported. */
void expiry_report(const struct engine *engine, const char *name, int code, struct error *error);
