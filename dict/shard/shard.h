/*
 * A shard is one checksummed block of packed rows. Given its run's seed and codebook, it can be
 * read from its own bytes alone. There are several kinds, each with a layout that is private to it.
 *
 * A cell that is read from a shard borrows from the shard or, if it had to be decoded, from
 * `scratch`. If that has no room the cell is null and `scratch->failed` is set, so ask before
 * passing cells on.
 */
#pragma once

#include <stdatomic.h>

#include "dict/base/arena.h"
#include "dict/base/cell.h"
#include "dict/shard/region.h"

/* What the shards of a run share. */
struct shard_context {
    uint64_t seed;
    struct codebook *_Atomic codebook; /* NULL if there is none, or until a shard is opened */
};

/* The start of an open shard's descriptor; its kind knows the rest. */
struct shard {
    const struct shard_context *context;
    const char *bytes;
    uint32_t rows;
    uint16_t slot_count;
    uint8_t kind;
    uint8_t depth; /* of its region */
};

/* Where a row lies. It lasts as long as the shard. */
struct hit {
    const struct shard *shard; /* NULL for a miss */
    uint32_t row;
    uint32_t group; /* these two mean what the shard's kind makes of them */
    uint64_t bit;
};

/* This many bytes of a shard tell its size and checksum. */
#define SHARD_PREFIX 16

uint64_t shard_stated_size(const char *prefix);
uint64_t shard_stated_checksum(const char *prefix);

/* The checksum that a shard of these bytes should state. */
uint64_t shard_checksum(struct span bytes);

/* Holds descriptors side by side, and frees them together. Thread-safe, and empty when zeroed. */
struct shard_pool {
    struct descriptor_block *_Atomic blocks;
};

void shard_pool_free(struct shard_pool *pool);

/* Verifies `bytes`, and borrows them and the context. Fails with -EBADMSG or -ENOMEM. */
int shard_open(struct span bytes, const struct shard_context *context, struct shard_pool *pool,
               const struct shard **result, struct region *region);

/* Has no rows. It stands where a run has no shard, which spares lookups a test. */
extern const struct shard shard_empty;

/* The most keys in one search. */
#define SEARCH_KEYS 1024

/* Keys that are all numbers or all text, each with the shard whose region holds it. */
struct shard_search {
    const struct cell *keys;
    struct hit *hits;
    bool text;
    size_t count;
    uint16_t indexes[SEARCH_KEYS]; /* into `keys` and `hits` */
    uint64_t words[SEARCH_KEYS];
    const struct shard *shards[SEARCH_KEYS];
};

/* Sets the hits of the keys that their shards have. The others, which must be misses, stay so. */
void shards_find(const struct shard_search *search);

/* The same for one key, without the cost of setting up a search. */
struct hit shard_find(const struct shard *shard, struct cell key, uint64_t word);

/* Visits a shard's rows in order. Set `shard` and zero the rest. */
struct shard_cursor {
    const struct shard *shard;
    uint32_t row;
};

/* Fetches up to `most` rows and returns how many: 0 at the end. */
size_t shard_next(struct shard_cursor *cursor, struct cell *keys, struct hit *hits, size_t most,
                  struct arena *scratch);

/* An index may keep this many bits beside a row's number, to spare shard_row a search. */
#define ROW_HINT_BITS 5

unsigned hit_hint(const struct hit *hit);

/* The hit of a row, which must exist. `hint` is the row's hit_hint, or 0. */
struct hit shard_row(const struct shard *shard, uint32_t row, unsigned hint);

struct cell hit_key(const struct hit *hit, struct arena *scratch);
uint8_t hit_mark(const struct hit *hit);

/* Null past the shard's last slot. */
struct cell hit_value(const struct hit *hit, size_t slot, struct arena *scratch);

/*
 * Sets cells[i * stride] to the value of each hit i that is no miss. Much faster than one by one.
 */
void hits_values(const struct hit *hits, size_t count, size_t slot, struct cell *cells,
                 size_t stride, struct arena *scratch);

/* Roughly how many bytes the row takes. */
uint64_t hit_weight(const struct hit *hit);
