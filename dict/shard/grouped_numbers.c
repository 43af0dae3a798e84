/*
 * Finds numbers in grouped shards.
 *
 * A lookup is a chain of reads that each miss the cache: the directory, the group's tags, the row.
 * So keys move through stages, a few at a time, and each stage works on keys that the one before it
 * prefetched for a while ago. The stages have no branch that depends on the key.
 */
#include "dict/base/cpu.h"
#include "dict/shard/grouped.h"
#include "dict/shard/tags.h"

#define STEP 16

/* Keys from one stage to the next: about as many as pass while memory answers. */
#define LAG 32

/* A number as its shard would keep it. */
struct sought {
    uint64_t kept;
    uint32_t bucket;
};

ALWAYS_INLINE struct sought sought_in(const struct format2 *shard, uint64_t number, uint64_t seed)
{
    struct spread spread = {seed, {0, shard->shard.depth}, shard->bucket_bits};
    struct place place = place_of_number(&spread, number);
    uint64_t above = place.remainder - shard->least;

    /* Rotating turns a stray low bit into a high one, which no row has. */
    return (struct sought){above >> shard->shift | above << (-shard->shift & 63), place.bucket};
}

ALWAYS_INLINE bool row_has(const struct format2 *shard, uint64_t key_bit, uint64_t kept)
{
    uint64_t bits = load64(shard->shard.bytes + key_bit / 8) >> key_bit % 8;

    return (bits & ((UINT64_C(1) << shard->key_bits) - 1)) == kept >> TAG_BITS;
}

struct hit grouped_find_number(const struct shard *open, uint64_t number)
{
    const struct format2 *shard = format2_of(open);
    struct sought sought = sought_in(shard, number, open->context->seed);
    struct group group = group_at(shard, sought.bucket >> GROUP_BITS, false);
    uint32_t likely = (2 * (sought.bucket % GROUP_BUCKETS) + 1) * group.count / (2 * GROUP_BUCKETS);
    const char *tags = group_tags(shard, &group);
    uintptr_t row = (uintptr_t)open->bytes + group_key_bit(shard, &group, likely) / 8;

    /* Guessing the row lets its read overlap with that of the counts. */
    __builtin_prefetch(tags + likely);
    prefetch(row - CACHE_LINE / 2);
    prefetch(row + CACHE_LINE / 2);

    struct bucket bucket = group_bucket(shard, &group, sought.bucket % GROUP_BUCKETS);
    uint32_t end = bucket.first + bucket.count;

    for (uint32_t index = bucket.first;
         (index = tags_find(tags, index, end, (uint8_t)sought.kept)) < end; index++)
        if (LIKELY(row_has(shard, group_key_bit(shard, &group, index), sought.kept)))
            return group_hit(shard, &group, index);
    return (struct hit){.shard = NULL};
}

/* The keys of a search on their way, by their place in it. */
struct stages {
    uint64_t kept[SEARCH_KEYS];
    uint32_t buckets[SEARCH_KEYS];
    struct {
        uint32_t first, count, start;
        uint32_t index; /* of the first row whose tag matches */
    } groups[SEARCH_KEYS];
    uint16_t matched[SEARCH_KEYS + 1]; /* the keys that have such a row */
};

ALWAYS_INLINE struct group group_of_key(const struct stages *stages, size_t i)
{
    return (struct group){.number = stages->buckets[i] >> GROUP_BITS,
                          .first = stages->groups[i].first,
                          .count = stages->groups[i].count,
                          .start = stages->groups[i].start};
}

ALWAYS_INLINE void find_entry(const struct shard_search *search, struct stages *stages, size_t i,
                              uint64_t seed)
{
    const struct format2 *shard = format2_of(search->shards[i]);
    struct sought sought = sought_in(shard, search->words[i], seed);

    stages->kept[i] = sought.kept;
    stages->buckets[i] = sought.bucket;
    __builtin_prefetch(directory_entry(shard, sought.bucket >> GROUP_BITS));
}

