#include "dict/base/ticker.h"

#include "dict/base/deadline.h"
#include "dict/base/pool.h"

/* Returns false when it is time to stop instead. */
static bool await_tick(struct ticker *ticker, uint64_t due)
{
    HOLD(&ticker->lock);

    while (ticker->is_running && clock_now() < due)
        deadline_wait(&ticker->stopped, &ticker->lock, due);
    return ticker->is_running;
}

static void *tick_on(void *argument)
{
    struct ticker *ticker = argument;

    for (uint64_t latest = clock_now(); await_tick(ticker, latest + ticker->interval);) {
        latest = clock_now();
        ticker->tick(ticker->context);
    }
    return NULL;
}

int ticker_start(struct ticker *ticker, uint64_t interval, void (*tick)(void *context),
                 void *context)
{
    *ticker = (struct ticker){tick, context, interval, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .is_running = true};
    deadline_init(&ticker->stopped);

    int r = thread_start(&ticker->thread, tick_on, ticker);

    if (r < 0)
        ticker->is_running = false;
    return r;
}

void ticker_stop(struct ticker *ticker)
{
    if (!ticker->is_running)
        return;
    pthread_mutex_lock(&ticker->lock);
    ticker->is_running = false;
    pthread_cond_signal(&ticker->stopped);
    pthread_mutex_unlock(&ticker->lock);
    pthread_join(ticker->thread, NULL);
}
