/* Opens a grouped shard, and reads its rows. */
#include "dict/shard/grouped.h"

#include "dict/base/cpu.h"

/* A bucket has at least 2.5 rows, and a shard fewer than 2^32. */
#define MOST_BUCKET_BITS 30

/* A hint is how far a row's group lies from where its number suggests, plus this. */
#define HINT_BIAS (1U << (ROW_HINT_BITS - 1))

static uint32_t group_count(const struct format2 *shard)
{
    return 1U << (shard->bucket_bits - GROUP_BITS);
}

static int grouped_open(struct span bytes, const struct shard_context *context,
                        struct shard_pool *pool, const struct shard **result, struct region *region)
{
    struct format2 shard;

    if (!format2_read(bytes, context, &shard, region) || shard.bucket_bits < GROUP_BITS ||
        shard.bucket_bits > MOST_BUCKET_BITS || shard.shift > (shard.text ? 1 : 63) ||
        shard.key_bits > 64 - TAG_BITS ||
        shard.row_bits < (unsigned)TAG_BITS + shard.key_bits + shard.mark_bits)
        return -EBADMSG;
    shard.entry_size = (uint8_t)directory_entry_size(shard.shard.rows, shard.text);

    uint64_t groups = shard.body + (group_count(&shard) + UINT64_C(1)) * shard.entry_size;

    if (groups + group_offset(group_count(&shard), shard.shard.rows, shard.row_bits) > shard.size)
        return -EBADMSG;
    shard.rows_start = (uint32_t)groups;
    return format2_keep(&shard, pool, result);
}

struct bucket crowded_bucket(const struct format2 *shard, uint64_t counts, unsigned number)
{
    uint64_t at = load32(shard->shard.bytes + HEAD_EXTRA) + (uint32_t)counts * CROWDED_ENTRY_SIZE;

    if (at + CROWDED_ENTRY_SIZE > shard->size)
        return (struct bucket){0, 0};

    const char *end = shard->shard.bytes + at + number * sizeof(uint32_t);
    uint32_t first = number > 0 ? load32(end - sizeof(uint32_t)) : 0;

    return (struct bucket){first, load32(end) - first};
}

static uint32_t likely_group(const struct format2 *shard, uint32_t row)
{
    return (uint32_t)((uint64_t)row * group_count(shard) / shard->shard.rows);
}

/*
 * Groups are so alike in size that a row's is nearly always among this many around the likely one.
 */
#define NEAR_GROUPS 8U

static uint32_t group_of_row(const struct format2 *shard, uint32_t row)
{
    uint32_t count = group_count(shard), likely = likely_group(shard, row), low = 0;

    if (likely >= NEAR_GROUPS / 2 && likely + NEAR_GROUPS / 2 <= count) {
        uint32_t first = likely - NEAR_GROUPS / 2, passed = 0;

        for (uint32_t i = 0; i <= NEAR_GROUPS; i++)
            passed += first_row_at(shard, directory_entry(shard, first + i)) <= row;
        if (passed > 0 && passed <= NEAR_GROUPS)
            return first + passed - 1;
    }
    for (uint32_t half = count / 2; half > 0; half /= 2)
        low += first_row_at(shard, directory_entry(shard, low + half)) <= row ? half : 0;
    return low;
}

static unsigned grouped_hint(const struct hit *hit)
{
    return hit->group + HINT_BIAS - likely_group(format2_of(hit->shard), hit->row);
}

/* The row's index in its group, or the nearest if the verified directory has changed since. */
ALWAYS_INLINE uint32_t index_in(const struct group *group, uint32_t row)
{
    return MIN(row - group->first, MAX(group->count, 1) - 1);
}

static struct hit grouped_row(const struct shard *open, uint32_t row, unsigned hint)
{
    const struct format2 *shard = format2_of(open);
    uint32_t number = hint ? likely_group(shard, row) + hint - HINT_BIAS : group_of_row(shard, row);
    struct group group = group_at(shard, MIN(number, group_count(shard) - 1), shard->text);
    struct hit hit = group_hit(shard, &group, index_in(&group, row));

    hit.row = row;
    __builtin_prefetch(open->bytes + hit.bit / 8);
    return hit;
}

