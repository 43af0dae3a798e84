/*
 * A lookup is a chain of reads that each miss the cache: the shard, its directory, the bucket and,
 * for text, the key. So keys move down a production line. At each step one key enters, and every
 * stage works on the key that the stage before it prefetched for some steps ago.
 */
#include "dict/run/search.h"

#include "dict/run/run_parts.h"
#include "dict/shard/layout.h"
#include "dict/shard/tags.h"

#define GROUP 256

/* Steps from one stage to the next: about the time that memory takes to answer. */
#define LAG ((size_t)8)

/* A key on its way through the stages. */
struct seeker {
    const struct shard *shard;
    uint64_t word;
    uint64_t kept; /* the remainder as the shard would keep it */
    uint32_t address;
    uint32_t index; /* of its key and hit */
    uint32_t bucket_number;
    uint32_t row;
    struct bucket bucket;
};

ALWAYS_INLINE int find_shard(struct seeker *seeker, struct run *run, struct error *error)
{
    int r = run_shard_at(run, seeker->address, &seeker->shard, error);

    __builtin_prefetch(seeker->shard);
    return r;
}

ALWAYS_INLINE void find_place(struct seeker *seeker)
{
    const struct shard *shard = seeker->shard;
    struct place place = place_of(&shard->spread, seeker->word);
    uint64_t above = place.remainder - shard->least;

    /* Rotating turns a stray low bit into a high one, which no row has. */
    seeker->kept = above >> shard->zero_bits | above << (-shard->zero_bits & 63);
    seeker->bucket_number = place.bucket;
    __builtin_prefetch(shard->directory + place.bucket * directory_entry_size(shard->rows));
    if (seeker->address & 1)
        __builtin_prefetch(&shard->keys);
}

ALWAYS_INLINE void find_bucket(struct seeker *seeker)
{
    const struct shard *shard = seeker->shard;
    struct bucket bucket = shard_bucket(shard, seeker->bucket_number);

    seeker->bucket = bucket;
    __builtin_prefetch(shard->stream + (uint64_t)bucket.first * shard->row_bits / 8);
    __builtin_prefetch(shard->stream + (uint64_t)bucket.end * shard->row_bits / 8);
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

ALWAYS_INLINE void find_row(struct seeker *seeker)
{
    seeker->row = match_remainder(seeker, seeker->bucket.first);
    if (seeker->row == seeker->bucket.end)
        return;
    __builtin_prefetch(seeker->shard->codings);
    if (seeker->address & 1)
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

ALWAYS_INLINE bool record_hit(const struct seeker *seeker, const struct cell *keys,
                              struct hit *hits)
{
    uint32_t row = seeker->address & 1 ? match_text(seeker, keys[seeker->index]) : seeker->row;

    if (row == seeker->bucket.end)
        return false;
    hits[seeker->index] = shard_hit(seeker->shard, seeker->bucket, row);
    return true;
}

/* Records the hits, keeps the seekers that missed, and returns how many those are. */
static int search_run(struct run *run, struct seeker *seekers, size_t count,
                      const struct cell *keys, struct hit *hits, struct error *error)
{
    int missed = 0;

    /* Before a stage's first key, its index wraps around and is out of range too. */
    for (size_t step = 0; step < count + 4 * LAG; step++) {
        int r = step < count ? find_shard(&seekers[step], run, error) : 0;

        if (UNLIKELY(r < 0))
            return r;
        if (step - LAG < count)
            find_place(&seekers[step - LAG]);
        if (step - 2 * LAG < count)
            find_bucket(&seekers[step - 2 * LAG]);
        if (step - 3 * LAG < count)
            find_row(&seekers[step - 3 * LAG]);
        if (step - 4 * LAG < count && !record_hit(&seekers[step - 4 * LAG], keys, hits))
            seekers[missed++] = seekers[step - 4 * LAG];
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
        int missed = search_run(runs[run], seekers, left, keys, hits, error);

        if (missed < 0)
            return missed;
        left = (size_t)missed;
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
