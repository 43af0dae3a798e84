/*
 * A lookup is three dependent reads that each miss the cache: the shard, its directory, the bucket.
 * So keys go in groups, one stage at a time, and each stage prefetches what the next will read. By
 * the time a stage is through its group, the first of those lines have arrived.
 */
#include "dict/search.h"

#include "dict/layout.h"
#include "dict/run_parts.h"
#include "dict/tags.h"

#define GROUP 64

/* A key on its way through the stages. */
struct seeker {
    const struct shard *shard;
    uint64_t word;
    uint64_t kept; /* the remainder as the shard would keep it */
    uint32_t address;
    uint32_t index; /* of its key and hit */
    uint32_t bucket_number;
    struct bucket bucket;
};

static int find_shards(struct run *run, struct seeker *seekers, size_t count, struct error *error)
{
    for (struct seeker *seeker = seekers; seeker < seekers + count; seeker++) {
        int r = run_shard_at(run, seeker->address, &seeker->shard, error);

        if (UNLIKELY(r < 0))
            return r;
        __builtin_prefetch(seeker->shard);
        __builtin_prefetch(&seeker->shard->slot_count);
    }
    return 0;
}

static void find_places(struct seeker *seekers, size_t count)
{
    for (struct seeker *seeker = seekers; seeker < seekers + count; seeker++) {
        const struct shard *shard = seeker->shard;
        struct place place = place_of(&shard->spread, seeker->word);
        uint64_t above = place.remainder - shard->least;

        /* Rotating turns a stray low bit into a high one, which no row has. */
        seeker->kept = above >> shard->zero_bits | above << (-shard->zero_bits & 63);
        seeker->bucket_number = place.bucket;
        __builtin_prefetch(shard->directory + place.bucket * directory_entry_size(shard->rows));
        __builtin_prefetch(shard->codings);
    }
}

static void find_buckets(struct seeker *seekers, size_t count)
{
    for (struct seeker *seeker = seekers; seeker < seekers + count; seeker++) {
        const struct shard *shard = seeker->shard;
        struct bucket bucket = shard_bucket(shard, seeker->bucket_number);

        seeker->bucket = bucket;
        __builtin_prefetch(shard->stream + (uint64_t)bucket.first * shard->row_bits / 8);
        __builtin_prefetch(shard->stream + (uint64_t)bucket.end * shard->row_bits / 8);
    }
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
    while (row < bucket.end) {
        struct matches matches =
            tags_match(shard->stream, shard_tag_bit(shard, bucket, row), (uint8_t)seeker->kept);

        for (; matches.bits; matches.bits &= matches.bits - 1) {
            uint32_t match = row + ((uint32_t)__builtin_ctzll(matches.bits) >> matches.shift);

            if (match >= bucket.end)
                return bucket.end;
            if (LIKELY(bits_get(shard->stream, shard_hit(shard, bucket, match).bit,
                                shard->high_bits) == seeker->kept >> TAG_BITS))
                return match;
        }
        row += matches.looked_at;
    }
    return bucket.end;
}

/* A text's remainder is only a hint, so text has one more stage: comparing the keys. */
static uint32_t match_text(const struct seeker *seeker, uint32_t row, struct cell key)
{
    while (row < seeker->bucket.end && !cell_equal(list_get(&seeker->shard->keys, row), key))
        row = match_remainder(seeker, row + 1);
    return row;
}

/* Records the hits, keeps the seekers that missed, and returns how many those are. */
static size_t find_rows(struct seeker *seekers, size_t count, const struct cell *keys,
                        struct hit *hits)
{
    uint32_t rows[GROUP];
    size_t missed = 0;

    for (size_t i = 0; i < count; i++) {
        const struct list *texts = &seekers[i].shard->keys;

        rows[i] = match_remainder(&seekers[i], seekers[i].bucket.first);
        if (seekers[i].address & 1 && rows[i] < seekers[i].bucket.end)
            list_prefetch(texts, rows[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct seeker *seeker = &seekers[i];
        uint32_t row =
            seeker->address & 1 ? match_text(seeker, rows[i], keys[seeker->index]) : rows[i];

        if (row < seeker->bucket.end)
            hits[seeker->index] = shard_hit(seeker->shard, seeker->bucket, row);
        else
            seekers[missed++] = *seeker;
    }
    return missed;
}

static int search_group(struct run *const *runs, size_t run_count, const struct cell *keys,
                        size_t count, struct hit *hits, struct error *error)
{
    struct seeker seekers[GROUP];
    uint64_t seed = runs[0]->seed;
    size_t left = 0;

    for (uint32_t i = 0; i < count; i++) {
        if (UNLIKELY(keys[i].kind == CELL_NULL))
            continue;

        struct seeker *seeker = &seekers[left++];

        seeker->index = i;
        seeker->word = word_of(keys[i], seed);
        seeker->address = address_of(seeker->word, keys[i].kind != CELL_NUMBER, seed);
    }
    for (size_t run = 0; run < run_count && left > 0; run++) {
        int r = find_shards(runs[run], seekers, left, error);

        if (r < 0)
            return r;
        find_places(seekers, left);
        find_buckets(seekers, left);
        left = find_rows(seekers, left, keys, hits);
    }
    return 0;
}

int search(struct run *const *runs, size_t run_count, const struct cell *keys, size_t count,
           struct hit *hits, struct error *error)
{
    int r = 0;

    for (size_t i = 0; i < count; i++)
        hits[i].shard = NULL;
    for (size_t done = 0; r == 0 && run_count > 0 && done < count; done += GROUP)
        r = search_group(runs, run_count, keys + done, MIN(count - done, GROUP), hits + done,
                         error);
    return r;
}