static struct cell text_key(const struct format2 *shard, const struct group *group, uint32_t index,
                            struct arena *scratch)
{
    const struct column_code *code = codebook_column(shard->shard.context->codebook, KEY_COLUMN);
    struct stored_key stored = group_text_key(shard, group, index);
    char packed[SHAPE_PACKED_ROOM];
    struct cell key = cell_bytes(CODED_TOKENS, stored.bytes);

    if (!code || stored.plain)
        return cell_bytes(CELL_BYTES, stored.bytes);
    if (code->shapes.count > 0) {
        key = cell_bytes(CODED_PACKED,
                         (struct span){packed, MIN(stored.bytes.size + 1, sizeof(packed) - 16)});
        packed[0] = group_tags(shard, group)[index];
        copy_short(packed + 1, (struct span){stored.bytes.data, key.size - 1});
        store64(packed + key.size, 0);
    }
    key = column_decode(code, key, scratch);
    return key.kind == CELL_BYTES ? key : cell_bytes(CELL_BYTES, SPAN(""));
}

ALWAYS_INLINE struct cell number_key(const struct format2 *shard, const struct spread *spread,
                                     const struct group *group, unsigned bucket, uint32_t index)
{
    uint64_t high = format2_bits(shard, group_key_bit(shard, group, index), shard->key_bits);
    uint64_t kept = high << TAG_BITS | (uint8_t)group_tags(shard, group)[index];

    return cell_number(number_at(spread, (struct place){shard->least + (kept << shard->shift),
                                                        group->number << GROUP_BITS | bucket}));
}

/* The bucket of a group's row, which is `least` or a later one. */
ALWAYS_INLINE unsigned bucket_of(const struct format2 *shard, const struct group *group,
                                 uint32_t index, unsigned least, uint32_t *end)
{
    for (;; least++) {
        struct bucket bucket = group_bucket(shard, group, least);

        *end = bucket.first + bucket.count;
        if (index < *end || least == GROUP_BUCKETS - 1)
            return least;
    }
}

static struct cell grouped_key(const struct hit *hit, struct arena *scratch)
{
    const struct format2 *shard = format2_of(hit->shard);
    struct group group = group_at(shard, hit->group, shard->text);
    uint32_t index = index_in(&group, hit->row), end;

    if (shard->text)
        return text_key(shard, &group, index, scratch);

    struct spread spread = format2_spread(shard);

    return number_key(shard, &spread, &group, bucket_of(shard, &group, index, 0, &end), index);
}

static void grouped_scan(const struct shard *open, uint32_t first, size_t count, struct cell *keys,
                         struct hit *hits, struct arena *scratch)
{
    const struct format2 *shard = format2_of(open);
    const struct spread spread = format2_spread(shard);
    struct group group = group_at(shard, group_of_row(shard, first), shard->text);
    uint32_t bucket_end = 0;
    unsigned bucket = 0;

    for (uint32_t i = 0, row = first; i < count; i++, row++) {
        while (row >= group.first + group.count && group.number + 1 < group_count(shard)) {
            group = group_at(shard, group.number + 1, shard->text);
            bucket = bucket_end = 0;
        }

        uint32_t index = index_in(&group, row);

        if (!shard->text && index >= bucket_end)
            bucket = bucket_of(shard, &group, index, bucket, &bucket_end);
        keys[i] = shard->text ? text_key(shard, &group, index, scratch)
                              : number_key(shard, &spread, &group, bucket, index);
        hits[i] = group_hit(shard, &group, index);
        hits[i].row = row;
    }
}

static struct hit grouped_find(const struct shard *shard, struct cell key, uint64_t word)
{
    return key.kind == CELL_NUMBER ? grouped_find_number(shard, word)
                                   : grouped_find_text(shard, cell_span(key), word);
}

static void grouped_find_many(const struct shard_search *search)
{
    if (search->text)
        grouped_find_texts(search);
    else if (cpu_has_avx2())
        grouped_find_numbers_avx2(search);
    else
        grouped_find_numbers(search);
}

const struct shard_kind shard_grouped = {
    .open = grouped_open,
    .find_many = grouped_find_many,
    .find = grouped_find,
    .scan = grouped_scan,
    .row = grouped_row,
    .hint = grouped_hint,
    .key = grouped_key,
    .mark = format2_mark,
    .value = format2_value,
    .values = format2_values,
};
