/*
 * A sample sort. The run's shards are cut into stripes, which threads take in turn, twice: first to
 * find each row's bucket and measure the buckets, then to copy the rows' sort keys to them. Last,
 * threads take the buckets, each of which is sorted within the cache.
 *
 * All that grows with the run is a workspace, and is written in a few thousand streams at most, so
 * a run of any size is sorted within work_mem.
 */
#include "dict/build/sorted_build.h"

#include "dict/base/parallel.h"
#include "dict/build/run_cells.h"
#include "dict/build/splitters.h"
#include "dict/index/sorted.h"
#include "dict/schema/order.h"

#define STRIPES_A_THREAD 4
#define MOST_STRIPES 64
#define WRITE_SIZE (128 * KIB)

struct bucket {
    size_t depth;          /* its keys are kept from this byte on */
    uint64_t first, count; /* its positions in the index */
    size_t start;          /* of its strings */
};

/* What one stripe gives to one bucket. */
struct share {
    uint64_t rows;
    size_t bytes; /* once all are measured: where its next string goes */
};

struct sorter {
    const struct indexing *indexing;
    const struct schema *schema;
    const struct column *column;
    struct sorted_index index;
    struct splitters splitters;
    size_t stripe_count, bucket_count;
    struct workspace buckets;
    struct workspace shares;  /* by stripe, then bucket */
    struct workspace choices; /* uint16_t: the bucket of each row */
    struct workspace strings; /* sort keys, each with its row's place */
    struct workspace places;  /* uint64_t, in the index's order */
    bool copying;             /* the second pass */
};

static void sorter_free(struct sorter *sorter)
{
    splitters_free(&sorter->splitters);
    workspace_close(&sorter->buckets);
    workspace_close(&sorter->shares);
    workspace_close(&sorter->choices);
    workspace_close(&sorter->strings);
    workspace_close(&sorter->places);
}

static int open_array(const struct sorter *sorter, struct workspace *workspace, size_t count,
                      size_t size, struct error *error)
{
    const struct indexing *indexing = sorter->indexing;

    return workspace_open(workspace, count * size, indexing->grant, indexing->context->spill,
                          error);
}

static size_t stripe_start(const struct sorter *sorter, size_t stripe)
{
    return stripe * run_shard_count(sorter->index.run) / sorter->stripe_count;
}

static struct share *shares_of(const struct sorter *sorter, size_t stripe)
{
    return (struct share *)sorter->shares.data + stripe * sorter->bucket_count;
}

static void measure_rows(const struct sorter *sorter, const struct run_cells *rows, size_t count,
                         uint16_t *choices, struct share *shares, struct buffer *room)
{
    for (size_t i = 0; i < count; i++) {
        size_t bucket = splitters_null_bucket(&sorter->splitters);

        if (rows->cells[i].kind != CELL_NULL) {
            struct span key = sort_key_of_cell(sorter->column, rows->cells[i], room);

            bucket = splitters_bucket(&sorter->splitters, key);
            shares[bucket].bytes += key.size;
        }
        shares[bucket].rows++;
        choices[i] = (uint16_t)bucket;
    }
}

/* False if a row is not what it was in the first pass, as when its mapping has failed since. */
static bool copy_rows(const struct sorter *sorter, const struct run_cells *rows, size_t count,
                      const uint16_t *choices, struct share *shares, struct buffer *room)
{
    const struct bucket *buckets = sorter->buckets.data;
    uint64_t shard = (uint64_t)(rows->next - 1) << sorter->index.row_bits;
    char *strings = sorter->strings.data;

    for (size_t i = 0; i < count; i++) {
        const struct bucket *bucket = &buckets[choices[i]];
        struct share *share = &shares[choices[i]];
        struct span key = SPAN("");

        if (choices[i] % 2 == 0 && rows->cells[i].kind != CELL_NULL) {
            key = sort_key_of_cell(sorter->column, rows->cells[i], room);
            key = span_from(key, MIN(bucket->depth, key.size));
        }
        if (UNLIKELY(share->bytes + STRING_HEAD_SIZE + key.size > bucket[1].start))
            return false;
        string_put(strings + share->bytes, shard | rows->hits[i].row, key);
        share->bytes += STRING_HEAD_SIZE + key.size;
        __builtin_prefetch(strings + share->bytes + 64, 1);
    }
    return true;
}

