/* Opens a shard of format 1, and reads its rows. */
#include "dict/shard/format1.h"

#include "dict/base/limit.h"

/* A shard has at least five rows for every bucket, and fewer than 2^32 rows. */
#define MOST_BUCKET_BITS 30

static struct bucket bucket_at(const struct format1 *shard, size_t number)
{
    return format1_bucket_at(shard, format1_entry(shard, number));
}

static void read_head(struct unpacker *in, struct format1 *shard, struct region *region)
{
    in->failed |= !region_unpack(unpack_varint(in, (2U << SHALLOW_DEPTH) - 1), region);
    shard->ending = region->ending;
    shard->shard.depth = (uint8_t)region->depth;
    shard->shard.rows = (uint32_t)unpack_varint(in, UINT32_MAX);
    shard->bucket_bits = (uint8_t)unpack_varint(in, MOST_BUCKET_BITS);
    shard->least = unpack_varint(in, UINT64_MAX);
    shard->zero_bits = (uint8_t)unpack_varint(in, 63);
    shard->tag_bits = (uint8_t)unpack_varint(in, TAG_BITS);
    shard->high_bits = (uint8_t)unpack_varint(in, shard->tag_bits == TAG_BITS ? 64 - TAG_BITS : 0);
    shard->mark_bits = (uint8_t)unpack_varint(in, 8);
    shard->shard.slot_count = (uint16_t)unpack_varint(in, LIMIT_COLUMNS + 1);
}

static bool is_text(const struct format1 *shard)
{
    return region_is_text(format1_spread(shard).region);
}

static bool directory_is_sound(const struct format1 *shard, size_t buckets)
{
    uint32_t next = 0;

    for (size_t number = 0; number < buckets; number++) {
        struct bucket bucket = bucket_at(shard, number);

        if (bucket.first != next)
            return false;
        next = bucket.end;
    }
    return next == shard->shard.rows;
}

/* Rows with distinct keys take room, so a few bytes cannot stand for billions of them. */
static bool keys_can_differ(const struct format1 *shard)
{
    unsigned key_bits = (unsigned)shard->bucket_bits + shard->tag_bits + shard->high_bits;
    uint32_t rows = shard->shard.rows;

    if (is_text(shard))
        return shard->keys.count == rows && shard->keys.kind == CELL_BYTES &&
               rows <= shard->keys.heap_size + 1;
    return key_bits >= 32 || rows <= 1U << key_bits;
}

static bool read_body(struct unpacker *in, struct format1 *shard)
{
    size_t buckets = (size_t)1 << shard->bucket_bits;
    uint32_t position = (uint32_t)shard->high_bits + shard->mark_bits;

    if (is_text(shard))
        format1_list_read(in, &shard->keys);
    for (size_t slot = 0; slot < shard->shard.slot_count; slot++) {
        struct coding coding;

        if (slot % FORMAT1_UNPACKED == 0 && slot > 0)
            shard->bookmarks[slot / FORMAT1_UNPACKED - 1] =
                (struct bookmark){in->rest.data, position};
        coding_read(in, &coding);
        coding.position = position;
        position += coding.bits;
        if (slot < FORMAT1_UNPACKED)
            shard->codings[slot] = coding;
    }
    shard->row_bits = shard->tag_bits + position;
    shard->directory = unpack_bytes(in, (buckets + 1) * directory_entry_size(shard->shard.rows));
    shard->stream = unpack_bytes(in, bits_size((uint64_t)shard->shard.rows * shard->row_bits));
    unpack_bytes(in, SHARD_PADDING);
    return !in->failed && keys_can_differ(shard) && directory_is_sound(shard, buckets);
}

static int format1_open(struct span bytes, const struct shard_context *context,
                        struct shard_pool *pool, const struct shard **result, struct region *region)
{
    struct unpacker in = {.rest = span_from(bytes, SHARD_PREFIX)};
    struct format1 head = {.shard = {context, bytes.data, .kind = SHARD_FORMAT1}};

    *region = (struct region){0, 0};
    read_head(&in, &head, region);
    if (in.failed)
        return -EBADMSG;

    size_t slots = head.shard.slot_count, unpacked = MIN(slots, FORMAT1_UNPACKED);
    struct format1 *shard =
        shard_allocate(pool, sizeof(head) + unpacked * sizeof(struct coding) +
                                 slots / FORMAT1_UNPACKED * sizeof(struct bookmark));

    if (!shard)
        return -ENOMEM;
    *shard = head;
    shard->bookmarks = (struct bookmark *)(shard->codings + unpacked);
    *result = &shard->shard;
    return read_body(&in, shard) ? 0 : -EBADMSG;
}

static uint32_t last_bucket(const struct format1 *shard)
{
    return (1U << shard->bucket_bits) - 1;
}

