/*
 * Works on chunks side by side and delivers them in order.
 *
 * The owner keeps an array of `depth` slots. It fills the one that pipeline_slot names and submits
 * it; the pool, or the owner when it would otherwise wait, calls `work` and later `deliver` on it.
 * The first failure in order ends the pipeline, and every later call reports it.
 */
#pragma once

#include "dict/base/error.h"
#include "dict/base/pool.h"

#define PIPELINE_MOST_DEPTH 64

struct pipeline_stages {
    /* Runs on any thread. It leaves a failure in the slot, for `deliver` to report in its turn. */
    void (*work)(void *context, size_t slot);

    /* Runs on one thread at a time, in the order of submission. */
    int (*deliver)(void *context, size_t slot, struct error *error);
};

struct pipeline;

int pipeline_new(struct pool *pool, size_t depth, const struct pipeline_stages *stages,
                 void *context, struct pipeline **result);

/* Abandons what has not started, and waits for the rest. */
void pipeline_free(struct pipeline *pipeline);

/* Returns the number of the slot to fill next, once it is free, or a negative errno. */
int pipeline_slot(struct pipeline *pipeline, struct error *error);

/* Submits that slot. Without `share` no worker is woken: for a small chunk before a drain. */
void pipeline_submit(struct pipeline *pipeline, bool share);

/* Returns when all that was submitted has been delivered. */
int pipeline_drain(struct pipeline *pipeline, struct error *error);
