/* The cache's account of blocks: which are present, which may go, and which go next. */
#include "dict/bucket/cache_private.h"

#define DISK_BLOCK (4 * KIB)

/* This much is never evicted, so that a reader gets on even in a cache that is overdrawn. */
#define LEAST_EVICTABLE MIB

/* What the blocks take on disk. */
static uint64_t bytes_of(struct stretch stretch)
{
    uint64_t size = roundup(stretch.file->size, DISK_BLOCK);

    return MIN(stretch.end * OBJECT_BLOCK, size) - MIN(stretch.first * OBJECT_BLOCK, size);
}

static uint64_t block_bytes(const struct block *block)
{
    return bytes_of((struct stretch){block->file, block->number, .end = block->number + 1});
}

static void unlist(struct block *block)
{
    if (!block->link.next)
        return;
    link_remove(&block->link);
    block->link = (struct link){0};
    block->file->cache->evictable -= block_bytes(block);
}

/* Makes it the most recently used, if it may be evicted at all. */
static void touch(struct block *block)
{
    const struct cache_file *file = block->file;

    unlist(block);
    if (block->state != BLOCK_PRESENT || file->is_held || file->is_lent ||
        block->number >= file->pinned_from)
        return;
    link_append(&file->cache->by_use, &block->link);
    file->cache->evictable += block_bytes(block);
}

static void set_state(struct block *block, enum block_state state)
{
    struct cache_file *file = block->file;

    file->present += (size_t)(state == BLOCK_PRESENT) - (block->state == BLOCK_PRESENT);
    file->coming += (size_t)(state == BLOCK_COMING) - (block->state == BLOCK_COMING);
    block->state = state;
    touch(block);
}

int blocks_grow(struct cache_file *file, uint64_t size)
{
    size_t count = block_count(file), more = (blocks_in(size) - count) * sizeof(struct block *);
    void *room = buffer_extend(&file->blocks, more);

    if (!room)
        return -ENOMEM;
    memset(room, 0, more);

    const struct block *last = block_at(file, count - 1);
    uint64_t before = last ? block_bytes(last) : 0;

    file->size = size;
    if (last)
        file->cache->used += block_bytes(last) - before;
    return 0;
}

int blocks_add(struct stretch stretch, enum block_state state)
{
    for (size_t i = stretch.first; i < stretch.end; i++) {
        struct block *block = malloc(sizeof(*block));

        if (!block) {
            blocks_drop((struct stretch){stretch.file, stretch.first, .end = i});
            return -ENOMEM;
        }
        *block = (struct block){.file = stretch.file, .number = i, .state = BLOCK_UNSENT};
        LIST_ITEMS(struct block *, &stretch.file->blocks)[i] = block;
        stretch.file->cache->used += block_bytes(block);
        set_state(block, state);
    }
    return 0;
}

void blocks_drop(struct stretch stretch)
{
    window_set(stretch, false);
    for (size_t i = stretch.first; i < stretch.end; i++) {
        struct block *block = block_at(stretch.file, i);

        if (!block)
            continue;
        set_state(block, BLOCK_UNSENT);
        stretch.file->cache->used -= block_bytes(block);
        LIST_ITEMS(struct block *, &stretch.file->blocks)[i] = NULL;
        free(block);
    }
}

void blocks_reserve(struct cache_file *file, size_t first)
{
    struct stretch kept = {file, file->is_held ? 0 : MIN(file->pinned_from, block_count(file)),
                           .end = block_count(file)};

    file->cache->reserved += bytes_of(kept) - file->reserved;
    file->reserved = bytes_of(kept);
    for (size_t i = first; i < block_count(file); i++)
        if (block_at(file, i))
            touch(block_at(file, i));
}

static void remove_blocks(struct stretch stretch)
{
    blocks_drop(stretch);
    file_punch(stretch.file, stretch.first * OBJECT_BLOCK, stretch.end * OBJECT_BLOCK);
}

/* The rest of the size is for the folder's own entries, and the filesystem's maps of the files. */
static uint64_t room_of(const struct cache *cache)
{
    return cache->size - MAX(cache->size / 256, 256 * KIB);
}

static uint64_t excess_of(const struct cache *cache, uint64_t more)
{
    uint64_t wanted = cache->used + more;

    return wanted - MIN(wanted, room_of(cache));
}

static bool can_evict(const struct cache *cache)
{
    return cache->evictable > LEAST_EVICTABLE;
}

void blocks_evict(struct cache *cache, uint64_t bytes)
{
    while (excess_of(cache, bytes) > 0 && can_evict(cache)) {
        const struct block *oldest = CONTAINER_OF(cache->by_use.next, struct block, link);
        struct stretch victims = {oldest->file, oldest->number, .end = oldest->number + 1};

        /* Blocks that came together go together, in one call. */
        for (const struct block *last = oldest, *next;
             bytes_of(victims) < MIN(excess_of(cache, bytes), LEAST_EVICTABLE) &&
             (next = block_at(victims.file, victims.end)) && last->link.next == &next->link;
             last = next)
            victims.end++;
        cache->evicted += bytes_of(victims);
        remove_blocks(victims);
    }
}

