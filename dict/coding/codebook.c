#include "dict/coding/codebook.h"

#include <xxhash.h>

#include "dict/base/digits.h"
#include "dict/base/limit.h"

uint64_t codebook_checksum(struct span bytes)
{
    return XXH3_64bits(bytes.data + CODEBOOK_AT_ROWS, bytes.size - CODEBOOK_AT_ROWS);
}

void codebook_free(struct codebook *codebook)
{
    for (size_t i = 0; codebook && i < codebook->column_count; i++) {
        if (codebook->columns[i])
            shapes_free(&codebook->columns[i]->shapes);
        free(codebook->columns[i]);
    }
    free(codebook);
}

static int read_column(struct unpacker *in, struct column_code **result)
{
    enum cell_kind text_kind = (enum cell_kind)unpack_varint(in, CELL_STATE);

    if (text_kind == CELL_NULL)
        return 0;

    struct column_code *code = *result = calloc(1, sizeof(*code));

    if (!code)
        return -ENOMEM;
    code->text_kind = text_kind;
    code->number_kind = (enum cell_kind)unpack_varint(in, CELL_JSON_NUMBER);
    code->common = list_at(in->rest);
    unpack_bytes(in, LIST_HEAD_SIZE + list_distances_size(&code->common) + code->common.heap_size);

    /* Common values differ, so at most one of them takes no bytes. */
    in->failed |= code->common.count > code->common.heap_size + 1;
    tokens_read(in, &code->tokens);
    return text_kind < CELL_BYTES ? -EBADMSG : shapes_read(in, &code->shapes);
}

int codebook_open(struct span bytes, struct codebook **result)
{
    if (bytes.size < CODEBOOK_HEAD_SIZE + TOKENS_PADDING)
        return -EBADMSG;

    uint64_t checksum = load64(bytes.data + CODEBOOK_AT_CHECKSUM);
    size_t count = load32(bytes.data + CODEBOOK_AT_COLUMNS);

    if (checksum != codebook_checksum(bytes) || count > COLUMN_OF_SLOT(LIMIT_COLUMNS + 1))
        return -EBADMSG;

    CLEANUP(codebook_freep)
    struct codebook *codebook = calloc(1, sizeof(*codebook) + count * sizeof(struct column_code *));
    struct unpacker in = {.rest = span_between(bytes.data + CODEBOOK_HEAD_SIZE,
                                               bytes.data + bytes.size - TOKENS_PADDING)};
    int r = 0;

    if (!codebook)
        return -ENOMEM;
    codebook->id = (uint32_t)checksum | 1;
    codebook->rows = load64(bytes.data + CODEBOOK_AT_ROWS);
    codebook->ratio = load32(bytes.data + CODEBOOK_AT_RATIO);
    codebook->column_count = count;
    for (size_t i = 0; r == 0 && i < count; i++)
        r = read_column(&in, &codebook->columns[i]);
    if (r == 0 && in.failed)
        r = -EBADMSG;
    if (r == 0)
        *result = TAKE(codebook);
    return r;
}

static struct cell unpack(const struct column_code *code, struct span packed, struct arena *scratch)
{
    char *room = arena_alloc(scratch, SHAPE_TEXT_ROOM);
    uint64_t number;

    if (!room)
        return CELL_EMPTY;

    struct span text = {room, shapes_unpack(&code->shapes, packed, room)};

    if (code->number_kind != CELL_NULL && digits_parse(text, &number)) {
        arena_give_back(scratch, SHAPE_TEXT_ROOM);
        return (struct cell){.number = number, .kind = code->number_kind};
    }
    arena_give_back(scratch, SHAPE_TEXT_ROOM - text.size);
    return cell_bytes(code->text_kind, text);
}

struct cell column_decode(const struct column_code *code, struct cell coded, struct arena *scratch)
{
    unsigned kind = code ? coded.kind : CELL_NULL;

    if (kind == CODED_COMMON) {
        struct cell cell = list_get(&code->common, coded.number);

        return cell.kind & CELL_CODED ? CELL_EMPTY : cell;
    }
    if (kind == CODED_SHAPED) {
        uint64_t packed[2] = {htole64(coded.number)};

        return unpack(code, (struct span){(const char *)packed, sizeof(*packed)}, scratch);
    }
    if (kind == CODED_PACKED)
        return unpack(code, cell_span(coded), scratch);
    if (kind != CODED_TOKENS || code->tokens.count == 0)
        return CELL_EMPTY;

    struct span text = tokens_decode(&code->tokens, cell_span(coded), scratch);

    return text.data ? cell_bytes(code->text_kind, text) : CELL_EMPTY;
}
