/*
 * A lookup is a chain of reads that each miss the cache: the shard, its directory, the bucket and,
 * for text, the key. So keys move through stages, and every stage works on the keys that
 * the stage before it prefetched for a while ago.
 *
 * They move a burst at a time. A prefetch that misses the TLB holds up the instructions behind it
 * until its page is found, so only prefetches that stand side by side look for their pages at once.
 */
#include "dict/shard/format1.h"
#include "dict/shard/format1_tags.h"

/* About as many pages as a CPU can look for at once. */
#define BURST ((size_t)6)

/* Keys from one stage to the next: about the time that memory takes to answer. */
#define LAG (2 * BURST)

/* Holds the keys that are between the first stage and the last. */
#define RING 64

/* Before a stage's first burst, `from` has wrapped around and is past the count too. */
#define FOR_BURST(i, from, count) \
    for (size_t(i) = (from), end = MIN((i) + BURST, (count)); (i) < end; (i)++)

/* A key on its way through the stages. */
struct seeker {
    const struct format1 *shard;
    uint64_t kept;           /* the remainder as the shard would keep it */
    const char *entry;       /* in the directory */
    const char *start, *end; /* of the bucket's bytes */
    struct bucket bucket;
    uint32_t row;
    uint8_t skip; /* bits from `start` to the first tag */
};

ALWAYS_INLINE void find_place(struct seeker *seeker, uint64_t word, bool text)
{
    const struct format1 *shard = seeker->shard;
    struct spread spread = format1_spread(shard);
    uint32_t text_bucket = (uint32_t)(word >> 16) & ((1U << shard->bucket_bits) - 1);
    struct place place =
        text ? (struct place){word >> 56, text_bucket} : place_of_number(&spread, word);
    uint64_t above = place.remainder - shard->least;

    /* Rotating turns a stray low bit into a high one, which no row has. */
    seeker->kept = above >> shard->zero_bits | above << (-shard->zero_bits & 63);
    seeker->entry = format1_entry(shard, place.bucket);
    if (text)
        __builtin_prefetch(&shard->keys);
}

ALWAYS_INLINE void find_bucket(struct seeker *seeker)
{
    const struct format1 *shard = seeker->shard;
    struct bucket bucket = format1_bucket_at(shard, seeker->entry);
    uint64_t bit = (uint64_t)bucket.first * shard->row_bits;

    seeker->bucket = bucket;
    seeker->start = shard->stream + bit / 8;
    seeker->skip = bit % 8;
    seeker->end = shard->stream + (uint64_t)bucket.end * shard->row_bits / 8;
}

/* The first row from `row` on whose remainder is the seeker's, or the bucket's end. */
ALWAYS_INLINE uint32_t match_remainder(const struct seeker *seeker, uint32_t row)
{
    const struct format1 *shard = seeker->shard;
    struct bucket bucket = seeker->bucket;

    if (UNLIKELY(shard->tag_bits < TAG_BITS)) {
        if (seeker->kept >> shard->tag_bits)
            return bucket.end;
        row += tags_find_narrow(shard->stream, format1_tag_bit(shard, bucket, row), shard->tag_bits,
                                bucket.end - row, (uint8_t)seeker->kept);
        return MIN(row, bucket.end);
    }
    do {
        struct matches matches = bit_tags_match(seeker->start + (row - bucket.first), seeker->skip,
                                                (uint8_t)seeker->kept);

        matches.bits &=
            (UINT64_C(1) << (MIN(bucket.end - row, matches.looked_at) << matches.shift)) - 1;
        for (; matches.bits; matches.bits &= matches.bits - 1) {
            uint32_t match = row + ((uint32_t)__builtin_ctzll(matches.bits) >> matches.shift);

            if (LIKELY(bits_get(shard->stream, format1_hit(shard, bucket, match).bit,
                                shard->high_bits) == seeker->kept >> TAG_BITS))
                return match;
        }
        row += matches.looked_at;
    } while (UNLIKELY(row < bucket.end));
    return bucket.end;
}

ALWAYS_INLINE void find_likely_text(struct seeker *seeker)
{
    seeker->row = match_remainder(seeker, seeker->bucket.first);
    if (seeker->row == seeker->bucket.end)
        return;
    list_prefetch(&seeker->shard->keys, seeker->row);
}

/* A text's remainder is only a hint, so the keys are compared. */
static uint32_t match_text(const struct seeker *seeker, struct cell key)
{
    uint32_t row = seeker->row;

    while (row < seeker->bucket.end && !cell_equal(list_get(&seeker->shard->keys, row), key))
        row = match_remainder(seeker, row + 1);
    return row;
}

ALWAYS_INLINE void find_row(const struct seeker *seeker, struct cell key, bool text,
                            struct hit *hit)
{
    uint32_t row = text ? match_text(seeker, key) : match_remainder(seeker, seeker->bucket.first);

    if (row < seeker->bucket.end) {
        __builtin_prefetch(seeker->shard->codings);
        *hit = format1_hit(seeker->shard, seeker->bucket, row);
    }
}

/* Compiled twice: numbers need one stage less than text. */
ALWAYS_INLINE void find_in_stages(const struct shard_search *search, bool text)
{
    const size_t count = search->count, last_stage = text ? 3 * LAG : 2 * LAG;
    struct seeker ring[RING];

    for (size_t step = 0; step < count + last_stage; step += BURST) {
        FOR_BURST (i, step, count) {
            ring[i % RING].shard = format1_of(search->shards[i]);
            find_place(&ring[i % RING], search->words[i], text);
        }
        FOR_BURST (i, step, count)
            __builtin_prefetch(ring[i % RING].entry);
        FOR_BURST (i, step - LAG, count)
            find_bucket(&ring[i % RING]);
        FOR_BURST (i, step - LAG, count)
            __builtin_prefetch(ring[i % RING].start);
        FOR_BURST (i, step - 2 * LAG, text ? count : 0)
            find_likely_text(&ring[i % RING]);
        FOR_BURST (i, step - last_stage, count)
            find_row(&ring[i % RING], search->keys[search->indexes[i]], text,
                     &search->hits[search->indexes[i]]);
        FOR_BURST (i, step - LAG, count)
            __builtin_prefetch(ring[i % RING].end);
    }
}

void format1_find_many(const struct shard_search *search)
{
    if (search->text)
        find_in_stages(search, true);
    else
        find_in_stages(search, false);
}

struct hit format1_find(const struct shard *shard, struct cell key, uint64_t word)
{
    struct seeker seeker = {.shard = format1_of(shard)};
    struct hit hit = {.shard = NULL};
    bool text = key.kind != CELL_NUMBER;

    find_place(&seeker, word, text);
    find_bucket(&seeker);
    if (text)
        find_likely_text(&seeker);
    find_row(&seeker, key, text, &hit);
    return hit;
}