void cache_shed(struct cache *cache)
{
    HOLD(&cache->lock);

    blocks_evict(cache, room_of(cache) - MIN(cache->used, room_of(cache)) + cache->evictable / 2);
}

/* Takes a step towards room for `bytes`. Returns false if there is none to take. */
static bool seek_room(struct cache *cache, uint64_t bytes)
{
    if (bytes == 0 || excess_of(cache, bytes) == 0 || (!can_evict(cache) && !cache->transfers))
        return false;
    if (can_evict(cache))
        blocks_evict(cache, bytes);
    else
        pthread_cond_wait(&cache->changed, &cache->lock);
    return true;
}

static bool is_absent(const struct block *block)
{
    return !block;
}

static bool is_closed(const struct block *block)
{
    return block && block->state == BLOCK_PRESENT && !block->is_open;
}

/* Takes off `rest` the next blocks in a row that pass a test. Returns false if there are none. */
static bool take_such(struct stretch *rest, bool (*test)(const struct block *),
                      struct stretch *such)
{
    while (rest->first < rest->end && !test(block_at(rest->file, rest->first)))
        rest->first++;
    *such = (struct stretch){rest->file, rest->first, .end = rest->first};
    while (rest->first < rest->end && test(block_at(rest->file, rest->first)))
        such->end = ++rest->first;
    return such->first < such->end && rest->file->link.next;
}

/* Touches the wanted blocks in order, so that a shard is evicted from one end. */
static bool touch_all(const struct buffer *wanted)
{
    bool any_is_coming = false;

    FOR_EACH_ITEM (struct stretch, stretch, wanted) {
        for (size_t i = stretch->first; i < stretch->end; i++) {
            struct block *block = block_at(stretch->file, i);

            if (block)
                touch(block);
            any_is_coming |= block && block->state == BLOCK_COMING;
        }
    }
    return any_is_coming;
}

static uint64_t absent_bytes(const struct buffer *wanted)
{
    uint64_t bytes = 0;

    FOR_EACH_ITEM (struct stretch, stretch, wanted)
        for (struct stretch rest = *stretch, absent; take_such(&rest, is_absent, &absent);)
            bytes += bytes_of(absent);
    return bytes;
}

static void open_all(const struct buffer *wanted)
{
    FOR_EACH_ITEM (struct stretch, stretch, wanted)
        for (struct stretch rest = *stretch, closed; take_such(&rest, is_closed, &closed);)
            window_set(closed, true);
}

static int claim_absent(const struct buffer *wanted, struct buffer *claims)
{
    FOR_EACH_ITEM (struct stretch, stretch, wanted) {
        for (struct stretch rest = *stretch, absent; take_such(&rest, is_absent, &absent);) {
            if (!buffer_reserve(claims, sizeof(absent)) || blocks_add(absent, BLOCK_COMING) < 0)
                return -ENOMEM;
            LIST_ADD(claims, absent);
        }
    }
    return 0;
}

/* It waits only while it has claimed nothing, so claimants cannot wait for each other. */
int cache_claim(struct cache *cache, const struct buffer *wanted, struct buffer *claims,
                struct error *error)
{
    HOLD(&cache->lock);

    do {
        while (touch_all(wanted))
            pthread_cond_wait(&cache->changed, &cache->lock);
    } while (seek_room(cache, absent_bytes(wanted)));

    if (claim_absent(wanted, claims) < 0) {
        FOR_EACH_ITEM (struct stretch, claim, claims)
            blocks_drop(*claim);
        return error_memory(error);
    }
    if (claims->size > 0) {
        cache->transfers++;
        cache->misses++;
    } else {
        open_all(wanted);
        cache->hits++;
    }
    return 0;
}

static void end_transfer(struct cache *cache)
{
    cache->transfers--;
    pthread_cond_broadcast(&cache->changed);
}

static void make_present(struct stretch stretch)
{
    for (size_t i = stretch.first; i < stretch.end; i++)
        set_state(block_at(stretch.file, i), BLOCK_PRESENT);
}

void cache_settle(struct cache *cache, const struct buffer *wanted, const struct buffer *claims)
{
    HOLD(&cache->lock);

    FOR_EACH_ITEM (struct stretch, claim, claims)
        (claim->has_arrived ? make_present : remove_blocks)(*claim);
    touch_all(wanted);
    open_all(wanted);
    end_transfer(cache);
}

int cache_extend(struct cache_file *file, uint64_t size, struct error *error)
{
    HOLD(&file->cache->lock);
    struct stretch added = {file, block_count(file), .end = blocks_in(size)};

    while (seek_room(file->cache, size - file->size))
        continue;
    if (blocks_grow(file, size) < 0 || blocks_add(added, BLOCK_UNSENT) < 0)
        return error_memory(error);
    return 0;
}

void cache_begin_sending(struct cache *cache)
{
    HOLD(&cache->lock);

    cache->transfers++;
}

void cache_end_sending(struct stretch sent)
{
    HOLD(&sent.file->cache->lock);

    if (sent.has_arrived)
        make_present(sent);
    end_transfer(sent.file->cache);
}
