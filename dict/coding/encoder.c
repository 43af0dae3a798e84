#include "dict/coding/encoder.h"

#include "dict/base/digits.h"
#include "dict/coding/cell_set.h"
#include "dict/coding/token_matcher.h"

struct column_encoder {
    struct cell_set common;
    struct token_matcher matcher;
};

struct encoder {
    struct codebook *codebook;
    struct buffer columns; /* struct column_encoder, for those that have been started */
};

static struct column_encoder *column_at(const struct encoder *encoder, size_t column)
{
    return (struct column_encoder *)encoder->columns.data + column;
}

void encoder_free(struct encoder *encoder)
{
    if (!encoder)
        return;
    for (size_t i = 0; i < encoder->columns.size / sizeof(struct column_encoder); i++) {
        cell_set_free(&column_at(encoder, i)->common);
        token_matcher_free(&column_at(encoder, i)->matcher);
    }
    buffer_free(&encoder->columns);
    codebook_free(encoder->codebook);
    free(encoder);
}

static int index_common_values(struct cell_set *set, const struct list *common)
{
    int r = cell_set_reset(set, common->count);

    for (uint32_t i = 0; r == 0 && i < common->count; i++) {
        uint32_t number = cell_set_add(set, list_get(common, i));

        if (number != i)
            r = number == NO_CELL ? -ENOMEM : -EBADMSG;
    }
    return r;
}

static int start_column(struct encoder *encoder, const struct column_code *code)
{
    struct column_encoder *column = buffer_extend(&encoder->columns, sizeof(*column));
    struct grant *grant = encoder->columns.grant;
    int r = 0;

    if (!column)
        return -ENOMEM;
    *column = (struct column_encoder){.matcher.nodes = NULL};
    cell_set_init(&column->common, grant);
    if (code && code->common.count > 0)
        r = index_common_values(&column->common, &code->common);
    if (r == 0 && code && code->tokens.count > 0)
        r = token_matcher_fill(&column->matcher, &code->tokens, grant);
    return r;
}

int encoder_new(struct span codebook, struct grant *grant, struct encoder **result)
{
    CLEANUP(encoder_freep) struct encoder *encoder = calloc(1, sizeof(*encoder));

    if (!encoder)
        return -ENOMEM;
    encoder->columns.grant = grant;

    int r = codebook_open(codebook, &encoder->codebook);

    for (size_t i = 0; r == 0 && i < encoder->codebook->column_count; i++)
        r = start_column(encoder, encoder->codebook->columns[i]);
    if (r == 0)
        *result = TAKE(encoder);
    return r;
}

const struct codebook *encoder_codebook(const struct encoder *encoder)
{
    return encoder ? encoder->codebook : NULL;
}

/* Returns 0 if no shape fits, or if the cell would come back as another kind. */
static size_t pack_cell(const struct column_code *code, struct cell cell, char *packed)
{
    char digits[DIGITS_MOST + 8];
    uint64_t number;

    if (cell.kind == code->text_kind) {
        if (code->number_kind != CELL_NULL && digits_parse(cell_span(cell), &number))
            return 0;
        return shapes_pack(&code->shapes, cell_span(cell), packed);
    }
    if (cell.kind != code->number_kind || cell.kind == CELL_NULL)
        return 0;
    return shapes_pack(&code->shapes, span_between(digits, digits_write(cell.number, digits)),
                       packed);
}

static void code_common(const struct cell_set *common, struct cell *cells, size_t count,
                        size_t stride)
{
    struct cell last = cells[0];
    uint32_t number = cell_set_find(common, last);

    /* Rows are in the order of their file, where a value often repeats the one before. */
    for (size_t i = 0; i < count; i++) {
        if (!cell_equal(cells[i * stride], last)) {
            last = cells[i * stride];
            number = cell_set_find(common, last);
        }
        if (number != NO_CELL)
            cells[i * stride] = (struct cell){.number = number, .kind = CODED_COMMON};
    }
}

void encode_as_numbers(const struct encoder *encoder, size_t column, struct cell *cells,
                       size_t count, size_t stride)
{
    const struct column_code *code = codebook_column(encoder_codebook(encoder), column);

    if (code && code->common.count > 0 && count > 0)
        code_common(&column_at(encoder, column)->common, cells, count, stride);
    if (!code || code->shapes.count == 0 || !shapes_are_narrow(&code->shapes))
        return;
    for (size_t i = 0; i < count; i++) {
        char packed[SHAPE_PACKED_ROOM];
        size_t size = pack_cell(code, cells[i * stride], packed);

        if (size > 0)
            cells[i * stride] = (struct cell){
                .number = load64(packed) & bits_mask(8 * (unsigned)size), .kind = CODED_SHAPED};
    }
}

int encode_as_bytes(const struct encoder *encoder, size_t column, struct cell *cells, size_t count,
                    struct arena *arena)
{
    const struct column_code *code = codebook_column(encoder_codebook(encoder), column);

    if (code && code->tokens.count > 0)
        return token_matcher_code(&column_at(encoder, column)->matcher, &code->tokens, cells, count,
                                  code->text_kind, CODED_TOKENS, arena);
    for (size_t i = 0; code && code->shapes.count > 0 && i < count; i++) {
        char *packed = arena_alloc(arena, SHAPE_PACKED_ROOM);

        if (!packed)
            return -ENOMEM;

        size_t size = pack_cell(code, cells[i], packed);

        if (size > 0)
            cells[i] = cell_bytes(CODED_PACKED, (struct span){packed, size});
        arena_give_back(arena, SHAPE_PACKED_ROOM - size);
    }
    return 0;
}
