/* Takes keys to their shards in each run in turn, until they are found. */
#include "dict/run/run_private.h"
#include "dict/shard/address.h"

/* Fewer keys than this are not worth a search in stages. */
#define FEWEST_STAGED 4

static int search_for_shard(struct run *run, uint64_t word, bool text, const struct shard **shard,
                            struct error *error)
{
    uint32_t address = address_of(word, text, run->context.seed);
    struct region slot = {address & run->address_mask, bit_width(run->address_mask)};
    struct overlap overlap = run_overlap(run, (struct region){address, ADDRESS_BITS});
    size_t index;

    if (!overlap_next(&overlap, &index)) {
        *shard = &shard_empty;
        overlap = run_overlap(run, slot);

        /* A list that has turned to zeros would seem to have no shard here. */
        int r = image_check(run->image, error);

        if (r == 0 && !overlap_next(&overlap, &index))
            run->by_address[slot.ending] = *shard;
        return r;
    }

    int r = run_shard(run, index, shard, error);

    if (r == 0 && (*shard)->depth <= slot.depth)
        run->by_address[slot.ending] = *shard;
    return r;
}

/* What takes a key to its shard, copied from a run so that a loop can keep it in registers. */
struct router {
    struct run *run;
    const struct shard *_Atomic *by_address;
    uint64_t seed;
    uint32_t mask;
    unsigned depth;
};

ALWAYS_INLINE struct router router_of(struct run *run)
{
    return (struct router){run, run->by_address, run->context.seed, run->address_mask,
                           bit_width(run->address_mask)};
}

ALWAYS_INLINE int route(const struct router *router, uint64_t word, bool text,
                        const struct shard **shard, struct error *error)
{
    uint32_t address = address_to_depth(word, text, router->seed, router->depth);

    *shard =
        atomic_load_explicit(&router->by_address[address & router->mask], memory_order_acquire);
    return LIKELY(*shard) ? 0 : search_for_shard(router->run, word, text, shard, error);
}

ALWAYS_INLINE int fetch_for_keys(const struct run *run, const uint64_t *words, size_t count,
                                 bool text, struct error *error)
{
    return image_is_paged(run->image) ? run_fetch_for_keys(run, words, count, text, error) : 0;
}

static int find_one(struct run *const *runs, size_t run_count, struct cell key, struct hit *hit,
                    struct error *error)
{
    uint64_t word = word_of(key, runs[0]->context.seed);

    for (size_t i = 0; i < run_count && !hit->shard; i++) {
        const struct router router = router_of(runs[i]);
        const struct shard *shard;
        bool text = key.kind != CELL_NUMBER;
        int r = fetch_for_keys(runs[i], &word, 1, text, error)
                    ?: route(&router, word, text, &shard, error);

        if (UNLIKELY(r < 0))
            return r;
        *hit = shard_find(shard, key, word);
    }
    return 0;
}

static void keep_misses(struct shard_search *search)
{
    size_t kept = 0;

    for (size_t i = 0; i < search->count; i++) {
        search->words[kept] = search->words[i];
        search->indexes[kept] = search->indexes[i];
        kept += !search->hits[search->indexes[i]].shard;
    }
    search->count = kept;
}

/* Searches for the numbers among the keys, or for the texts, and returns how many there were. */
ALWAYS_INLINE int find_kind(struct run *const *runs, size_t run_count, struct shard_search *search,
                            size_t count, bool text, struct error *error)
{
    const uint64_t seed = runs[0]->context.seed;
    const struct cell *keys = search->keys;
    size_t taken = 0;

    for (size_t i = 0; i < count; i++) {
        if (keys[i].kind != (text ? CELL_BYTES : CELL_NUMBER))
            continue;
        search->words[taken] = word_of(keys[i], seed);
        search->indexes[taken++] = (uint16_t)i;
    }
    search->text = text;
    search->count = taken;

    for (size_t run = 0; run < run_count && search->count > 0; run++) {
        const struct router router = router_of(runs[run]);

        if (fetch_for_keys(runs[run], search->words, search->count, text, error) < 0)
            return -EIO;
        for (size_t i = 0, left = search->count; i < left; i++) {
            int r = route(&router, search->words[i], text, &search->shards[i], error);

            if (UNLIKELY(r < 0))
                return r;
        }
        shards_find(search);
        if (run + 1 < run_count)
            keep_misses(search);
    }
    return (int)taken;
}

static int find_many(struct run *const *runs, size_t run_count, const struct cell *keys,
                     size_t count, struct hit *hits, struct error *error)
{
    struct shard_search search;

    search.keys = keys;
    search.hits = hits;

    int r = find_kind(runs, run_count, &search, count, false, error);

    if (r >= 0 && (size_t)r < count)
        r = find_kind(runs, run_count, &search, count, true, error);
    return MIN(r, 0);
}

int runs_find(struct run *const *runs, size_t run_count, const struct cell *keys, size_t count,
              struct hit *hits, struct error *error)
{
    size_t done = 0;
    int r = 0;

    for (size_t i = 0; i < count; i++)
        hits[i].shard = NULL;
    if (run_count == 0)
        return 0;
    for (size_t some; r == 0 && count - done >= FEWEST_STAGED; done += some) {
        some = MIN(count - done, runs_batch_keys(runs, run_count));
        r = find_many(runs, run_count, keys + done, some, hits + done, error);
    }
    for (; r == 0 && done < count; done++)
        if (keys[done].kind == CELL_NUMBER || keys[done].kind == CELL_BYTES)
            r = find_one(runs, run_count, keys[done], &hits[done], error);
    return r;
}
