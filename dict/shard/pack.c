#include "dict/shard/pack.h"

#include "dict/shard/format1.h"

/*
 * A bucket has 5 to 10 rows on average. Doubling them stores one more bit of each key and halves
 * the directory's share, so a row's size barely changes across that range; and one vector of 16
 * tags nearly always covers a bucket.
 */
#define LEAST_BUCKET_ROWS 5

/* One shard in the making. */
struct draft {
    struct rows *rows;
    size_t buckets;
    uint64_t *remainders; /* by row */
    uint32_t *bucket_of;  /* by row */
    uint32_t *rank;       /* by row: where it will lie */
    uint32_t *order;      /* the rows as they will lie */
    uint32_t *starts;     /* where each bucket starts in `order`, and the end */
    uint8_t *code_bits;   /* by slot */
    struct spread spread;
    struct format1 head;
};

void packer_init(struct packer *packer, struct grant *grant)
{
    *packer = (struct packer){.arrays.grant = grant, .out.grant = grant};
    coder_init(&packer->coder, grant);
}

void packer_free(struct packer *packer)
{
    coder_free(&packer->coder);
    buffer_free(&packer->arrays);
    buffer_free(&packer->out);
}

static int lay_out_arrays(struct draft *draft, struct buffer *arrays)
{
    size_t count = draft->rows->count;
    size_t size = count * sizeof(uint64_t) + (3 * count + draft->buckets + 1) * sizeof(uint32_t) +
                  draft->rows->width;

    draft->remainders = buffer_array(arrays, size, 1);
    if (!draft->remainders)
        return -ENOMEM;
    draft->bucket_of = (uint32_t *)(draft->remainders + count);
    draft->rank = draft->bucket_of + count;
    draft->order = draft->rank + count;
    draft->starts = draft->order + count;
    draft->code_bits = (uint8_t *)(draft->starts + draft->buckets + 1);
    return 0;
}

/* Finds each row's place, counts the buckets, and sizes the remainders and marks. */
static void place_rows(struct draft *draft)
{
    struct format1 *head = &draft->head;
    const struct spread spread = draft->spread;
    const struct rows rows = *draft->rows;
    uint64_t first = place_of(&spread, rows.words[0]).remainder;
    uint64_t least = first, most = first, differing = 0;
    unsigned marks = 0;

    memset(draft->starts, 0, (draft->buckets + 1) * sizeof(*draft->starts));
    for (size_t row = 0; row < rows.count; row++) {
        struct place place = place_of(&spread, rows.words[row]);

        draft->remainders[row] = place.remainder;
        draft->bucket_of[row] = place.bucket;
        draft->starts[place.bucket]++;
        least = MIN(least, place.remainder);
        most = MAX(most, place.remainder);
        differing |= place.remainder ^ first;
        marks |= rows.marks[row];
    }
    head->least = least;
    head->zero_bits = differing ? (uint8_t)__builtin_ctzll(differing) : 0;

    unsigned bits = bit_width((most - least) >> head->zero_bits);

    head->tag_bits = (uint8_t)MIN(bits, TAG_BITS);
    head->high_bits = (uint8_t)(bits - head->tag_bits);
    head->mark_bits = (uint8_t)bit_width(marks);
}

/* A counting sort, which fills each bucket from its end. */
static void sort_rows(const struct draft *draft)
{
    uint32_t end = 0;

    for (size_t bucket = 0; bucket <= draft->buckets; bucket++)
        draft->starts[bucket] = end += draft->starts[bucket];
    for (uint32_t row = 0; row < end; row++) {
        uint32_t rank = --draft->starts[draft->bucket_of[row]];

        draft->rank[row] = rank;
        draft->order[rank] = row;
    }
}

static void write_head(const struct format1 *head, struct buffer *out)
{
    buffer_extend(out, SHARD_PREFIX);
    varint_put(out, region_pack((struct region){head->ending, head->shard.depth}));
    varint_put(out, head->shard.rows);
    varint_put(out, head->bucket_bits);
    varint_put(out, head->least);
    varint_put(out, head->zero_bits);
    varint_put(out, head->tag_bits);
    varint_put(out, head->high_bits);
    varint_put(out, head->mark_bits);
    varint_put(out, head->shard.slot_count);
}

