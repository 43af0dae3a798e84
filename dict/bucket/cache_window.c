/*
 * Which blocks of a mapping can be read. Each edge between open and closed ones costs the process
 * one of its 65,530 mappings, so at too many all are closed. Opening one again needs no disk.
 */
#include <sys/mman.h>

#include "dict/bucket/cache_private.h"

#define MOST_EDGES 16384

static bool is_open_at(const struct cache_file *file, size_t number)
{
    return block_at(file, number) && block_at(file, number)->is_open;
}

static size_t edges_of(struct stretch stretch)
{
    size_t count = 0;

    for (size_t i = stretch.first; i <= stretch.end; i++)
        count += is_open_at(stretch.file, i - 1) != is_open_at(stretch.file, i);
    return count;
}

static bool protect(struct stretch stretch, bool is_open)
{
    struct cache_file *file = stretch.file;
    size_t from = stretch.first * OBJECT_BLOCK, to = MIN(stretch.end * OBJECT_BLOCK, file->size);
    size_t before = edges_of(stretch);

    if (mprotect(file->mapping.data + from, to - from, is_open ? PROT_READ : PROT_NONE) < 0)
        return false;
    for (size_t i = stretch.first; i < stretch.end; i++)
        if (block_at(file, i))
            block_at(file, i)->is_open = is_open;

    size_t change = edges_of(stretch) - before;

    file->edges += change;
    file->cache->edges += change;
    return true;
}

static void close_all(struct cache *cache)
{
    FOR_EACH (struct cache_file, file, &cache->files)
        if (file->edges > 0 && !file->is_whole &&
            !protect((struct stretch){file, 0, .end = block_count(file)}, false))
            mapping_blank(&file->mapping);
}

void window_set(struct stretch stretch, bool is_open)
{
    struct cache_file *file = stretch.file;

    if (!file->is_mapped || (!is_open && file->edges == 0))
        return;
    if (file->cache->edges < MOST_EDGES && protect(stretch, is_open))
        return;
    close_all(file->cache);
    if (is_open && !protect(stretch, true))
        mapping_blank(&file->mapping);
}
