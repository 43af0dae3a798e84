/* Keeping files, or their ends, from eviction. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "dict/bucket/cache_private.h"

void cache_pin(struct cache_file *file, size_t first)
{
    HOLD(&file->cache->lock);

    if (first >= file->pinned_from || !file->link.next)
        return;
    file->pinned_from = first;
    if (!file->is_held)
        blocks_reserve(file, first);
}

/* Others may use the disk too. A filesystem that counts no blocks cannot tell. */
static uint64_t usable_size(const struct cache *cache)
{
    struct statvfs disk;

    if (fstatvfs(cache->folder.fd, &disk) < 0 || disk.f_blocks == 0)
        return cache->size;
    return MIN(cache->size, cache->used + disk.f_bavail * disk.f_frsize);
}

static uint64_t shortfall_of(const struct cache_file *file)
{
    const struct cache *cache = file->cache;
    uint64_t size = usable_size(cache);
    uint64_t wanted = cache->reserved - file->reserved + file->size + cache_headroom(size);

    return file->is_held ? 0 : wanted - MIN(wanted, size);
}

uint64_t cache_shortfall(struct cache_file *file)
{
    HOLD(&file->cache->lock);

    return shortfall_of(file);
}

bool cache_hold(struct cache_file *file)
{
    HOLD(&file->cache->lock);

    if (!file->is_held && file->link.next && shortfall_of(file) == 0) {
        file->is_held = true;
        blocks_reserve(file, 0);
    }
    return file->is_held;
}

bool cache_is_held(struct cache_file *file)
{
    HOLD(&file->cache->lock);

    return file->is_held;
}

bool cache_is_complete(struct cache_file *file)
{
    HOLD(&file->cache->lock);

    return file->link.next && file->present == block_count(file);
}

bool cache_make_whole(struct cache_file *file)
{
    HOLD(&file->cache->lock);

    if (!file->is_whole && file->is_held && file->present == block_count(file)) {
        window_set((struct stretch){file, 0, .end = block_count(file)}, true);

        /* Its one mapping is not the windows' to close, so it does not count among them. */
        file->cache->edges -= file->edges;
        file->is_whole = true;
    }
    return file->is_whole;
}

void file_end_holding(struct cache_file *file)
{
    if (file->is_whole)
        file->cache->edges += file->edges;
    file->is_held = false;
    file->is_whole = false;
    blocks_drop((struct stretch){file, 0, .end = block_count(file)});
    blocks_reserve(file, block_count(file));
}

int cache_share(struct cache_file *file, struct error *error)
{
    HOLD(&file->cache->lock);

    if (!file->is_whole)
        return error_set(error, -ESTALE, "a run has left the cache");

    int fd = cache_open_file(file, O_RDONLY, error);

    /* The lock lasts as long as any mapping, and tells a later mount not to evict from the file. */
    if (fd >= 0)
        flock(fd, LOCK_SH);
    return fd;
}

int file_renew(struct cache_file *file, struct error *error)
{
    file->is_lent = false;
    file_end_holding(file);
    file_remove(file);

    int fd = file_create(file, error);

    if (fd < 0) {
        mapping_blank(&file->mapping);
        return fd;
    }
    mapping_replace(&file->mapping, fd);
    return close(fd);
}

int cache_let_go(struct cache_file *file, struct error *error)
{
    HOLD(&file->cache->lock);

    while (file->coming > 0)
        pthread_cond_wait(&file->cache->changed, &file->cache->lock);
    return file->is_held ? file_renew(file, error) : 0;
}

uint64_t cache_paged_bytes(struct cache *cache)
{
    HOLD(&cache->lock);
    uint64_t bytes = 0;

    FOR_EACH (struct cache_file, file, &cache->files)
        bytes += file->is_mapped && !file->is_whole ? file->size : 0;
    return bytes;
}
