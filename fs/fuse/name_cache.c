/*
 * A new epoch would withdraw all names at a stroke, but those of every folder in the mount with
 * them: the kernel would detach what is mounted there, and fail getcwd. So each cached name is
 * recorded and withdrawn by itself, which costs less than the lookup that cached it.
 *
 * Withdrawing a name takes its folder's lock, so it waits for the lookups in that folder, and would
 * wait for ever inside a request that holds the lock.
 */
#include "fs/fuse/name_cache.h"

#include <unistd.h>

#include "fs/fuse/kind.h"

#define NO_TICKET UINT64_MAX
#define PAUSE SECOND

/* Misses cannot be pruned in batches, so few are cached. */
#define MOST_MISSES 8192
#define OLD_MISS_AGE (10 * SECOND)

struct miss {
    struct link link;
    struct node *folder; /* a reference */
    uint64_t cached_at;
    char name[];
};

void name_cache_init(struct name_cache *cache, struct mount *mount)
{
    *cache = (struct name_cache){.mount = mount, .withdrawing = PTHREAD_MUTEX_INITIALIZER};
    link_init(&cache->nodes);
}

void misses_init(struct misses *misses)
{
    *misses = (struct misses){.lock = PTHREAD_MUTEX_INITIALIZER};
    link_init(&misses->list);
}

void misses_free(struct misses *misses)
{
    for (struct link *at = misses->list.next, *next; at != &misses->list; at = next) {
        next = at->next;
        free(CONTAINER_OF(at, struct miss, link));
    }
}

bool name_cache_awaits_restart(const struct name_cache *cache)
{
    return cache->restarts && clock_now() < cache->restarts_lapse;
}

uint64_t name_cache_ticket(const struct name_cache *cache)
{
    uint64_t generation = cache->generation;

    /* A caller that cannot be restarted leaves an epoch as the only way to withdraw names. */
    if (!cache->mount->kernel.has_epochs || cache->changes || clock_now() < cache->paused_until ||
        name_cache_awaits_restart(cache))
        return NO_TICKET;
    return generation;
}

/* Under the lock of the list that the name will join, which a withdrawal takes afterwards. */
static bool is_valid(struct name_cache *cache, uint64_t ticket)
{
    if (cache->generation != ticket)
        return false;
    cache->in_use = true;

    /* A change that began just now may have found the cache unused. */
    return cache->generation == ticket;
}

static bool admit_miss(struct name_cache *cache, uint64_t ticket, struct node *folder,
                       const char *name)
{
    struct mount *mount = cache->mount;
    size_t size = strlen(name);
    HOLD(&mount->misses.lock);

    if (size > NAME_MAX || mount->misses.count == MOST_MISSES || !is_valid(cache, ticket))
        return false;

    struct miss *miss = malloc(sizeof(*miss) + size + 1);

    if (!miss)
        return false;
    *miss = (struct miss){.folder = nodes_ref(&mount->nodes, folder), .cached_at = clock_now()};
    memcpy(miss->name, name, size + 1);
    link_append(&mount->misses.list, &miss->link);
    mount->misses.count++;
    return true;
}

bool name_cache_admit(struct name_cache *cache, uint64_t ticket, struct node *folder,
                      const char *name, struct node *node)
{
    if (ticket == NO_TICKET)
        return false;
    if (!node)
        return admit_miss(cache, ticket, folder, name);

    HOLD(&cache->mount->nodes.lock);

    if (!is_valid(cache, ticket))
        return false;
    if (!node->cached.next)
        link_append(&cache->nodes, &node->cached);
    return true;
}

static void take_misses(struct name_cache *cache, uint64_t until, struct link *taken)
{
    struct misses *misses = &cache->mount->misses;
    HOLD(&misses->lock);

    for (struct link *at = misses->list.next, *next; at != &misses->list; at = next) {
        const struct miss *miss = CONTAINER_OF(at, struct miss, link);

        next = at->next;
        if (&miss->folder->mounted->names == cache && miss->cached_at <= until) {
            link_remove(at);
            link_append(taken, at);
            misses->count--;
        }
    }
}

static void withdraw_misses(struct name_cache *cache, uint64_t until)
{
    struct link taken = {&taken, &taken};

    take_misses(cache, until, &taken);
    for (struct link *at = taken.next, *next; at != &taken; at = next) {
        struct miss *miss = CONTAINER_OF(at, struct miss, link);

        next = at->next;
        kernel_drop_name(&cache->mount->kernel, miss->folder, miss->name);
        nodes_unref(&cache->mount->nodes, miss->folder, 1);
        free(miss);
    }
}

/* A reference to the dictionary that has the oldest miss, if that should go. */
static struct mounted_dictionary *find_old_misses(struct misses *misses, uint64_t until)
{
    HOLD(&misses->lock);

    if (misses->count < MOST_MISSES / 2)
        return NULL;

    const struct miss *oldest = CONTAINER_OF(misses->list.next, struct miss, link);

