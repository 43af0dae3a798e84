/*
 * A grouped shard is a hash table with no empty places. A bucket has 2.5 to 5 rows on average, and
 * 16 buckets make a group. The directory lists only groups, so it stays in the CPU's cache, and all
 * else that a lookup reads lies in one page:
 *
 *     | 16 counts of 4 bits | a tag for each row | key mark code code | key mark ... | text keys |
 *
 * The counts lead to the bucket's tags, and one vector comparison finds the row.
 *
 * A number's remainder, less the shard's `least` and `shift` low zeros, is key << 8 | tag.
 *
 * A text's tag is the top of its hash or, if a shape has packed it, its first byte. Its `key` tells
 * where its bytes end, as a distance from where they would if all had the mean size; and in `shift`
 * low bits, whether they are plain although the codebook has a coding for keys.
 */
#pragma once

#include "dict/shard/format2.h"

#define TAG_BITS 8
#define GROUP_BITS 4
#define GROUP_BUCKETS (1U << GROUP_BITS)
#define MOST_COUNT 15U

/* The counts, and a byte so that each group can start on a whole one. */
#define GROUP_OVERHEAD 9

/*
 * Counts from this up mark a crowded group. Their low half is its place in a table that the head's
 * `extra` points to, and there each bucket's end takes 4 bytes.
 */
#define CROWDED (UINT64_MAX << 32)
#define CROWDED_ENTRY_SIZE (GROUP_BUCKETS * sizeof(uint32_t))

/* In a shard of text, the head's `least` is these two. */
struct key_spacing {
    uint32_t mean; /* with 8 bits after the point */
    uint32_t bias;
};

ALWAYS_INLINE struct key_spacing key_spacing_of(uint64_t least)
{
    return (struct key_spacing){(uint32_t)least, (uint32_t)(least >> 32)};
}

/* An entry has the group's first row, and for text how many bytes of keys come before it. */
static inline size_t directory_entry_size(uint64_t rows, bool text)
{
    return (rows <= UINT16_MAX ? 2U : 4U) + (text ? sizeof(uint32_t) : 0);
}

/* From the first group, and without the text keys before it. */
ALWAYS_INLINE uint64_t group_offset(uint64_t number, uint64_t first_row, uint32_t row_bits)
{
    return number * GROUP_OVERHEAD + first_row * row_bits / 8;
}

struct group {
    uint32_t number;
    uint32_t first; /* row */
    uint32_t count;
    uint32_t start; /* the offset of its counts */
    uint32_t keys;  /* the offset of its text keys */
    uint32_t keys_size;
};

ALWAYS_INLINE const char *directory_entry(const struct format2 *shard, uint32_t number)
{
    return shard->shard.bytes + shard->body + (size_t)number * shard->entry_size;
}

ALWAYS_INLINE uint32_t first_row_at(const struct format2 *shard, const char *entry)
{
    return MIN(LIKELY(shard->shard.rows <= UINT16_MAX) ? load16(entry) : load32(entry),
               shard->shard.rows);
}

/* `text` is the shard's, and a constant where speed matters. The group lies within the shard. */
ALWAYS_INLINE struct group group_at(const struct format2 *shard, uint32_t number, bool text)
{
    const char *entry = directory_entry(shard, number), *next = entry + shard->entry_size;
    uint32_t end = first_row_at(shard, next), first = MIN(first_row_at(shard, entry), end);
    struct group group = {
        number,      first,
        end - first, shard->rows_start + (uint32_t)group_offset(number, first, shard->row_bits),
        0,           0};

    if (text) {
        uint32_t keys =
            shard->rows_start + (uint32_t)group_offset(number + 1, end, shard->row_bits);
        uint32_t after = MIN(load32(next + shard->entry_size - 4), shard->size - keys);
        uint32_t before = MIN(load32(next - 4), after);

        group.start += before;
        group.keys = keys + before;
        group.keys_size = after - before;
    }
    return group;
}

ALWAYS_INLINE const char *group_tags(const struct format2 *shard, const struct group *group)
{
    return shard->shard.bytes + group->start + sizeof(uint64_t);
}

/* Where the `key` of a group's row starts. */
ALWAYS_INLINE uint64_t group_key_bit(const struct format2 *shard, const struct group *group,
                                     uint32_t index)
{
    return 8 * ((uint64_t)group->start + sizeof(uint64_t) + group->count) +
           (uint64_t)index * (shard->row_bits - TAG_BITS);
}

ALWAYS_INLINE struct hit group_hit(const struct format2 *shard, const struct group *group,
                                   uint32_t index)
{
    return (struct hit){&shard->shard, group->first + index, group->number,
                        group_key_bit(shard, group, index) + shard->key_bits};
}

/* The rows of a bucket, counted within its group. */
struct bucket {
    uint32_t first, count;
};

struct bucket crowded_bucket(const struct format2 *shard, uint64_t counts, unsigned number);

ALWAYS_INLINE struct bucket group_bucket(const struct format2 *shard, const struct group *group,
                                         unsigned number)
{
    const uint64_t low_halves = UINT64_C(0x0f0f0f0f0f0f0f0f), ones = UINT64_C(0x0101010101010101);
    uint64_t counts = load64(shard->shard.bytes + group->start);
    uint64_t before = counts & ((UINT64_C(1) << 4 * number) - 1);
    struct bucket bucket = {
        (uint32_t)(((before & low_halves) + (before >> 4 & low_halves)) * ones >> 56),
        counts >> 4 * number & MOST_COUNT,
    };

    if (UNLIKELY(counts >= CROWDED))
        bucket = crowded_bucket(shard, counts, number);
    bucket.first = MIN(bucket.first, group->count);
    bucket.count = MIN(bucket.count, group->count - bucket.first);
    return bucket;
}

/* A text key as it is stored. */
struct stored_key {
    struct span bytes;
    bool plain;
};

ALWAYS_INLINE uint64_t key_end(const struct format2 *shard, uint32_t index, uint64_t key)
{
    struct key_spacing spacing = key_spacing_of(shard->least);

    return ((index + UINT64_C(1)) * spacing.mean >> 8) + (key >> shard->shift) - spacing.bias;
}

ALWAYS_INLINE struct stored_key group_text_key(const struct format2 *shard,
                                               const struct group *group, uint32_t index)
{
    uint32_t previous = index - (index > 0);
    uint64_t key = format2_bits(shard, group_key_bit(shard, group, index), shard->key_bits);
    uint64_t before = format2_bits(shard, group_key_bit(shard, group, previous), shard->key_bits);
    uint64_t end = MIN(key_end(shard, index, key), group->keys_size);
    uint64_t start = index > 0 ? MIN(key_end(shard, previous, before), end) : 0;

    return (struct stored_key){{shard->shard.bytes + group->keys + start, end - start},
                               key & shard->shift};
}

struct hit grouped_find_number(const struct shard *open, uint64_t number);
struct hit grouped_find_text(const struct shard *shard, struct span text, uint64_t hash);
void grouped_find_texts(const struct shard_search *search);

/* Twins: the second needs the instructions that cpu_has_avx2 asks for. */
void grouped_find_numbers(const struct shard_search *search);
void grouped_find_numbers_avx2(const struct shard_search *search);
