/*
 * Works on chunks side by side and delivers them in order.
 *
 * The owner keeps an array of `depth` chunks. It fills the one that pipeline_vacancy names and
 * submits it; the pool, or the owner when it would otherwise wait, calls `work` and later `deliver`
 * on it. The first failure in order ends the pipeline, and every later call reports it.
 */
#pragma once

#include "dict/base/error.h"
#include "dict/base/pool.h"

#define PIPELINE_MOST_DEPTH 64

struct pipeline_stages {
    /* Runs on any thread. It leaves a failure in the chunk, for `deliver` to report in its turn. */
    void (*work)(void *context, size_t index);

    /* Runs on one thread at a time, in the order of submission. */
    int (*deliver)(void *context, size_t index, struct error *error);
};

struct pipeline;

int pipeline_new(struct pool *pool, size_t depth, const struct pipeline_stages *stages,
                 void *context, struct pipeline **result);

/* Abandons what has not started, and waits for the rest. */
void pipeline_free(struct pipeline *pipeline);

/* Returns the index of the chunk to fill next, once it is free, or a negative errno. */
int pipeline_vacancy(struct pipeline *pipeline, struct error *error);

/* Submits that chunk. Without `share` no worker is woken: for a small chunk before a drain. */
void pipeline_submit(struct pipeline *pipeline, bool share);

/* Returns when all that was submitted has been delivered. */
int pipeline_drain(struct pipeline *pipeline, struct error *error);
