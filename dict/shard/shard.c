#include "dict/shard/layout.h"

#include "dict/base/limit.h"

/* A shard has at least five rows for every bucket, and fewer than 2^32 rows. */
#define MOST_BUCKET_BITS 30

uint64_t shard_stated_checksum(const char *prefix)
{
    return load64(prefix);
}

uint64_t shard_stated_size(const char *prefix)
{
    return load64(prefix + 8);
}

uint64_t shard_checksum(struct span bytes)
{
    return XXH3_64bits(bytes.data + 8, bytes.size - 8);
}

static void read_head(struct unpacker *in, struct shard *shard)
{
    in->failed |= !region_unpack(unpack_varint(in, UINT32_MAX), &shard->spread.region);
    shard->rows = (uint32_t)unpack_varint(in, UINT32_MAX);
    shard->spread.bucket_bits = (unsigned)unpack_varint(in, MOST_BUCKET_BITS);
    shard->least = unpack_varint(in, UINT64_MAX);
    shard->zero_bits = (uint8_t)unpack_varint(in, 63);
    shard->tag_bits = (uint8_t)unpack_varint(in, TAG_BITS);
    shard->high_bits = (uint8_t)unpack_varint(in, shard->tag_bits == TAG_BITS ? 64 - TAG_BITS : 0);
    shard->mark_bits = (uint8_t)unpack_varint(in, 8);
    shard->slot_count = (uint32_t)unpack_varint(in, LIMIT_COLUMNS + 1);
}

static bool directory_is_sound(const struct shard *shard, size_t buckets)
{
    uint32_t next = 0;

    for (size_t number = 0; number < buckets; number++) {
        struct bucket bucket = shard_bucket(shard, number);

        if (bucket.first != next)
            return false;
        next = bucket.end;
    }
    return next == shard->rows;
}

/* Rows with distinct keys take room, so a few bytes cannot stand for billions of them. */
static bool keys_can_differ(const struct shard *shard)
{
    unsigned key_bits = shard->spread.bucket_bits + shard->tag_bits + shard->high_bits;

    if (region_is_text(shard->spread.region))
        return shard->keys.count == shard->rows && shard->keys.kind == CELL_BYTES &&
               shard->rows <= shard->keys.heap_size + 1;
    return key_bits >= 32 || shard->rows <= 1U << key_bits;
}

static bool read_body(struct unpacker *in, struct shard *shard)
{
    size_t buckets = (size_t)1 << shard->spread.bucket_bits;
    uint32_t position = (uint32_t)shard->high_bits + shard->mark_bits;

    if (region_is_text(shard->spread.region))
        list_read(in, &shard->keys);
    for (size_t slot = 0; slot < shard->slot_count; slot++) {
        coding_read(in, &shard->codings[slot]);
        shard->codings[slot].position = position;
        position += shard->codings[slot].bits;
    }
    shard->row_bits = shard->tag_bits + position;
    shard->directory = unpack_bytes(in, (buckets + 1) * directory_entry_size(shard->rows));
    shard->stream = unpack_bytes(in, bits_size((uint64_t)shard->rows * shard->row_bits));
    unpack_bytes(in, SHARD_PADDING);
    return !in->failed && keys_can_differ(shard) && directory_is_sound(shard, buckets);
}

int shard_open(struct span bytes, uint64_t seed, struct shard **result)
{
    if (bytes.size < SHARD_PREFIX || shard_stated_size(bytes.data) != bytes.size ||
        shard_stated_checksum(bytes.data) != shard_checksum(bytes))
        return -EBADMSG;

    struct unpacker in = {.rest = span_from(bytes, SHARD_PREFIX)};
    struct shard head = {.spread.seed = seed, .size = bytes.size};

    read_head(&in, &head);
    if (in.failed)
        return -EBADMSG;

    size_t size = roundup(sizeof(head) + head.slot_count * sizeof(struct coding), CACHE_LINE);
    CLEANUP(freep) struct shard *shard = aligned_alloc(CACHE_LINE, size);

    if (!shard)
        return -ENOMEM;
    *shard = head;
    if (!read_body(&in, shard))
        return -EBADMSG;
    *result = TAKE(shard);
    return 0;
}

