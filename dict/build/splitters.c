#include "dict/build/splitters.h"

#include "dict/index/row.h"
#include "dict/schema/order.h"

/* So many rows are sorted within the second-level cache. */
#define BUCKET_ROWS 8192

/* With more buckets, dealing rows out writes to more pages than the TLB holds. */
#define MOST_SPLITTERS 2047

#define SAMPLES_A_SPLITTER 8

/* The start of a key splits as well as all of it, unless keys are alike for this long. */
#define LONGEST_SPLITTER 256

static size_t common_size(struct span a, struct span b)
{
    size_t size = 0;

    while (size < MIN(a.size, b.size) && a.data[size] == b.data[size])
        size++;
    return size;
}

static uint64_t first_word(struct span key)
{
    uint64_t word = 0;

    if (LIKELY(key.size >= sizeof(word)))
        return __builtin_bswap64(load64(key.data));
    for (size_t i = 0; i < key.size; i++)
        word |= (uint64_t)(uint8_t)key.data[i] << (56 - 8 * i);
    return word;
}

static struct span splitter(const struct splitters *splitters, size_t index)
{
    return string_bytes(splitters->keys[index].string);
}

/* Keeps every few of the sorted samples, but no two that are equal. */
static void thin_out(struct splitters *splitters, size_t samples)
{
    for (size_t i = SAMPLES_A_SPLITTER - 1; i < samples; i += SAMPLES_A_SPLITTER)
        if (splitters->count == 0 ||
            !span_equal(splitter(splitters, splitters->count - 1), splitter(splitters, i)))
            splitters->keys[splitters->count++] = splitters->keys[i];
    if (splitters->count == 0)
        return;
    splitters->shared = splitter(splitters, 0);
    splitters->shared.size =
        common_size(splitters->shared, splitter(splitters, splitters->count - 1));
    for (size_t i = 0; i < splitters->count; i++)
        splitters->keys[i].word =
            first_word(span_from(splitter(splitters, i), splitters->shared.size));
}

int splitters_draw(struct splitters *splitters, const struct indexing *indexing,
                   const struct schema *schema, const struct column *column, struct run *run,
                   struct error *error)
{
    CLEANUP(buffer_free) struct buffer room = {.grant = indexing->grant};
    CLEANUP(arena_free) struct arena scratch = {.grant = indexing->grant};
    size_t wanted = MIN(run_figures(run).rows / BUCKET_ROWS, MOST_SPLITTERS) * SAMPLES_A_SPLITTER;
    size_t each = sizeof(struct sorted_string) + STRING_HEAD_SIZE + LONGEST_SPLITTER, samples = 0;
    uint64_t random = clock_now();

    if (wanted == 0)
        return 0;

    int r = workspace_open(&splitters->sample, wanted * each + SLACK, indexing->grant,
                           indexing->context->spill, error);

    if (r < 0)
        return r;
    splitters->keys = splitters->sample.data;

    char *strings = (char *)(splitters->keys + wanted), *end = strings;

    for (size_t i = 0; i < wanted; i++) {
        const struct shard *shard;

        r = run_shard(run, i * run_shard_count(run) / wanted, &shard, error);
        if (r < 0)
            return r;
        arena_clear(&scratch);

        struct hit hit =
            shard_row(shard, (uint32_t)(scramble(random += GOLDEN_RATIO) % shard->rows), 0);
        struct cell cell = row_cell(schema, column, &hit, &scratch);

        if (cell.kind == CELL_NULL)
            continue;

        struct span key = sort_key_of_cell(column, cell, &room);

        end = string_put(end, 0, (struct span){key.data, MIN(key.size, LONGEST_SPLITTER)});
        samples++;
    }
    strings_sort(strings, samples, splitters->keys);
    thin_out(splitters, samples);
    return 0;
}

void splitters_free(struct splitters *splitters)
{
    workspace_close(&splitters->sample);
}

/* The first splitter whose word is at least this. The loop has no branch to miss. */
static size_t first_reaching(const struct splitters *splitters, uint128_t word)
{
    size_t low = 0;

    for (size_t count = splitters->count; count > 0; count /= 2)
        low += (count - count / 2) & -(size_t)(splitters->keys[low + count / 2].word < word);
    return low;
}

size_t splitters_bucket(const struct splitters *splitters, struct span key)
{
    size_t shared = splitters->shared.size;

    if (shared > 0 && !span_starts_with(key, splitters->shared))
        return sort_key_compare(key, splitters->shared) < 0 ? 0 : 2 * splitters->count;

    uint64_t word = first_word(span_from(key, shared));
    size_t low = first_reaching(splitters, word);

    if (low == splitters->count || splitters->keys[low].word != word)
        return 2 * low;
    for (size_t high = first_reaching(splitters, (uint128_t)word + 1); low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = sort_key_compare(key, splitter(splitters, middle));

        if (order == 0)
            return 2 * middle + 1;
        high = order < 0 ? middle : high;
        low = order < 0 ? low : middle + 1;
    }
    return 2 * low;
}

size_t splitters_depth(const struct splitters *splitters, size_t bucket)
{
    if (bucket == 0 || bucket >= 2 * splitters->count)
        return 0;
    return common_size(splitter(splitters, (bucket - 1) / 2), splitter(splitters, bucket / 2));
}
