#include "fs/daemon/reclaimer.h"

#include <malloc.h>
#include <unistd.h>

#include "dict/base/deadline.h"
#include "fs/daemon/daemon.h"

/* Left to itself, the kernel forgets nodes only when the whole machine is short of memory. */
static void shrink_nodes(struct mount *mount)
{
    struct nodes *nodes = &mount->nodes;
    size_t bytes = nodes->bytes;

    if (bytes <= nodes->cap)
        return;
    for (size_t excess = bytes - nodes->cap / 8 * 7; excess && nodes->bytes > nodes->cap / 2;) {
        struct node *oldest[KERNEL_EVICT_MOST];
        size_t count = nodes_oldest(nodes, oldest, ARRAY_SIZE(oldest), &excess);

        kernel_evict(&mount->kernel, oldest, count, nodes->bytes > nodes->cap / 2 * 3);
        for (size_t i = 0; i < count; i++)
            nodes_unref(nodes, oldest[i], 1);
    }
    usleep(2000); /* the kernel's FORGETs are on their way */
}

/* Changes whenever much memory may have been freed. */
static uint64_t activity(struct mount *mount)
{
    return mount->engine->size.used + mount->engine->work.used + mount->nodes.bytes / MIB +
           mount->handles.closed + mount->workers.count;
}

/* Waits for a call or the deadline. False if it is time to stop. */
static bool await_round(struct reclaimer *reclaimer, uint64_t deadline)
{
    HOLD(&reclaimer->lock);

    while (!reclaimer->stopping && !atomic_exchange(&reclaimer->wanted, false) &&
           deadline_wait(&reclaimer->called, &reclaimer->lock, deadline))
        continue;
    return !reclaimer->stopping;
}

static void *reclaim(void *reclaimer)
{
    struct mount *mount = &CONTAINER_OF(reclaimer, struct daemon, reclaimer)->mount;
    uint64_t next_round = clock_now() + SECOND, trimmed_at = 0;

    while (await_round(reclaimer, next_round)) {
        uint64_t now = clock_now();

        shrink_nodes(mount);
        if (now < next_round)
            continue;
        next_round = now + SECOND;
        upload_table_expire(mount->uploads, now);
        misses_make_room(mount, now);
        key_lists_expire(mount->key_lists, now);
        handovers_expire(&mount->handovers);

        /* free() returns only the top of a heap to the system, and not the holes in it. */
        if (activity(mount) != trimmed_at) {
            trimmed_at = activity(mount);
            malloc_trim(0);
        }
    }
    return NULL;
}

void reclaimer_init(struct reclaimer *reclaimer)
{
    *reclaimer = (struct reclaimer){.lock = PTHREAD_MUTEX_INITIALIZER};
    deadline_init(&reclaimer->called);
}

int reclaimer_start(struct reclaimer *reclaimer)
{
    int r = thread_start(&reclaimer->thread, reclaim, reclaimer);

    reclaimer->started = r == 0;
    return r;
}

void reclaimer_stop(struct reclaimer *reclaimer)
{
    pthread_mutex_lock(&reclaimer->lock);
    reclaimer->stopping = true;
    pthread_cond_signal(&reclaimer->called);
    pthread_mutex_unlock(&reclaimer->lock);
    if (reclaimer->started)
        pthread_join(reclaimer->thread, NULL);
}

void reclaimer_wake(struct reclaimer *reclaimer)
{
    if (atomic_exchange(&reclaimer->wanted, true))
        return;

    HOLD(&reclaimer->lock);
    pthread_cond_signal(&reclaimer->called);
}