ALWAYS_INLINE void find_group(const struct shard_search *search, struct stages *stages, size_t i)
{
    struct group group =
        group_at(format2_of(search->shards[i]), stages->buckets[i] >> GROUP_BITS, false);

    stages->groups[i].first = group.first;
    stages->groups[i].count = group.count;
    stages->groups[i].start = group.start;
}

ALWAYS_INLINE void fetch_tags(const struct shard_search *search, const struct stages *stages,
                              size_t i)
{
    const char *counts = search->shards[i]->bytes + stages->groups[i].start;

    __builtin_prefetch(counts);
    prefetch((uintptr_t)counts + sizeof(uint64_t) + TAGS_AT_ONCE +
             stages->buckets[i] % GROUP_BUCKETS * stages->groups[i].count / GROUP_BUCKETS);
}

/* Returns whether the key may be there. A crowded bucket's later tags are left to find_row. */
ALWAYS_INLINE bool find_tag(const struct shard_search *search, struct stages *stages, size_t i)
{
    const struct format2 *shard = format2_of(search->shards[i]);
    struct group group = group_of_key(stages, i);
    struct bucket bucket = group_bucket(shard, &group, stages->buckets[i] % GROUP_BUCKETS);
    unsigned matches =
        tags_match(group_tags(shard, &group) + bucket.first, (uint8_t)stages->kept[i]);
    uint32_t skipped = (uint32_t)__builtin_ctz(matches | 1U << TAGS_AT_ONCE);
    bool matched = skipped < bucket.count;
    uint64_t row = group_key_bit(shard, &group, bucket.first + skipped) / 8;
    uintptr_t wanted = (uintptr_t)shard->shard.bytes + (matched ? row : group.start);

    prefetch(wanted);
    prefetch(wanted + sizeof(uint64_t) - 1);
    stages->groups[i].index = skipped < TAGS_AT_ONCE ? bucket.first + skipped : UINT32_MAX;
    return matched;
}

ALWAYS_INLINE void find_row(const struct shard_search *search, const struct stages *stages,
                            size_t i)
{
    const struct format2 *shard = format2_of(search->shards[i]);
    struct group group = group_of_key(stages, i);
    struct hit *hit = &search->hits[search->indexes[i]];
    uint32_t index = stages->groups[i].index;

    if (LIKELY(index != UINT32_MAX &&
               row_has(shard, group_key_bit(shard, &group, index), stages->kept[i])))
        *hit = group_hit(shard, &group, index);
    else
        *hit = grouped_find_number(&shard->shard, search->words[i]);
}

ALWAYS_INLINE void find_in_stages(const struct shard_search *search)
{
    const size_t count = search->count;
    const uint64_t seed = search->shards[0]->context->seed;
    struct stages stages;
    size_t matched = 0, done = 0;

    for (size_t i = 0; i < count; i++)
        find_entry(search, &stages, i, seed);
    for (size_t i = 0; i < count; i++)
        find_group(search, &stages, i);

    for (size_t step = 0; step < count + LAG; step += STEP) {
        for (size_t i = step; i < MIN(step + STEP, count); i++)
            fetch_tags(search, &stages, i);
        for (size_t ready = matched - MIN(matched, LAG); done < ready; done++)
            find_row(search, &stages, stages.matched[done]);
        for (size_t i = step - LAG; step >= LAG && i < MIN(step - LAG + STEP, count); i++) {
            stages.matched[matched] = (uint16_t)i;
            matched += find_tag(search, &stages, i);
        }
    }
    for (; done < matched; done++)
        find_row(search, &stages, stages.matched[done]);
}

void grouped_find_numbers(const struct shard_search *search)
{
    find_in_stages(search);
}

TARGET_AVX2 void grouped_find_numbers_avx2(const struct shard_search *search)
{
    find_in_stages(search);
}