static int write_codings(struct draft *draft, struct packer *packer)
{
    const struct rows *rows = draft->rows;
    struct format1 *head = &draft->head;

    head->row_bits = (uint32_t)head->tag_bits + head->high_bits + head->mark_bits;
    for (size_t slot = 0; slot < rows->width; slot++) {
        struct selection column = {rows->values + slot, rows->width, draft->order, rows->count};
        int bits = coding_write(&packer->coder, &column, &packer->out);

        if (bits < 0)
            return bits;
        draft->code_bits[slot] = (uint8_t)bits;
        head->row_bits += (uint32_t)bits;
    }
    return 0;
}

static void write_directory(const struct draft *draft, struct buffer *out)
{
    size_t entry_size = directory_entry_size(draft->head.shard.rows);
    char *entry = buffer_extend(out, (draft->buckets + 1) * entry_size);

    /* Of a short entry, the next one overwrites the upper half. */
    for (size_t bucket = 0; entry && bucket <= draft->buckets; bucket++, entry += entry_size)
        store32(entry, draft->starts[bucket]);
}

/* Each row is put straight in its place: a loop over each bucket would mispredict its end. */
static void write_stream(const struct draft *from, struct buffer *out)
{
    const struct draft draft = *from; /* a copy, which the compiler knows that no store changes */
    const struct format1 *head = &draft.head;
    const struct rows rows = *draft.rows;
    char *stream = bits_append(out, rows.count * head->row_bits);

    for (size_t row = 0; stream && row < rows.count; row++) {
        const uint32_t *start = draft.starts + draft.bucket_of[row];
        struct bucket bucket = {start[0], start[1]};
        uint64_t kept = (draft.remainders[row] - head->least) >> head->zero_bits;
        uint64_t bit = format1_hit(head, bucket, draft.rank[row]).bit;
        uint64_t pending = kept >> TAG_BITS | (uint64_t)rows.marks[row] << head->high_bits;
        unsigned pending_bits = (unsigned)head->high_bits + head->mark_bits;

        bits_set(stream, format1_tag_bit(head, bucket, draft.rank[row]), (uint8_t)kept);
        for (size_t slot = 0; slot < rows.width; slot++) {
            if (pending_bits + draft.code_bits[slot] > BITS_PER_LOAD) {
                bits_set(stream, bit, pending);
                bit += pending_bits;
                pending = pending_bits = 0;
            }
            pending |= rows_values(&rows, row)[slot].number << pending_bits;
            pending_bits += draft.code_bits[slot];
        }
        bits_set(stream, bit, pending);
    }
}

static int seal(struct buffer *out)
{
    size_t zeros = SHARD_PADDING + -out->size % 8;
    char *padding = buffer_extend(out, zeros);

    if (!padding || out->failed)
        return -ENOMEM;
    memset(padding, 0, zeros);
    store64(out->data + 8, out->size);
    store64(out->data, shard_checksum(buffer_span(out)));
    return 0;
}

int pack(struct packer *packer, struct rows *rows, struct region region, uint64_t seed,
         struct packed *packed)
{
    unsigned bucket_bits = bit_width(rows->count / LEAST_BUCKET_ROWS / 2);
    struct buffer *out = &packer->out;
    struct draft draft = {
        .spread = {seed, region, bucket_bits},
        .head.ending = region.ending,
        .head.shard.depth = (uint8_t)region.depth,
        .head.bucket_bits = (uint8_t)bucket_bits,
        .head.shard.rows = (uint32_t)rows->count,
        .head.shard.slot_count = (uint16_t)rows->width,
        .rows = rows,
        .buckets = (size_t)1 << bucket_bits,
    };

    if (rows->count > UINT32_MAX || lay_out_arrays(&draft, &packer->arrays) < 0)
        return -ENOMEM;
    place_rows(&draft);
    sort_rows(&draft);

    buffer_clear(out);
    write_head(&draft.head, out);
    size_t keys_start = out->size;
    if (region_is_text(region))
        list_write(&(struct selection){rows->keys, 1, draft.order, rows->count}, out);
    size_t values_start = out->size;
    if (write_codings(&draft, packer) < 0)
        return -ENOMEM;
    size_t values_end = out->size;
    write_directory(&draft, out);
    write_stream(&draft, out);

    size_t key_bits = (size_t)draft.head.tag_bits + draft.head.high_bits;
    int r = seal(out);

    *packed = (struct packed){
        .bytes = buffer_span(out),
        .region = region,
        .rows = draft.head.shard.rows,
        .key_bytes = values_start - keys_start + rows->count * key_bits / 8,
        .value_bytes =
            values_end - values_start + rows->count * (draft.head.row_bits - key_bits) / 8,
    };
    return r;
}