static uint32_t bucket_of_row(const struct format1 *shard, uint32_t row)
{
    uint32_t low = 0, high = last_bucket(shard);

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (bucket_at(shard, middle).end <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The bucket, stretched to hold `row` even if a failed mapping has zeroed the directory. */
ALWAYS_INLINE struct bucket bucket_around(const struct format1 *shard, uint32_t number,
                                          uint32_t row)
{
    struct bucket bucket = bucket_at(shard, number);

    return (struct bucket){MIN(bucket.first, row), MAX(bucket.end, row + 1)};
}

ALWAYS_INLINE struct cell key_at(const struct format1 *shard, uint32_t number, uint32_t row)
{
    if (is_text(shard)) {
        struct cell key = list_get(&shard->keys, row);

        return key.kind == CELL_BYTES ? key : cell_bytes(CELL_BYTES, SPAN(""));
    }

    struct spread spread = format1_spread(shard);
    struct bucket bucket = bucket_around(shard, number, row);
    uint64_t tag = bits_get(shard->stream, format1_tag_bit(shard, bucket, row), shard->tag_bits);
    uint64_t high = bits_get(shard->stream, format1_hit(shard, bucket, row).bit, shard->high_bits);
    uint64_t remainder = shard->least + ((high << TAG_BITS | tag) << shard->zero_bits);

    return cell_number(number_at(&spread, (struct place){remainder, number}));
}

static void format1_scan(const struct shard *open, uint32_t first, size_t count, struct cell *keys,
                         struct hit *hits, UNUSED struct arena *scratch)
{
    const struct format1 *shard = format1_of(open);
    uint32_t number = bucket_of_row(shard, first);

    for (uint32_t i = 0, row = first; i < count; i++, row++) {
        while (bucket_at(shard, number).end <= row && number < last_bucket(shard))
            number++;
        keys[i] = key_at(shard, number, row);
        hits[i] = format1_hit(shard, bucket_around(shard, number, row), row);
    }
}

static struct hit format1_row(const struct shard *open, uint32_t row, unsigned ahead)
{
    const struct format1 *shard = format1_of(open);
    struct bucket bucket = ahead ? (struct bucket){row, row + MIN(ahead, open->rows - row)}
                                 : bucket_around(shard, bucket_of_row(shard, row), row);
    struct hit hit = format1_hit(shard, bucket, row);

    __builtin_prefetch(shard->stream + hit.bit / 8);
    return hit;
}

static unsigned format1_hint(const struct hit *hit)
{
    return hit->group;
}

static struct cell format1_key(const struct hit *hit, UNUSED struct arena *scratch)
{
    const struct format1 *shard = format1_of(hit->shard);

    return key_at(shard, is_text(shard) ? 0 : bucket_of_row(shard, hit->row), hit->row);
}

static uint8_t format1_mark(const struct hit *hit)
{
    const struct format1 *shard = format1_of(hit->shard);

    if (shard->mark_bits == 0)
        return 0;
    return (uint8_t)bits_get(shard->stream, hit->bit + shard->high_bits, shard->mark_bits);
}

ALWAYS_INLINE struct cell cell_of(const struct hit *hit, const struct coding *coding)
{
    const char *stream = format1_of(hit->shard)->stream;

    return coding_get(coding, bits_get(stream, hit->bit + coding->position, coding->bits),
                      hit->row);
}

static struct cell bookmarked_value(const struct hit *hit, size_t slot)
{
    const struct format1 *shard = format1_of(hit->shard);
    struct bookmark bookmark = shard->bookmarks[slot / FORMAT1_UNPACKED - 1];
    struct unpacker in = {.rest = span_between(bookmark.coding, shard->directory)};
    struct coding coding;

    for (size_t i = 0; i <= slot % FORMAT1_UNPACKED; i++) {
        coding_read(&in, &coding);
        coding.position = bookmark.position;
        bookmark.position += coding.bits;
    }
    if (in.failed || bookmark.position + shard->tag_bits > shard->row_bits)
        return CELL_EMPTY;
    return cell_of(hit, &coding);
}

ALWAYS_INLINE struct cell format1_value(const struct hit *hit, size_t slot)
{
    if (slot >= hit->shard->slot_count)
        return CELL_EMPTY;
    if (UNLIKELY(slot >= FORMAT1_UNPACKED))
        return bookmarked_value(hit, slot);
    return cell_of(hit, &format1_of(hit->shard)->codings[slot]);
}

static size_t format1_values(const struct hit *hits, size_t count, size_t slot, struct cell *cells,
                             size_t stride)
{
    for (size_t i = 0; i < count; i++) {
        if (!hits[i].shard)
            continue;
        if (hits[i].shard->kind != SHARD_FORMAT1)
            return i;
        cells[i * stride] = format1_value(&hits[i], slot);
        if (cell_has_bytes(cells[i * stride]))
            __builtin_prefetch(cells[i * stride].data);
    }
    return count;
}

const struct shard_kind shard_format1 = {
    .open = format1_open,
    .find_many = format1_find_many,
    .find = format1_find,
    .scan = format1_scan,
    .row = format1_row,
    .hint = format1_hint,
    .key = format1_key,
    .mark = format1_mark,
    .value = format1_value,
    .values = format1_values,
};
