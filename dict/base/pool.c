#include "dict/base/pool.h"

#include <errno.h>
#include <signal.h>

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t offered;
    pthread_cond_t finished;
    struct task *tasks; /* exactly those with `wanted` above zero, oldest first */
    bool stopping;
    unsigned threads;
    unsigned worker_count;
    pthread_t workers[];
};

/* The link that points to `task`; for NULL, the end of the list. */
static struct task **link_to(struct pool *pool, const struct task *task)
{
    struct task **link = &pool->tasks;

    while (*link != task)
        link = &(*link)->next;
    return link;
}

static void *work(void *argument)
{
    struct pool *pool = argument;
    HOLD(&pool->lock);

    while (!pool->stopping) {
        struct task *task = pool->tasks;

        if (!task) {
            pthread_cond_wait(&pool->offered, &pool->lock);
            continue;
        }
        if (--task->wanted == 0)
            pool->tasks = TAKE(task->next);
        task->running++;
        pthread_mutex_unlock(&pool->lock);
        task->run(task);
        pthread_mutex_lock(&pool->lock);
        if (--task->running == 0)
            pthread_cond_broadcast(&pool->finished);
    }
    return NULL;
}

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t blocked, before;

    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int r = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return -r;
}

int pool_new(unsigned threads, struct pool **result)
{
    /* A load's owner is often away fetching the next write, so it does not count as a worker. */
    unsigned workers = threads > 1 ? threads : 0;
    struct pool *pool = malloc(sizeof(*pool) + workers * sizeof(pthread_t));

    if (!pool)
        return -ENOMEM;
    *pool = (struct pool){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .offered = PTHREAD_COND_INITIALIZER,
        .finished = PTHREAD_COND_INITIALIZER,
        .threads = MAX(threads, 1),
    };
    for (unsigned i = 0; i < workers; i++) {
        int r = thread_start(&pool->workers[i], work, pool);

        if (r < 0) {
            pool_free(pool);
            return r;
        }
        pool->worker_count++;
    }
    *result = pool;
    return 0;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->offered);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i], NULL);
    free(pool);
}

unsigned pool_threads(const struct pool *pool)
{
    return pool->threads;
}

void pool_offer(struct pool *pool, struct task *task, unsigned workers)
{
    HOLD(&pool->lock);

    workers = MIN(workers, pool->worker_count - task->wanted);
    if (workers > 0 && task->wanted == 0)
        *link_to(pool, NULL) = task;
    task->wanted += workers;
    while (workers-- > 0)
        pthread_cond_signal(&pool->offered);
}

void pool_withdraw(struct pool *pool, struct task *task)
{
    HOLD(&pool->lock);

    if (task->wanted > 0) {
        struct task **link = link_to(pool, task);

        *link = TAKE(task->next);
        task->wanted = 0;
    }
    while (task->running > 0)
        pthread_cond_wait(&pool->finished, &pool->lock);
}
