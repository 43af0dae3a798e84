/*
 * A lookup reads its shard's descriptor, so the descriptors of a run should fill few pages. They
 * are cut from blocks that double in size. There is no lock, which a fork could leave held.
 */
#include "dict/shard/kind.h"

#define MOST_BLOCK_SIZE (64 * KIB)

struct descriptor_block {
    struct descriptor_block *older;
    size_t size;
    _Atomic size_t used; /* passes `size` once the block is full */
    _Alignas(CACHE_LINE) char bytes[];
};

void *shard_allocate(struct shard_pool *pool, size_t size)
{
    struct descriptor_block *newest = pool->blocks;

    size = roundup(size, CACHE_LINE);
    if (newest) {
        size_t used = atomic_fetch_add(&newest->used, size);

        if (used + size <= newest->size)
            return newest->bytes + used;
    }

    size_t room = MAX(size, newest ? MIN(2 * newest->size, MOST_BLOCK_SIZE) : 0);
    struct descriptor_block *block = aligned_alloc(CACHE_LINE, sizeof(*block) + room);

    if (!block)
        return NULL;
    *block = (struct descriptor_block){.older = newest, .size = room, .used = size};
    while (!atomic_compare_exchange_weak(&pool->blocks, &newest, block))
        block->older = newest;
    return block->bytes;
}

void shard_pool_free(struct shard_pool *pool)
{
    for (struct descriptor_block *block = pool->blocks, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    pool->blocks = NULL;
}
