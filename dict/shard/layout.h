/*
 * The inside of a shard, for those who write, read and search it. docs/shards.md has the bytes.
 *
 * Rows lie in bucket order in one stream of bits, with no gaps. The directory gives each bucket's
 * first row. A bucket starts with the tags of all its rows, so one comparison finds a row:
 *
 *     | tag tag tag | high mark code code | high mark code code | high mark code code |
 *
 * A key's remainder, less the shard's `least` and its shared low zeros, is high << 8 | tag.
 */
#pragma once

#include "dict/shard/address.h"
#include "dict/shard/coding.h"
#include "dict/shard/shard.h"

#define TAG_BITS 8
#define CACHE_LINE ((size_t)64)

/* Zeros at a shard's end, so that wide loads stay inside it. */
#define SHARD_PADDING 24

struct shard {
    /* What every lookup reads fills the first cache line. */
    const char *directory;
    const char *stream;
    uint64_t least;
    struct spread spread;
    uint32_t rows;
    uint32_t row_bits; /* the tag included */
    uint8_t zero_bits;
    uint8_t tag_bits; /* below TAG_BITS only if there are no high bits */
    uint8_t high_bits;
    uint8_t mark_bits;
    uint32_t slot_count;

    uint64_t size;
    struct list keys; /* of a text shard */
    _Alignas(CACHE_LINE) struct coding codings[];
};

_Static_assert(offsetof(struct shard, size) <= CACHE_LINE, "a lookup reads one line of a shard");

/* The rows of a bucket are from `first` up to `end`. */
struct bucket {
    uint32_t first, end;
};

static inline size_t directory_entry_size(uint64_t rows)
{
    return rows <= UINT16_MAX ? 2 : 4;
}

ALWAYS_INLINE const char *shard_entry(const struct shard *shard, size_t bucket_number)
{
    return shard->directory + bucket_number * directory_entry_size(shard->rows);
}

/* Stays within the shard even if its mapping has failed since it was verified. */
ALWAYS_INLINE struct bucket shard_bucket_at(const struct shard *shard, const char *entry)
{
    struct bucket bucket = LIKELY(shard->rows <= UINT16_MAX)
                               ? (struct bucket){load16(entry), load16(entry + 2)}
                               : (struct bucket){load32(entry), load32(entry + 4)};

    bucket.end = MIN(bucket.end, shard->rows);
    bucket.first = MIN(bucket.first, bucket.end);
    return bucket;
}

ALWAYS_INLINE struct bucket shard_bucket(const struct shard *shard, size_t number)
{
    return shard_bucket_at(shard, shard_entry(shard, number));
}

ALWAYS_INLINE uint64_t shard_tag_bit(const struct shard *shard, struct bucket bucket, uint32_t row)
{
    return (uint64_t)bucket.first * shard->row_bits +
           (uint64_t)(row - bucket.first) * shard->tag_bits;
}

ALWAYS_INLINE struct hit shard_hit(const struct shard *shard, struct bucket bucket, uint32_t row)
{
    uint64_t bit = (uint64_t)row * shard->row_bits + (uint64_t)(bucket.end - row) * shard->tag_bits;

    return (struct hit){shard, bit, row};
}
