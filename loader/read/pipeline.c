#include "loader/read/pipeline.h"

#include <assert.h>
#include <errno.h>

struct pipeline {
    struct task task;
    struct pool *pool;
    const struct pipeline_stages *stages;
    void *context;
    size_t depth;

    pthread_mutex_t lock;
    pthread_cond_t progress;
    uint64_t delivered, started, submitted; /* chunk numbers, in rising order */
    bool worked[PIPELINE_MOST_DEPTH];
    bool delivering;
    int failure;
    struct error error;
};

static void deliver_next(struct pipeline *pipeline)
{
    size_t index = pipeline->delivered % pipeline->depth;

    pipeline->delivering = true;
    pthread_mutex_unlock(&pipeline->lock);
    int r = pipeline->stages->deliver(pipeline->context, index, &pipeline->error);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->delivering = false;
    pipeline->worked[index] = false;
    pipeline->delivered++;
    if (r < 0)
        pipeline->failure = r;
    pthread_cond_signal(&pipeline->progress);
}

static void work_next(struct pipeline *pipeline)
{
    size_t index = pipeline->started++ % pipeline->depth;

    pthread_mutex_unlock(&pipeline->lock);
    pipeline->stages->work(pipeline->context, index);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->worked[index] = true;
}

/* Does one piece of work, dropping the lock meanwhile. False if there is none to do. */
static bool step(struct pipeline *pipeline)
{
    if (pipeline->failure)
        return false;
    if (!pipeline->delivering && pipeline->worked[pipeline->delivered % pipeline->depth])
        deliver_next(pipeline);
    else if (pipeline->started < pipeline->submitted)
        work_next(pipeline);
    else
        return false;
    return true;
}

static void help(struct task *task)
{
    struct pipeline *pipeline = CONTAINER_OF(task, struct pipeline, task);
    HOLD(&pipeline->lock);

    while (step(pipeline))
        continue;
}

/* Works or waits until no more than `most` chunks are under way. */
static int reduce_to(struct pipeline *pipeline, size_t most, struct error *error)
{
    HOLD(&pipeline->lock);

    while (!pipeline->failure && pipeline->submitted - pipeline->delivered > most)
        if (!step(pipeline))
            pthread_cond_wait(&pipeline->progress, &pipeline->lock);
    if (pipeline->failure)
        *error = pipeline->error;
    return pipeline->failure;
}

int pipeline_new(struct pool *pool, size_t depth, const struct pipeline_stages *stages,
                 void *context, struct pipeline **result)
{
    struct pipeline *pipeline = malloc(sizeof(*pipeline));

    assert(depth > 0 && depth <= PIPELINE_MOST_DEPTH);
    if (!pipeline)
        return -ENOMEM;
    *pipeline = (struct pipeline){
        .task.run = help,
        .pool = pool,
        .stages = stages,
        .context = context,
        .depth = depth,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .progress = PTHREAD_COND_INITIALIZER,
    };
    *result = pipeline;
    return 0;
}

void pipeline_free(struct pipeline *pipeline)
{
    if (!pipeline)
        return;
    pthread_mutex_lock(&pipeline->lock);
    pipeline->failure = -ECANCELED;
    pthread_mutex_unlock(&pipeline->lock);
    pool_withdraw(pipeline->pool, &pipeline->task);
    free(pipeline);
}

int pipeline_vacancy(struct pipeline *pipeline, struct error *error)
{
    int r = reduce_to(pipeline, pipeline->depth - 1, error);

    return r < 0 ? r : (int)(pipeline->submitted % pipeline->depth);
}

void pipeline_submit(struct pipeline *pipeline, bool share)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->submitted++;
    pthread_mutex_unlock(&pipeline->lock);
    if (share)
        pool_offer(pipeline->pool, &pipeline->task, 1);
}

int pipeline_drain(struct pipeline *pipeline, struct error *error)
{
    return reduce_to(pipeline, 0, error);
}
