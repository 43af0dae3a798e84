/*
 * The layout of a shard of format 1. docs/shards.md has the bytes.
 *
 * Rows lie in bucket order in one stream of bits, with no gaps. The directory gives each bucket's
 * first row. A bucket starts with the tags of all its rows, so one comparison finds a row:
 *
 *     | tag tag tag | high mark code code | high mark code code | high mark code code |
 *
 * A key's remainder, less the shard's `least` and its shared low zeros, is high << 8 | tag.
 */
#pragma once

#include "dict/shard/format1_coding.h"
#include "dict/shard/kind.h"

#define TAG_BITS 8

/*
 * Codings are varints, which cannot be indexed. The first few are kept unpacked. For the others,
 * so that wide rows cost little memory, only every so many have a bookmark to start reading from.
 */
#define FORMAT1_UNPACKED 16

struct bookmark {
    const char *coding;
    uint32_t position;
};

struct format1 {
    /* What every lookup reads fills the first cache line. */
    struct shard shard;
    const char *directory;
    const char *stream;
    uint64_t least;
    uint32_t row_bits; /* the tag included */
    uint32_t ending;
    uint8_t bucket_bits;
    uint8_t zero_bits;
    uint8_t tag_bits; /* below TAG_BITS only if there are no high bits */
    uint8_t high_bits;
    uint8_t mark_bits;

    struct list keys; /* of a text shard */
    struct bookmark *bookmarks;
    _Alignas(CACHE_LINE) struct coding codings[];
};

_Static_assert(offsetof(struct format1, keys) <= CACHE_LINE, "a lookup reads one line of a shard");

static inline const struct format1 *format1_of(const struct shard *shard)
{
    return (const struct format1 *)shard;
}

ALWAYS_INLINE struct spread format1_spread(const struct format1 *shard)
{
    return (struct spread){
        shard->shard.context->seed, {shard->ending, shard->shard.depth}, shard->bucket_bits};
}

/* The rows of a bucket are from `first` up to `end`. */
struct bucket {
    uint32_t first, end;
};

static inline size_t directory_entry_size(uint64_t rows)
{
    return rows <= UINT16_MAX ? 2 : 4;
}

ALWAYS_INLINE const char *format1_entry(const struct format1 *shard, size_t bucket_number)
{
    return shard->directory + bucket_number * directory_entry_size(shard->shard.rows);
}

ALWAYS_INLINE struct bucket format1_bucket_at(const struct format1 *shard, const char *entry)
{
    struct bucket bucket = LIKELY(shard->shard.rows <= UINT16_MAX)
                               ? (struct bucket){load16(entry), load16(entry + 2)}
                               : (struct bucket){load32(entry), load32(entry + 4)};

    bucket.end = MIN(bucket.end, shard->shard.rows);
    bucket.first = MIN(bucket.first, bucket.end);
    return bucket;
}

ALWAYS_INLINE uint64_t format1_tag_bit(const struct format1 *shard, struct bucket bucket,
                                       uint32_t row)
{
    return (uint64_t)bucket.first * shard->row_bits +
           (uint64_t)(row - bucket.first) * shard->tag_bits;
}

/* A hit's `group` is how far the end of its bucket lies ahead, which is also its hint. */
ALWAYS_INLINE struct hit format1_hit(const struct format1 *shard, struct bucket bucket,
                                     uint32_t row)
{
    uint64_t bit = (uint64_t)row * shard->row_bits + (uint64_t)(bucket.end - row) * shard->tag_bits;

    return (struct hit){&shard->shard, row, bucket.end - row, bit};
}

void format1_find_many(const struct shard_search *search);
struct hit format1_find(const struct shard *shard, struct cell key, uint64_t word);
