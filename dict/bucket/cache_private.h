/* The inside of the cache. Call these under its lock. */
#pragma once

#include "dict/bucket/cache.h"
#include "dict/bucket/list.h"

enum block_state {
    BLOCK_COMING, /* from the bucket */
    BLOCK_UNSENT, /* to the bucket */
    BLOCK_PRESENT,
};

struct block {
    struct link link; /* in `by_use`, or zeroed */
    struct cache_file *file;
    size_t number;
    enum block_state state;
    bool is_open; /* readable in the mapping */
};

static inline size_t block_count(const struct cache_file *file)
{
    return LIST_COUNT(struct block *, &file->blocks);
}

/* NULL if it is absent, or past either end. */
static inline struct block *block_at(const struct cache_file *file, size_t number)
{
    return number < block_count(file) ? LIST_ITEMS(struct block *, &file->blocks)[number] : NULL;
}

/* Adds absent blocks up to the file's size. */
int blocks_grow(struct cache_file *file, uint64_t size);

/* Fails with -ENOMEM, and then adds none. */
int blocks_add(struct stretch stretch, enum block_state state);

/* Forgets those that there are. Their bytes stay in the file. */
void blocks_drop(struct stretch stretch);

/* Brings the blocks from `first` on, and the reservation, in line with what is held and pinned. */
void blocks_reserve(struct cache_file *file, size_t first);

/* Evicts until `bytes` more would fit, or there is nothing to evict. */
void blocks_evict(struct cache *cache, uint64_t bytes);

/* Drops all its blocks, and with them any claim to be held. */
void file_end_holding(struct cache_file *file);

/* Puts a new, empty file in the place of a mapped one. */
int file_renew(struct cache_file *file, struct error *error);

/* Opens the file, which is made if need be, and gives it its size. Returns a descriptor. */
int file_create(const struct cache_file *file, struct error *error);
void file_remove(const struct cache_file *file);
void file_punch(const struct cache_file *file, uint64_t from, uint64_t to);

/* Opens or closes blocks in the mapping. Only those that are present may be opened. */
void window_set(struct stretch stretch, bool is_open);
