/*
 * Finds texts in grouped shards. A key that has a shape is packed, and compared so. A stored key
 * that is made of tokens is spelled out instead, since that is much quicker than finding tokens.
 *
 * Many keys go through the same steps a few dozen at a time, each step prefetching for the next.
 */
#include "dict/shard/grouped.h"
#include "dict/shard/tags.h"

#define AT_ONCE 32

/* A text on its way. */
struct seeker {
    const struct format2 *shard;
    struct span text; /* packed, and then without its first byte, if `is_packed` */
    bool is_packed;
    uint8_t tag;
    uint32_t bucket;
    struct group group;
    uint32_t index, end; /* of the rows that are left to compare */
    char packed[SHAPE_PACKED_ROOM];
};

ALWAYS_INLINE void find_entry(struct seeker *seeker, const struct shard *shard, uint64_t hash)
{
    struct place place = place_of_text(format2_of(shard)->bucket_bits, hash);

    seeker->shard = format2_of(shard);
    seeker->bucket = place.bucket;
    seeker->tag = (uint8_t)place.remainder;
    __builtin_prefetch(directory_entry(seeker->shard, place.bucket >> GROUP_BITS));
}

ALWAYS_INLINE uint32_t likely_index(const struct seeker *seeker)
{
    return (2 * (seeker->bucket % GROUP_BUCKETS) + 1) * seeker->group.count / (2 * GROUP_BUCKETS);
}

ALWAYS_INLINE void find_group(struct seeker *seeker)
{
    seeker->group = group_at(seeker->shard, seeker->bucket >> GROUP_BITS, true);

    uintptr_t counts = (uintptr_t)seeker->shard->shard.bytes + seeker->group.start;

    prefetch(counts);
    prefetch(counts + sizeof(uint64_t) + TAGS_AT_ONCE + likely_index(seeker));
}

ALWAYS_INLINE void pack_text(struct seeker *seeker, const struct column_code *code,
                             struct span text)
{
    size_t size =
        code && code->shapes.count > 0 ? shapes_pack(&code->shapes, text, seeker->packed) : 0;

    seeker->is_packed = size > 0;
    seeker->text = size > 0 ? (struct span){seeker->packed + 1, size - 1} : text;
    if (size > 0)
        seeker->tag = (uint8_t)seeker->packed[0];
}

/* Fetches a row, and what lies within `reach` of where its key probably is. */
ALWAYS_INLINE void fetch_row(const struct seeker *seeker, uint32_t index, size_t reach)
{
    const struct format2 *shard = seeker->shard;
    uintptr_t bytes = (uintptr_t)shard->shard.bytes;
    uint64_t mean = key_spacing_of(shard->least).mean;
    uintptr_t key = bytes + seeker->group.keys + (index * mean >> 8);

    prefetch(bytes + group_key_bit(shard, &seeker->group, index) / 8 - sizeof(uint32_t));
    prefetch(bytes + group_key_bit(shard, &seeker->group, index + 1) / 8);
    prefetch(key - reach);
    prefetch(key + (mean >> 9));
    prefetch(key + (mean >> 8) + reach);
}

ALWAYS_INLINE void find_tag(struct seeker *seeker)
{
    struct bucket bucket =
        group_bucket(seeker->shard, &seeker->group, seeker->bucket % GROUP_BUCKETS);

    seeker->end = bucket.first + bucket.count;
    seeker->index = tags_find(group_tags(seeker->shard, &seeker->group), bucket.first, seeker->end,
                              seeker->tag);
}

ALWAYS_INLINE bool is_key(const struct seeker *seeker, const struct column_code *code,
                          struct stored_key key)
{
    bool coded = code && !key.plain;

    if (coded && code->tokens.count > 0)
        return tokens_spell(&code->tokens, key.bytes, seeker->text);
    return coded == seeker->is_packed && span_equal(key.bytes, seeker->text);
}

ALWAYS_INLINE struct hit find_row(const struct seeker *seeker, const struct column_code *code)
{
    const struct format2 *shard = seeker->shard;
    const char *tags = group_tags(shard, &seeker->group);

    for (uint32_t index = seeker->index; index < seeker->end;
         index = tags_find(tags, index + 1, seeker->end, seeker->tag))
        if (LIKELY(is_key(seeker, code, group_text_key(shard, &seeker->group, index))))
            return group_hit(shard, &seeker->group, index);
    return (struct hit){.shard = NULL};
}

struct hit grouped_find_text(const struct shard *shard, struct span text, uint64_t hash)
{
    const struct column_code *code = codebook_column(shard->context->codebook, KEY_COLUMN);
    struct seeker seeker;

    find_entry(&seeker, shard, hash);
    find_group(&seeker);

    /* Guessing the row lets its read overlap with that of the counts. */
    fetch_row(&seeker, likely_index(&seeker), CACHE_LINE * 3 / 4);
    pack_text(&seeker, code, text);
    find_tag(&seeker);
    return find_row(&seeker, code);
}

void grouped_find_texts(const struct shard_search *search)
{
    const struct column_code *code =
        codebook_column(search->shards[0]->context->codebook, KEY_COLUMN);
    struct seeker seekers[AT_ONCE];

    for (size_t first = 0; first < search->count; first += AT_ONCE) {
        size_t count = MIN(search->count - first, AT_ONCE);
        const uint16_t *indexes = search->indexes + first;

        for (size_t i = 0; i < count; i++)
            find_entry(&seekers[i], search->shards[first + i], search->words[first + i]);
        for (size_t i = 0; i < count; i++)
            find_group(&seekers[i]);
        for (size_t i = 0; i < count; i++)
            pack_text(&seekers[i], code, cell_span(search->keys[indexes[i]]));
        for (size_t i = 0; i < count; i++) {
            find_tag(&seekers[i]);
            if (seekers[i].index < seekers[i].end)
                fetch_row(&seekers[i], seekers[i].index, seekers[i].is_packed ? 0 : CACHE_LINE / 4);
        }
        for (size_t i = 0; i < count; i++)
            search->hits[indexes[i]] = find_row(&seekers[i], code);
    }
}