    return oldest->cached_at <= until ? mounted_ref(oldest->folder->mounted) : NULL;
}

void misses_make_room(struct mount *mount, uint64_t now)
{
    uint64_t until = now - MIN(now, OLD_MISS_AGE);

    for (struct mounted_dictionary *mounted; (mounted = find_old_misses(&mount->misses, until));) {
        pthread_mutex_lock(&mounted->names.withdrawing);
        withdraw_misses(&mounted->names, until);
        pthread_mutex_unlock(&mounted->names.withdrawing);
        mounted_unref(mounted);
    }
}

/* References to the first nodes of `from`, which move to `to`, or leave the cache if it is NULL. */
static size_t take_nodes(struct nodes *nodes, struct link *from, struct link *to,
                         struct node **taken, size_t most)
{
    HOLD(&nodes->lock);
    size_t count = 0;

    while (count < most && !link_is_alone(from)) {
        struct node *node = CONTAINER_OF(from->next, struct node, cached);

        link_remove(&node->cached);
        node->cached = (struct link){0};
        if (to)
            link_append(to, &node->cached);
        node->references++;
        taken[count++] = node;
    }
    return count;
}

/*
 * Pruning needs no folder's lock and takes a batch at a time, but skips what is in use. A node that
 * it reaches leaves the list with the kernel's FORGET, and the others are left in `rest`.
 */
static void prune_nodes(struct name_cache *cache, struct link *rest)
{
    struct mount *mount = cache->mount;
    struct node *batch[KERNEL_EVICT_MOST];
    size_t pruned = 0;

    for (size_t count;
         (count = take_nodes(&mount->nodes, &cache->nodes, rest, batch, ARRAY_SIZE(batch)));) {
        if (count == ARRAY_SIZE(batch) || pruned)
            pruned += kernel_prune(&mount->kernel, batch, count) ? count : 0;
        for (size_t i = 0; i < count; i++)
            nodes_unref(&mount->nodes, batch[i], 1);
    }
    for (size_t before = SIZE_MAX; pruned && mount->nodes.bytes < before; usleep(500))
        before = mount->nodes.bytes;
}

static void withdraw_nodes(struct name_cache *cache)
{
    struct mount *mount = cache->mount;
    struct link rest = {&rest, &rest};

    prune_nodes(cache, &rest);
    for (struct node *node; take_nodes(&mount->nodes, &rest, NULL, &node, 1);) {
        if (node->kind->is_folder)
            kernel_expire_name(&mount->kernel, node->parent, node->name);
        else
            kernel_drop_name(&mount->kernel, node->parent, node->name);
        nodes_unref(&mount->nodes, node, 1);
    }
}

/* Returns whether the kernel may hold names. It is given no more until the change ends. */
static bool stop_caching(struct name_cache *cache)
{
    cache->changes++;
    cache->generation++;
    return cache->in_use;
}

static void withdraw_by_epoch(struct name_cache *cache)
{
    kernel_next_epoch(&cache->mount->kernel);
    cache->in_use = false;
}

void name_cache_begin_change(struct name_cache *cache)
{
    struct workers *workers = &cache->mount->workers;

    if (!stop_caching(cache))
        return;
    if (!workers_begin_wait(workers)) {
        withdraw_by_epoch(cache);
        return;
    }
    pthread_mutex_lock(&cache->withdrawing);
    withdraw_nodes(cache);
    withdraw_misses(cache, UINT64_MAX);
    cache->in_use = false;
    pthread_mutex_unlock(&cache->withdrawing);
    workers_end_wait(workers);
}

void name_cache_end_change(struct name_cache *cache)
{
    cache->changes--;
}

void name_cache_pause(struct name_cache *cache)
{
    cache->paused_until = clock_now() + PAUSE;
}

/*
 * The restarted call walks its path again. With the folder's attributes expired, that asks for them
 * before it takes the lock. A caller that we cannot recognise then leaves only the epoch.
 */
int name_cache_begin_locked_change(const struct request *request, const struct node *folder,
                                   const char *name)
{
    struct name_cache *cache = &folder->mounted->names;
    bool restarted = hint_take(request, HINT_RESTART, folder, name);

    if (!stop_caching(cache))
        return 0;
    if (restarted || !request->thread) {
        withdraw_by_epoch(cache);
        return 0;
    }
    hint_set(request, HINT_RESTART, folder, name);
    hint_set(request, HINT_RESTART, folder, "");
    cache->restarts_lapse = clock_now() + HINT_LIFE;
    cache->restarts++;
    kernel_expire_attributes(&cache->mount->kernel, folder);
    name_cache_end_change(cache);
    return -ESTALE;
}

void name_cache_resume(const struct request *request, const struct node *folder)
{
    if (!hint_take(request, HINT_RESTART, folder, ""))
        return;

    struct name_cache *cache = &folder->mounted->names;

    name_cache_begin_change(cache);
    name_cache_pause(cache);
    cache->restarts--;
    name_cache_end_change(cache);
}
