/* What a kind of shard can do. Each operation stands behind a function of shard.h. */
#pragma once

#include "dict/shard/address.h"
#include "dict/shard/shard.h"

#define CACHE_LINE ((size_t)64)

/* Zeros at a shard's end, so that wide loads stay inside it. */
#define SHARD_PADDING 24

/* Format 2 stores these values. */
enum shard_kind_id {
    SHARD_FORMAT1 = 0,
    SHARD_GROUPED = 1,
    SHARD_DENSE = 2,
    SHARD_EMPTY,
};

/*
 * A shard is verified once, but a mapped file can change or fail later. So whatever an operation
 * reads from the bytes, it must stay within them.
 */
struct shard_kind {
    /* The bytes match their checksum. The descriptor comes from shard_allocate. */
    int (*open)(struct span bytes, const struct shard_context *context, struct shard_pool *pool,
                const struct shard **result, struct region *region);

    /* All the search's shards are of this kind. */
    void (*find_many)(const struct shard_search *search);
    struct hit (*find)(const struct shard *shard, struct cell key, uint64_t word);

    /* Fetches `count` rows, all of which exist, from the row `first` on. */
    void (*scan)(const struct shard *shard, uint32_t first, size_t count, struct cell *keys,
                 struct hit *hits, struct arena *scratch);
    struct hit (*row)(const struct shard *shard, uint32_t row, unsigned hint);
    unsigned (*hint)(const struct hit *hit);

    struct cell (*key)(const struct hit *hit, struct arena *scratch);
    uint8_t (*mark)(const struct hit *hit);

    /* These give cells as they are stored, not yet decoded by the codebook. */
    struct cell (*value)(const struct hit *hit, size_t slot);
    /* Returns how many hits it has passed: it stops at one of another kind. */
    size_t (*values)(const struct hit *hits, size_t count, size_t slot, struct cell *cells,
                     size_t stride);
};

extern const struct shard_kind shard_format1, shard_grouped, shard_dense;

/* Room for a descriptor, at the start of a cache line; or NULL. */
void *shard_allocate(struct shard_pool *pool, size_t size);
