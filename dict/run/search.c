/*
 * A lookup is a chain of reads that each miss the cache: the shard, its directory, the bucket and,
 * for text, the key. So keys move down a production line, and every stage works on the keys that
 * the stage before it prefetched for a while ago.
 *
 * They move a burst at a time. A prefetch that misses the TLB holds up the instructions behind it
 * until its page is found, so only prefetches that stand side by side look for their pages at once.
 */
#include "dict/run/search.h"

#include "dict/run/run_parts.h"
#include "dict/shard/layout.h"
#include "dict/shard/tags.h"

#define GROUP 256

/* About as many pages as a CPU can look for at once. */
#define BURST ((size_t)6)

/* Keys from one stage to the next: about the time that memory takes to answer. */
#define LAG (2 * BURST)

/* Before a stage's first burst, `from` has wrapped around and is past the count too. */
#define FOR_BURST(i, from, count) \
    for (size_t(i) = (from), end = MIN((i) + BURST, (count)); (i) < end; (i)++)

/* A key on its way through the stages. */
struct seeker {
    const struct shard *shard;
    uint64_t kept;           /* the remainder as the shard would keep it */
    const char *entry;       /* in the directory */
    const char *start, *end; /* of the bucket's bytes */
    struct bucket bucket;
    uint32_t row;
    uint8_t skip; /* bits from `start` to the first tag */
};

/* Keys that are all numbers or all text, and that no run has had so far. */
struct line {
    const struct cell *keys;
    struct hit *hits;
    size_t count;
    uint64_t words[GROUP];
    uint32_t addresses[GROUP];
    uint32_t indexes[GROUP]; /* into `keys` and `hits` */
};

ALWAYS_INLINE void find_place(struct seeker *seeker, uint64_t word, bool text)
{
    const struct shard *shard = seeker->shard;
    struct place place =
        text ? place_of_text(&shard->spread, word) : place_of_number(&shard->spread, word);
    uint64_t above = place.remainder - shard->least;

    /* Rotating turns a stray low bit into a high one, which no row has. */
    seeker->kept = above >> shard->zero_bits | above << (-shard->zero_bits & 63);
    seeker->entry = shard_entry(shard, place.bucket);
    if (text)
        __builtin_prefetch(&shard->keys);
}

ALWAYS_INLINE void find_bucket(struct seeker *seeker)
{
    const struct shard *shard = seeker->shard;
    struct bucket bucket = shard_bucket_at(shard, seeker->entry);
    uint64_t bit = (uint64_t)bucket.first * shard->row_bits;

    seeker->bucket = bucket;
    seeker->start = shard->stream + bit / 8;
    seeker->skip = bit % 8;
    seeker->end = shard->stream + (uint64_t)bucket.end * shard->row_bits / 8;
}

/* The first row from `row` on whose remainder is the seeker's, or the bucket's end. */
ALWAYS_INLINE uint32_t match_remainder(const struct seeker *seeker, uint32_t row)
{
    const struct shard *shard = seeker->shard;
    struct bucket bucket = seeker->bucket;

    if (UNLIKELY(shard->tag_bits < TAG_BITS)) {
        if (seeker->kept >> shard->tag_bits)
            return bucket.end;
        row += tags_find_narrow(shard->stream, shard_tag_bit(shard, bucket, row), shard->tag_bits,
                                bucket.end - row, (uint8_t)seeker->kept);
        return MIN(row, bucket.end);
    }
    do {
        struct matches matches =
            tags_match(seeker->start + (row - bucket.first), seeker->skip, (uint8_t)seeker->kept);

        matches.bits &=
            (UINT64_C(1) << (MIN(bucket.end - row, matches.looked_at) << matches.shift)) - 1;
        for (; matches.bits; matches.bits &= matches.bits - 1) {
            uint32_t match = row + ((uint32_t)__builtin_ctzll(matches.bits) >> matches.shift);

            if (LIKELY(bits_get(shard->stream, shard_hit(shard, bucket, match).bit,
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

/* Records a key's hit; or keeps it for the next run, as the next of those `missed`. */
ALWAYS_INLINE void find_row(const struct seeker *seeker, struct line *line, size_t at, bool text,
                            size_t *missed)
{
    uint32_t index = line->indexes[at];
    uint32_t row = text ? match_text(seeker, line->keys[index])
                        : match_remainder(seeker, seeker->bucket.first);

    if (row < seeker->bucket.end) {
        __builtin_prefetch(seeker->shard->codings);
        line->hits[index] = shard_hit(seeker->shard, seeker->bucket, row);
        return;
    }
    line->words[*missed] = line->words[at];
    line->addresses[*missed] = line->addresses[at];
    line->indexes[(*missed)++] = index;
}

/* Compiled twice: numbers need one stage less than text. */
ALWAYS_INLINE int search_run(struct run *run, struct line *line, bool text, struct error *error)
{
    const size_t count = line->count, last_stage = text ? 3 * LAG : 2 * LAG;
    struct seeker seekers[GROUP];
    size_t missed = 0;

    for (size_t i = 0; i < count; i++) {
        int r = run_shard_at(run, line->addresses[i], &seekers[i].shard, error);

        if (UNLIKELY(r < 0))
            return r;
        __builtin_prefetch(seekers[i].shard);
    }

    for (size_t step = 0; step < count + last_stage; step += BURST) {
        FOR_BURST (i, step, count)
            find_place(&seekers[i], line->words[i], text);
        FOR_BURST (i, step, count)
            __builtin_prefetch(seekers[i].entry);
        FOR_BURST (i, step - LAG, count)
            find_bucket(&seekers[i]);
        FOR_BURST (i, step - LAG, count)
            __builtin_prefetch(seekers[i].start);
        FOR_BURST (i, step - 2 * LAG, text ? count : 0)
            find_likely_text(&seekers[i]);
        FOR_BURST (i, step - last_stage, count)
            find_row(&seekers[i], line, i, text, &missed);
        FOR_BURST (i, step - LAG, count)
            __builtin_prefetch(seekers[i].end);
    }
    line->count = missed;
    return 0;
}

/* Searches for the numbers among up to GROUP keys, or for the texts, and returns their count. */
ALWAYS_INLINE int search_kind(struct run *const *runs, size_t run_count, const struct cell *keys,
                              size_t count, struct hit *hits, bool text, struct error *error)
{
    const uint64_t seed = runs[0]->seed;
    struct line line;
    size_t taken = 0;
    int r = 0;

    for (uint32_t i = 0; i < count; i++) {
        if (keys[i].kind != (text ? CELL_BYTES : CELL_NUMBER))
            continue;
        line.words[taken] = word_of(keys[i], seed);
        line.addresses[taken] = address_of(line.words[taken], text, seed);
        line.indexes[taken++] = i;
    }
    line.keys = keys;
    line.hits = hits;
    line.count = taken;
    for (size_t run = 0; r == 0 && run < run_count && line.count > 0; run++)
        r = search_run(runs[run], &line, text, error);
    return r < 0 ? r : (int)taken;
}

int search(struct run *const *runs, size_t run_count, const struct cell *keys, size_t count,
           struct hit *hits, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        hits[i].shard = NULL;
    for (size_t done = 0; run_count > 0 && done < count; done += GROUP) {
        size_t group = MIN(count - done, GROUP);
        int r = search_kind(runs, run_count, keys + done, group, hits + done, false, error);

        if (r >= 0 && (size_t)r < group)
            r = search_kind(runs, run_count, keys + done, group, hits + done, true, error);
        if (r < 0)
            return r;
    }
    return 0;
}