static int read_stripe(void *context, size_t stripe, struct error *error)
{
    const struct sorter *sorter = context;
    struct grant *grant = sorter->indexing->grant;
    struct run *run = sorter->index.run;
    CLEANUP(buffer_free) struct buffer room = {.grant = grant};
    CLEANUP(run_cells_free)
    struct run_cells rows = {sorter->schema,
                             sorter->column,
                             run,
                             stripe_start(sorter, stripe),
                             stripe_start(sorter, stripe + 1),
                             .scratch.grant = grant};
    struct share *shares = shares_of(sorter, stripe);
    uint16_t *choices = sorter->choices.data;
    int count;

    for (size_t i = 0; i < rows.next; i++)
        choices += run_entry(run, i).rows;
    for (; (count = run_cells_next(&rows, error)) > 0; choices += count) {
        if (rows.cursor.row == rows.cursor.shard->rows &&
            cancel_check(sorter->indexing->cancel, error) < 0)
            return -ECANCELED;
        if (!sorter->copying)
            measure_rows(sorter, &rows, (size_t)count, choices, shares, &room);
        else if (!copy_rows(sorter, &rows, (size_t)count, choices, shares, &room))
            return image_damaged(run_image(run), "it changed while it was read", error);
    }
    return room.failed ? error_memory(error) : count;
}

/* Turns the shares' sizes into offsets. The bucket after the last marks the end. */
static void place_buckets(struct sorter *sorter)
{
    struct bucket *bucket = sorter->buckets.data;

    for (size_t i = 0; i < sorter->bucket_count; i++, bucket++) {
        size_t end = bucket->start;

        bucket->depth = splitters_depth(&sorter->splitters, i);
        for (size_t stripe = 0; stripe < sorter->stripe_count; stripe++) {
            struct share *share = &shares_of(sorter, stripe)[i];
            size_t bytes = share->bytes + share->rows * (STRING_HEAD_SIZE - bucket->depth);

            share->bytes = end;
            end += bytes;
            bucket->count += share->rows;
        }
        bucket[1] = (struct bucket){.first = bucket->first + bucket->count, .start = end};
    }
    sorter->index.valued = bucket[-1].first;
    sorter->index.count = bucket->first;
}

static int sort_bucket(void *context, size_t index, struct error *error)
{
    const struct sorter *sorter = context;
    const struct bucket *bucket = (struct bucket *)sorter->buckets.data + index;
    const char *strings = (char *)sorter->strings.data + bucket->start;
    uint64_t *places = (uint64_t *)sorter->places.data + bucket->first;
    CLEANUP(workspace_close) struct workspace items = {0};

    if (index % 2 || bucket->count < 2) {
        for (size_t i = 0; i < bucket->count; i++)
            places[i] = string_number(strings + i * STRING_HEAD_SIZE);
        return 0;
    }

    int r = cancel_check(sorter->indexing->cancel, error)
                ?: open_array(sorter, &items, bucket->count, sizeof(struct sorted_string), error);
    struct sorted_string *sorted = items.data;

    if (r < 0)
        return r;
    strings_sort(strings, bucket->count, sorted);
    for (size_t i = 0; i < bucket->count; i++)
        places[i] = string_number(sorted[i].string);
    return 0;
}

