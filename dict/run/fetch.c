/* Has the shards of a paged run at hand before they are read. */
#include "dict/run/run_private.h"
#include "dict/shard/address.h"

/* What is fetched beyond a shard's own bytes, on average. */
#define FETCH_OVERHEAD (64 * KIB)

static size_t shards_in_window(const struct run *run)
{
    return CLAMP(run->image->window / (run->figures.bytes / run->shard_count + FETCH_OVERHEAD), 1,
                 MOST_FETCHED_SHARDS);
}

size_t runs_batch_keys(struct run *const *runs, size_t run_count)
{
    size_t keys = SEARCH_KEYS;

    for (size_t i = 0; i < run_count; i++) {
        size_t room = image_is_paged(runs[i]->image) ? shards_in_window(runs[i]) : SEARCH_KEYS;

        keys = MIN(keys, room);
    }
    return keys;
}

int run_fetch_shards(const struct run *run, const size_t *indexes, size_t count,
                     struct error *error)
{
    struct span parts[MOST_FETCHED_SHARDS];

    for (size_t i = 0; i < count; i++)
        parts[i] = run_entry(run, indexes[i]).bytes;
    return count > 0 ? image_fetch_all(run->image, parts, count, error) : 0;
}

int run_fetch_for_keys(const struct run *run, const uint64_t *words, size_t count, bool text,
                       struct error *error)
{
    size_t indexes[MOST_FETCHED_SHARDS], found = 0;

    /* There are more only if the run has just become paged. */
    for (size_t i = 0; i < count && found < MOST_FETCHED_SHARDS; i++) {
        struct region place = {address_of(words[i], text, run->context.seed), ADDRESS_BITS};
        struct overlap overlap = run_overlap(run, place);

        found += overlap_next(&overlap, &indexes[found]);
    }
    return run_fetch_shards(run, indexes, found, error);
}

int run_fetch_ahead(const struct run *run, size_t index, struct error *error)
{
    if (!image_is_paged(run->image))
        return 0;

    size_t indexes[MOST_FETCHED_SHARDS], group = shards_in_window(run), count = 0;

    for (; index % group == 0 && count < MIN(group, run->shard_count - index); count++)
        indexes[count] = index + count;
    return run_fetch_shards(run, indexes, count, error);
}
