/*
 * A dense shard holds ids that lie close together, and stores no keys. Of each stretch of numbers,
 * a region has exactly one; so its rows are an array by stretch, from the head's `least` on. If
 * some stretches lack their number, a bitmap tells which. The head's `extra` is the array's length.
 */
#include "dict/shard/bitmap.h"
#include "dict/shard/format2.h"

static bool has_gaps(const struct format2 *shard)
{
    return shard->rows_start > shard->body;
}

/* Without gaps it is exact; with them it is rounded up to whole words of the bitmap. */
ALWAYS_INLINE uint64_t length_of(const struct format2 *shard)
{
    return has_gaps(shard) ? (shard->rows_start - shard->body) / sizeof(uint64_t) * BITMAP_WORD_BITS
                           : shard->shard.rows;
}

static const char *bitmap_of(const struct format2 *shard)
{
    return shard->shard.bytes + shard->body;
}

static int dense_open(struct span bytes, const struct shard_context *context,
                      struct shard_pool *pool, const struct shard **result, struct region *region)
{
    struct format2 shard;

    if (!format2_read(bytes, context, &shard, region))
        return -EBADMSG;

    uint64_t length = load32(bytes.data + HEAD_EXTRA), rows = shard.shard.rows;
    uint64_t start = shard.body + (length > rows ? bitmap_size(length) : 0);

    if (shard.text || shard.bucket_bits > 0 || rows > MIN(length, BITMAP_MOST_SET) ||
        length > INT32_MAX || start + bits_size(rows * shard.row_bits) > shard.size)
        return -EBADMSG;
    shard.rows_start = (uint32_t)start;
    return format2_keep(&shard, pool, result);
}

static struct hit dense_row(const struct shard *open, uint32_t row, UNUSED unsigned hint)
{
    const struct format2 *shard = format2_of(open);
    struct hit hit = {open, row,
                      .bit = 8 * (uint64_t)shard->rows_start + (uint64_t)row * shard->row_bits};

    __builtin_prefetch(open->bytes + hit.bit / 8);
    return hit;
}

ALWAYS_INLINE uint64_t index_of(const struct format2 *shard, uint64_t number)
{
    return (number >> (shard->shard.depth - 1)) - shard->least;
}

ALWAYS_INLINE struct hit dense_find(const struct shard *open, UNUSED struct cell key, uint64_t word)
{
    const struct format2 *shard = format2_of(open);
    uint64_t index = index_of(shard, word);
    uint32_t row = (uint32_t)index;

    if (index >= length_of(shard) || (has_gaps(shard) && !bitmap_rank(bitmap_of(shard), row, &row)))
        return (struct hit){.shard = NULL};
    return dense_row(open, MIN(row, open->rows - 1), 0);
}

static void dense_find_many(const struct shard_search *search)
{
    for (size_t i = 0; i < search->count; i++) {
        const struct format2 *shard = format2_of(search->shards[i]);

        if (has_gaps(shard))
            prefetch((uintptr_t)bitmap_of(shard) +
                     index_of(shard, search->words[i]) / BITMAP_WORD_BITS * sizeof(uint64_t));
    }
    for (size_t i = 0; i < search->count; i++)
        search->hits[search->indexes[i]] =
            dense_find(search->shards[i], CELL_EMPTY, search->words[i]);
}

static uint32_t index_of_row(const struct format2 *shard, uint32_t row)
{
    return has_gaps(shard) ? bitmap_select(bitmap_of(shard), (uint32_t)length_of(shard), row) : row;
}

static struct cell dense_key(const struct hit *hit, UNUSED struct arena *scratch)
{
    const struct format2 *shard = format2_of(hit->shard);
    struct spread spread = format2_spread(shard);

    return cell_number(
        number_at(&spread, (struct place){shard->least + index_of_row(shard, hit->row), 0}));
}

static void dense_scan(const struct shard *open, uint32_t first, size_t count, struct cell *keys,
                       struct hit *hits, UNUSED struct arena *scratch)
{
    const struct format2 *shard = format2_of(open);
    struct spread spread = format2_spread(shard);
    uint32_t index = index_of_row(shard, first), rank;

    for (uint32_t i = 0; i < count; i++, index++) {
        while (has_gaps(shard) && index < length_of(shard) &&
               !bitmap_rank(bitmap_of(shard), index, &rank))
            index++;
        keys[i] = cell_number(number_at(&spread, (struct place){shard->least + index, 0}));
        hits[i] = dense_row(open, first + i, 0);
    }
}

static unsigned dense_hint(UNUSED const struct hit *hit)
{
    return 0;
}

const struct shard_kind shard_dense = {
    .open = dense_open,
    .find_many = dense_find_many,
    .find = dense_find,
    .scan = dense_scan,
    .row = dense_row,
    .hint = dense_hint,
    .key = dense_key,
    .mark = format2_mark,
    .value = format2_value,
    .values = format2_values,
};