static int deal_out(struct sorter *sorter, struct error *error)
{
    struct pool *pool = sorter->indexing->context->pool;
    struct run *run = sorter->index.run;
    size_t buckets = sorter->bucket_count = splitters_null_bucket(&sorter->splitters) + 1;
    size_t stripes = MIN(STRIPES_A_THREAD * (size_t)pool_threads(pool), MOST_STRIPES);
    int r;

    stripes = sorter->stripe_count = buckets > 2 ? MIN(stripes, run_shard_count(run)) : 1;
    if ((r = open_array(sorter, &sorter->buckets, buckets + 1, sizeof(struct bucket), error)) < 0 ||
        (r = open_array(sorter, &sorter->shares, stripes * buckets, sizeof(struct share), error)) <
            0 ||
        (r = open_array(sorter, &sorter->choices, run_figures(run).rows, sizeof(uint16_t), error)) <
            0 ||
        (r = parallel_for(pool, stripes, read_stripe, sorter, error)) < 0)
        return r;
    place_buckets(sorter);
    sorter->copying = true;

    size_t size = ((struct bucket *)sorter->buckets.data)[buckets].start + SLACK;

    if ((r = open_array(sorter, &sorter->strings, size, 1, error)) < 0 ||
        (r = parallel_for(pool, stripes, read_stripe, sorter, error)) < 0)
        return r;
    workspace_close(&sorter->choices);
    return run_check(run, error);
}

static int write_index(const struct sorter *sorter, struct image *image, struct error *error)
{
    CLEANUP(buffer_free) struct buffer out = {.grant = sorter->indexing->grant};
    const struct sorted_index *index = &sorter->index;
    const uint64_t *places = sorter->places.data;
    uint64_t offset;

    sorted_index_put_header(index, &out);
    for (uint64_t done = 0; done < index->count && !out.failed; done += SORTED_BLOCK_PLACES) {
        if (out.size >= WRITE_SIZE) {
            int r = image_append(image, buffer_span(&out), &offset, error);

            if (r < 0)
                return r;
            buffer_clear(&out);
        }
        sorted_index_put_block(index, done / SORTED_BLOCK_PLACES, places + done, &out);
    }
    sorted_index_put_padding(&out);
    if (out.failed)
        return error_memory(error);
    return image_append(image, buffer_span(&out), &offset, error) ?: image_seal(image, error);
}

int sorted_index_build(const struct indexing *indexing, const struct schema *schema,
                       const struct column *column, struct run *run, struct image *image,
                       struct error *error)
{
    CLEANUP(sorter_free)
    struct sorter sorter = {indexing, schema, column, .index = {run, .stamp = run_stamp(run)}};
    struct sorted_index *index = &sorter.index;
    size_t shards = run_shard_count(run);
    int r;

    index->column = (uint32_t)(column - schema->columns);
    for (size_t i = 0; i < shards; i++)
        index->row_bits = (uint8_t)MAX(index->row_bits, bit_width(run_entry(run, i).rows - 1));
    index->place_bits = (uint8_t)(index->row_bits + bit_width(shards - 1));
    if (index->place_bits > 64 - STRING_SIZE_BITS)
        return error_set(error, -EFBIG, "the dictionary has too many rows for an index");
    if ((r = splitters_draw(&sorter.splitters, indexing, schema, column, run, error)) < 0 ||
        (r = deal_out(&sorter, error)) < 0 ||
        (r = open_array(&sorter, &sorter.places, index->count, sizeof(uint64_t), error)) < 0)
        return r;

    /* Without splitters there is one bucket to sort, which is not worth waking a thread for. */
    if (sorter.splitters.count > 0)
        r = parallel_for(indexing->context->pool, sorter.bucket_count, sort_bucket, &sorter, error);
    for (size_t i = 0; r == 0 && sorter.splitters.count == 0 && i < sorter.bucket_count; i++)
        r = sort_bucket(&sorter, i, error);
    workspace_close(&sorter.strings);
    return r < 0 ? r : write_index(&sorter, image, error);
}
