/* Cutting a text into chunks must agree with splitting it into rows. Byte 0 picks a dialect. */
#include "loader/text/delimited.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct dialect dialect_of(uint8_t bits)
{
    static const enum delimiter_kind kinds[] = {DELIMITER_BYTE, DELIMITER_BYTE, DELIMITER_BLANKS,
                                                DELIMITER_NONE};

    return (struct dialect){
        .kind = kinds[bits % ARRAY_SIZE(kinds)],
        .delimiter = (char)(bits & 1 ? '\t' : ','),
        .quotes = bits & 4,
        .escapes = bits & 8,
        .padded = bits & 16,
        .trim = bits & 32,
        .comment = bits & 64 ? "//" : NULL,
        .width = 3,
    };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;

    CLEANUP(arena_free) struct arena scratch = {0};
    const struct dialect dialect = dialect_of(data[0]);
    struct span text = {(const char *)data + 1, size - 1}, rest = text, cells[3];
    struct delimited_row row = {.cells = cells, .capacity = ARRAY_SIZE(cells)};
    struct error error;
    size_t whole = 0;

    while (rest.size > 0) {
        size_t start = text.size - rest.size;

        delimited_split(&dialect, &rest, &row, &scratch, &error);

        size_t end = text.size - rest.size;

        if (end > start + row.text.size && is_line_end(text.data[end - 1]))
            whole = end;
        if (end == start || row.filled > row.count ||
            delimited_whole(&dialect, (struct span){text.data, end}) != whole)
            abort();
    }
    return 0;
}
