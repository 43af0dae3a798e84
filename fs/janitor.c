#include "fs/janitor.h"

#include <malloc.h>
#include <unistd.h>

#include "dict/base/deadline.h"
#include "fs/mount.h"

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
           mount->handles.closed;
}

/* Waits for a call or the deadline. False if it is time to stop. */
static bool rest(struct janitor *janitor, uint64_t deadline)
{
    HOLD(&janitor->lock);

    while (!janitor->stopping && !atomic_exchange(&janitor->wanted, false) &&
           deadline_wait(&janitor->called, &janitor->lock, deadline))
        continue;
    return !janitor->stopping;
}

static void *tidy(void *janitor)
{
    struct mount *mount = CONTAINER_OF(janitor, struct mount, janitor);
    uint64_t next_round = clock_now() + SECOND, trimmed_at = 0;

    while (rest(janitor, next_round)) {
        uint64_t now = clock_now();

        shrink_nodes(mount);
        if (now < next_round)
            continue;
        next_round = now + SECOND;
        tray_expire(&mount->tray, now);
        key_lists_expire(&mount->key_lists, now);

        /* free() returns only the top of a heap to the system, and not the holes in it. */
        if (activity(mount) != trimmed_at) {
            trimmed_at = activity(mount);
            malloc_trim(0);
        }
    }
    return NULL;
}

void janitor_init(struct janitor *janitor)
{
    *janitor = (struct janitor){.lock = PTHREAD_MUTEX_INITIALIZER};
    deadline_init(&janitor->called);
}

int janitor_start(struct janitor *janitor)
{
    int r = thread_start(&janitor->thread, tidy, janitor);

    janitor->started = r == 0;
    return r;
}

void janitor_stop(struct janitor *janitor)
{
    pthread_mutex_lock(&janitor->lock);
    janitor->stopping = true;
    pthread_cond_signal(&janitor->called);
    pthread_mutex_unlock(&janitor->lock);
    if (janitor->started)
        pthread_join(janitor->thread, NULL);
}

void janitor_call(struct janitor *janitor)
{
    if (atomic_exchange(&janitor->wanted, true))
        return;

    HOLD(&janitor->lock);
    pthread_cond_signal(&janitor->called);
}
