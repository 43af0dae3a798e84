#include "dict/base/parallel.h"

#include <stdatomic.h>

struct loop {
    struct task task;
    parallel_turn *turn;
    void *context;
    size_t count;
    _Atomic size_t taken;
    _Atomic int failure;
    struct error *error; /* written by whoever sets `failure` */
};

static void take_turns(struct task *task)
{
    struct loop *loop = CONTAINER_OF(task, struct loop, task);
    struct error error;

    for (size_t index; !loop->failure && (index = loop->taken++) < loop->count;) {
        int none = 0, r = loop->turn(loop->context, index, &error);

        if (r < 0 && atomic_compare_exchange_strong(&loop->failure, &none, r))
            *loop->error = error;
    }
}

int parallel_for(struct pool *pool, size_t count, parallel_turn *turn, void *context,
                 struct error *error)
{
    struct loop loop = {{.run = take_turns}, turn, context, count, .error = error};

    if (count > 1)
        pool_offer(pool, &loop.task, (unsigned)MIN(count, pool_threads(pool)) - 1);
    take_turns(&loop.task);
    if (count > 1)
        pool_withdraw(pool, &loop.task);
    return loop.failure;
}
