#include "dict/shard/draft.h"

void packer_init(struct packer *packer, struct grant *grant)
{
    *packer = (struct packer){
        .arrays.grant = grant,
        .layouts.grant = grant,
        .entries.grant = grant,
        .codes.grant = grant,
        .coded.grant = grant,
        .out.grant = grant,
    };
    cell_set_init(&packer->distinct, grant);
}

void packer_free(struct packer *packer)
{
    buffer_free(&packer->arrays);
    buffer_free(&packer->layouts);
    cell_set_free(&packer->distinct);
    buffer_free(&packer->entries);
    buffer_free(&packer->codes);
    arena_free(&packer->coded);
    buffer_free(&packer->out);
}

static uint8_t mark_bits_of(const struct rows *rows)
{
    uint8_t marks = 0;

    for (size_t row = 0; row < rows->count; row++)
        marks |= rows->marks[row];
    return (uint8_t)bit_width(marks);
}

static void write_head(const struct draft *draft, char *to)
{
    const struct codebook *codebook = encoder_codebook(draft->encoder);
    const struct format2 *head = &draft->head;

    to[HEAD_ZERO] = 0;
    to[HEAD_KIND] = (char)head->shard.kind;
    store16(to + HEAD_SLOTS, (uint16_t)draft->rows->width);
    store32(to + HEAD_REGION, region_pack(draft->spread.region));
    store32(to + HEAD_ROWS, (uint32_t)draft->rows->count);
    store32(to + HEAD_CODEBOOK, codebook ? codebook->id : 0);
    store64(to + HEAD_LEAST, head->least);
    store32(to + HEAD_ROW_BITS, head->row_bits);
    store32(to + HEAD_BODY, head->body);
    to[HEAD_BUCKET_BITS] = (char)draft->spread.bucket_bits;
    to[HEAD_SHIFT] = (char)head->shift;
    to[HEAD_KEY_BITS] = (char)head->key_bits;
    to[HEAD_MARK_BITS] = (char)head->mark_bits;
    store32(to + HEAD_EXTRA, draft->extra);
}

static int seal(const struct draft *draft, struct buffer *out)
{
    size_t zeros = SHARD_PADDING + -out->size % 8;
    char *padding = buffer_extend(out, zeros);

    if (!padding || out->failed || out->size > UINT32_MAX)
        return -ENOMEM;
    memset(padding, 0, zeros);
    write_head(draft, out->data);
    store64(out->data + 8, out->size);
    store64(out->data, shard_checksum(buffer_span(out)));
    return 0;
}

int pack(struct packer *packer, struct rows *rows, struct region region, uint64_t seed,
         const struct encoder *encoder, struct packed *packed)
{
    struct buffer *out = &packer->out;
    struct draft draft = {packer, encoder, rows, .spread = {seed, region, 0}};

    if (rows->count > UINT32_MAX)
        return -ENOMEM;
    arena_clear(&packer->coded);

    int dense = region_is_text(region) ? 0 : dense_arrange(&draft);

    if (dense < 0 || (!dense && grouped_arrange(&draft) < 0))
        return -ENOMEM;

    uint32_t key_bits = draft.head.row_bits;

    draft.head.shard.kind = dense ? SHARD_DENSE : SHARD_GROUPED;
    draft.head.mark_bits = mark_bits_of(rows);
    draft.head.row_bits += draft.head.mark_bits;
    if (!buffer_array(out, HEAD_SIZE, 1) || columns_write(&draft, out) < 0)
        return -ENOMEM;
    draft.head.body = (uint32_t)out->size;
    (dense ? dense_write : grouped_write)(&draft, out);

    int r = seal(&draft, out);

    *packed = (struct packed){
        .bytes = buffer_span(out),
        .region = region,
        .rows = (uint32_t)rows->count,
        .key_bytes = draft.key_bytes + rows->count * key_bits / 8,
        .value_bytes =
            draft.head.body - HEAD_SIZE + rows->count * (draft.head.row_bits - key_bits) / 8,
    };
    return r;
}