uint32_t shard_rows(const struct shard *shard)
{
    return shard->rows;
}

static uint32_t last_bucket(const struct shard *shard)
{
    return (1U << shard->spread.bucket_bits) - 1;
}

static uint32_t bucket_of_row(const struct shard *shard, uint32_t row)
{
    uint32_t low = 0, high = last_bucket(shard);

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (shard_bucket(shard, middle).end <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The bucket, stretched to hold `row` even if a failed mapping has zeroed the directory. */
ALWAYS_INLINE struct bucket bucket_around(const struct shard *shard, uint32_t number, uint32_t row)
{
    struct bucket bucket = shard_bucket(shard, number);

    return (struct bucket){MIN(bucket.first, row), MAX(bucket.end, row + 1)};
}

ALWAYS_INLINE struct cell key_at(const struct shard *shard, uint32_t number, uint32_t row)
{
    if (region_is_text(shard->spread.region)) {
        struct cell key = list_get(&shard->keys, row);

        return key.kind == CELL_BYTES ? key : cell_bytes(CELL_BYTES, SPAN(""));
    }

    struct bucket bucket = bucket_around(shard, number, row);
    uint64_t tag = bits_get(shard->stream, shard_tag_bit(shard, bucket, row), shard->tag_bits);
    uint64_t high = bits_get(shard->stream, shard_hit(shard, bucket, row).bit, shard->high_bits);
    uint64_t remainder = shard->least + ((high << TAG_BITS | tag) << shard->zero_bits);

    return cell_number(number_at(&shard->spread, (struct place){remainder, number}));
}

struct hit shard_row(const struct shard *shard, uint32_t row)
{
    return shard_hit(shard, bucket_around(shard, bucket_of_row(shard, row), row), row);
}

bool shard_next(struct shard_cursor *cursor, struct cell *key, struct hit *hit)
{
    const struct shard *shard = cursor->shard;
    uint32_t row = cursor->row, number = cursor->bucket;

    if (row >= shard->rows)
        return false;
    while (shard_bucket(shard, number).end <= row && number < last_bucket(shard))
        number++;
    *key = key_at(shard, number, row);
    *hit = shard_hit(shard, bucket_around(shard, number, row), row);
    cursor->row = row + 1;
    cursor->bucket = number;
    return true;
}

struct cell hit_key(const struct hit *hit)
{
    bool text = region_is_text(hit->shard->spread.region);

    return key_at(hit->shard, text ? 0 : bucket_of_row(hit->shard, hit->row), hit->row);
}

uint8_t hit_mark(const struct hit *hit)
{
    const struct shard *shard = hit->shard;

    if (shard->mark_bits == 0)
        return 0;
    return (uint8_t)bits_get(shard->stream, hit->bit + shard->high_bits, shard->mark_bits);
}

struct cell hit_value(const struct hit *hit, size_t slot)
{
    const struct shard *shard = hit->shard;

    if (slot >= shard->slot_count)
        return CELL_EMPTY;

    const struct coding *coding = &shard->codings[slot];

    return coding_get(coding, bits_get(shard->stream, hit->bit + coding->position, coding->bits),
                      hit->row);
}

uint64_t hit_weight(const struct hit *hit)
{
    uint64_t mean = hit->shard->size / hit->shard->rows + 1, own = 0;

    /* Only in a shard of long rows can one be much longer than the mean. */
    if (mean < 64)
        return mean;
    for (size_t slot = 0; slot < hit->shard->slot_count; slot++)
        own += hit_value(hit, slot).size;
    return MAX(own, 64);
}
