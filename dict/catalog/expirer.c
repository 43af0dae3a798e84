#include "dict/catalog/expirer.h"

#include "dict/base/deadline.h"
#include "dict/catalog/catalog_private.h"

/* Rows that expire in a stream go in a few commits a second, not one each. */
#define PAUSE (200 * MILLISECOND)

void expirer_init(struct expirer *expirer)
{
    *expirer =
        (struct expirer){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .due = EXPIRY_NEVER};
}

static void schedule(struct expirer *expirer, uint64_t due)
{
    HOLD(&expirer->lock);

    if (due < expirer->due) {
        expirer->due = due;
        pthread_cond_signal(&expirer->changed);
    }
}

/* Returns when there is more to do. */
static uint64_t step(struct dictionary *dictionary, uint64_t now)
{
    struct error error;
    uint64_t next;
    int r = expiry_step(dictionary, now, &next, &error);

    if (r == 0)
        return next;
    expiry_report(dictionary_engine(dictionary), dictionary_facts(dictionary).name, r, &error);
    return now + EXPIRY_RETRY;
}

void expirer_notice(struct dictionary *dictionary)
{
    uint64_t now = clock_unix(), next;

    do
        next = step(dictionary, now);
    while (next <= now);
    if (next != EXPIRY_NEVER)
        schedule(&dictionary->catalog->expirer, MAX(next, now + PAUSE));
}

void expirer_wake(struct catalog *catalog)
{
    schedule(&catalog->expirer, clock_unix() + PAUSE);
}

/* Each dictionary gets one step, so that a large one does not hold up the others. */
static uint64_t step_all(struct catalog *catalog, uint64_t now)
{
    CLEANUP(dictionary_list_free) struct dictionary_list list = {0};
    uint64_t due = catalog_list(catalog, &list) < 0 ? now + PAUSE : EXPIRY_NEVER;

    for (size_t i = 0; i < list.count; i++) {
        struct dictionary *dictionary = list.states[i].dictionary;
        uint64_t next = dictionary->slow_edit ? now + PAUSE : step(dictionary, now);

        due = MIN(due, next);
    }
    return due;
}

static void sweep_catalog(struct catalog *catalog)
{
    uint64_t now, due;

    /* Rows may keep expiring, so only a round that ran out of steps is followed at once. */
    do {
        now = clock_unix();
        due = step_all(catalog, now);
    } while (due <= now && !catalog->expirer.stopping);
    schedule(&catalog->expirer, MAX(due, now + PAUSE));
}

/* Returns false when it is time to stop instead. */
static bool await_due(struct expirer *expirer)
{
    HOLD(&expirer->lock);

    while (!expirer->stopping && expirer->due > clock_unix())
        deadline_wait(&expirer->changed, &expirer->lock, expirer->due);
    expirer->due = EXPIRY_NEVER;
    return !expirer->stopping;
}

static void *expire_in_time(void *argument)
{
    struct catalog *catalog = argument;

    while (await_due(&catalog->expirer))
        sweep_catalog(catalog);
    return NULL;
}

int expirer_start(struct catalog *catalog)
{
    if (catalog->engine.store->is_read_only) /* see expiring_store.h */
        return 0;
    sweep_catalog(catalog);

    int r = thread_start(&catalog->expirer.thread, expire_in_time, catalog);

    catalog->expirer.started = r == 0;
    return r;
}

void expirer_stop(struct catalog *catalog)
{
    struct expirer *expirer = &catalog->expirer;

    if (!expirer->started)
        return;
    pthread_mutex_lock(&expirer->lock);
    expirer->stopping = true;
    pthread_cond_signal(&expirer->changed);
    pthread_mutex_unlock(&expirer->lock);
    pthread_join(expirer->thread, NULL);
    expirer->started = false;
}
