/*
 * Any bytes as a codebook, under a checksum that holds. Pieces of them are decoded as cells of
 * every coded kind, and what that gives must survive being coded again.
 */
#include <assert.h>

#include "dict/base/digits.h"
#include "dict/coding/encoder.h"

#define MOST_PIECES 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void code_again(const struct encoder *encoder, size_t column, struct cell plain,
                       struct arena *scratch)
{
    const struct column_code *code = codebook_column(encoder_codebook(encoder), column);
    struct cell cells[] = {plain, plain};

    encode_as_numbers(encoder, column, &cells[0], 1, 1);
    if (encode_as_bytes(encoder, column, &cells[1], 1, scratch) < 0)
        abort();
    for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
        assert(!(cells[i].kind & CELL_CODED) ||
               cell_equal(column_decode(code, cells[i], scratch), plain));
}

static void use_piece(const struct encoder *encoder, size_t column, struct span piece)
{
    ARENA_ON_STACK(scratch, NULL);
    const struct column_code *code = codebook_column(encoder_codebook(encoder), column);
    const struct cell coded[] = {
        {.number = load64(piece.data), .kind = CODED_SHAPED},
        {.number = (uint8_t)piece.data[0], .kind = CODED_COMMON},
        cell_bytes(CODED_PACKED, piece),
        cell_bytes(CODED_TOKENS, piece),
    };

    for (size_t i = 0; i < ARRAY_SIZE(coded); i++)
        code_again(encoder, column, column_decode(code, coded[i], &scratch), &scratch);
    code_again(encoder, column, cell_of_text(piece), &scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < CODEBOOK_HEAD_SIZE + TOKENS_PADDING)
        return 0;

    CLEANUP(freep) char *bytes = malloc(size);
    CLEANUP(encoder_freep) struct encoder *encoder = NULL;
    size_t end = size - TOKENS_PADDING;

    memcpy(bytes, data, size);
    store64(bytes + CODEBOOK_AT_CHECKSUM, codebook_checksum((struct span){bytes, size}));
    if (encoder_new((struct span){bytes, size}, NULL, &encoder) < 0)
        return 0;
    for (size_t column = 0; column < encoder_codebook(encoder)->column_count; column++)
        for (size_t at = 0; at < end; at += 1 + end / MOST_PIECES)
            use_piece(encoder, column, (struct span){bytes + at, (uint8_t)bytes[at] % 48});
    return 0;
}
