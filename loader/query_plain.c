/* A plain query: each line starts with a key, whose parts are separated by tabs. */
#include "loader/query_format.h"

#include "dict/digits.h"

static size_t plain_whole(struct span text)
{
    const char *last = memrchr(text.data, '\n', text.size);

    return last ? (size_t)(last - text.data) + 1 : 0;
}

static int probe_line(const struct question *question, struct sheet *sheet, struct span line,
                      struct probe *probe)
{
    size_t count = 0;

    for (bool more = true; more && count < question->width; count++) {
        const char *tab = memchr(line.data, '\t', line.size);
        size_t size = tab ? (size_t)(tab - line.data) : line.size;

        sheet->texts[count] = (struct span){line.data, size};
        more = tab;
        line = span_from(line, size + more);
    }
    probe->key = CELL_EMPTY;
    if (count == 0 || count < question->width)
        return 0;
    return probe_parse(question->schema, sheet->texts, &sheet->scratch, probe);
}

static int plain_read(const struct question *question, struct sheet *sheet, struct error *error)
{
    while (sheet->rest.size > 0 && sheet->count < SHEET_LINES) {
        const char *end = rawmemchr(sheet->rest.data, '\n');
        struct span line = {sheet->rest.data, (size_t)(end - sheet->rest.data)};

        sheet->rest = span_from(sheet->rest, line.size + 1);
        line.size -= line.size > 0 && end[-1] == '\r';
        if (probe_line(question, sheet, line, &sheet->probes[sheet->count]) < 0)
            return error_memory(error);
        sheet->lines[sheet->count++] = line;
        sheet->lines_read++;
    }
    return 0;
}

const struct query_format query_plain = {.extension = "", .whole = plain_whole, .read = plain_read};
