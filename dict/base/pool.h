/*
 * The mount's worker threads. They only ever help: the thread that owns a job can do all of it
 * alone, so a busy pool slows a job but cannot block it. With threads=1 the pool is empty.
 */
#pragma once

#include "dict/base/util.h"

struct pool;

/* An offer of work, kept in its owner's memory. Set `run` and zero the rest. */
struct task {
    void (*run)(struct task *task);
    struct task *next;
    unsigned wanted;  /* workers that may still join */
    unsigned running; /* workers inside `run` */
};

int pool_new(unsigned threads, struct pool **result);
void pool_free(struct pool *pool);

/* The `threads` option: how many threads should work on one job, its owner included. */
unsigned pool_threads(const struct pool *pool);

/* Asks for up to `workers` more calls of task->run, as far as the pool's size allows. */
void pool_offer(struct pool *pool, struct task *task, unsigned workers);

/* Takes back what no worker has started, and waits for those that have. */
void pool_withdraw(struct pool *pool, struct task *task);

/* Starts a thread that leaves the process's signals, faults excepted, to the main thread. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
