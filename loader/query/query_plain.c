/* A plain query: each line starts with a key, whose parts are separated by tabs. */
#include "loader/query/query_format.h"

#include "dict/base/digits.h"

/* The first line end or `other` from `at` on. The text is whole lines, so there is one. */
ALWAYS_INLINE const char *find_stop(const char *at, char other)
{
    uint32_t stops;

    while (!(stops = scan_stops(at, other, other)))
        at += SCAN_WIDTH;
    return at + __builtin_ctz(stops);
}

/* Takes a line off `rest`, given a place in it that is at a tab or at its end. */
ALWAYS_INLINE struct span take_line(struct span *rest, const char *stop)
{
    struct span line = span_between(rest->data, *stop == '\t' ? find_stop(stop, '\n') : stop);

    *rest = span_from(*rest, line.size + 1);
    if (UNLIKELY(line.data[line.size] == '\r') && span_starts_with(*rest, SPAN("\n")))
        *rest = span_from(*rest, 1);
    return line;
}

/* The usual case, in a loop without calls: the key is one untyped column, taken as it is. */
static void read_untyped(struct sheet *sheet)
{
    struct span rest = sheet->rest;
    size_t count = 0;

    for (; rest.size > 0 && count < SHEET_LINES; count++) {
        const char *stop = find_stop(rest.data, '\t');

        sheet->probes[count].key = cell_of_text(span_between(rest.data, stop));
        sheet->lines[count] = take_line(&rest, stop);
    }
    sheet->rest = rest;
    sheet->count = count;
}

static int add_escaped(const struct question *question, struct sheet *sheet, struct span line,
                       struct error *error)
{
    static const struct dialect escaped = {DELIMITER_BYTE, '\t', .escapes = true};
    struct delimited_row row = {.cells = sheet->texts, .capacity = question->width};
    struct span rest = line;
    int r = delimited_split(&escaped, &rest, &row, &sheet->scratch, error);
    bool keyed = row.count >= question->width;

    for (size_t i = 0; keyed && i < question->width; i++)
        keyed = sheet->texts[i].data;
    return r < 0 ? r : sheet_add(sheet, question, line, keyed, error);
}

static int read_line(const struct question *question, struct sheet *sheet, struct error *error)
{
    const char *start = sheet->rest.data, *stop;
    size_t count = 0;

    do {
        stop = find_stop(start, '\t');
        if (count < question->width)
            sheet->texts[count++] = span_between(start, stop);
        start = stop + 1;
    } while (count < question->width && *stop == '\t');

    struct span line = take_line(&sheet->rest, stop);

    if (reading_has_escapes(question->schema) && memchr(line.data, '\\', line.size))
        return add_escaped(question, sheet, line, error);
    return sheet_add(sheet, question, line, count == question->width, error);
}

static int plain_read(const struct question *question, struct sheet *sheet, struct error *error)
{
    const struct schema *schema = question->schema;
    int r = 0;

    if (schema->part_count == 1 && schema->key_count == 1 && schema->parts[0]->type == &type_text &&
        !reading_has_escapes(schema))
        read_untyped(sheet);
    while (r == 0 && sheet->rest.size > 0 && sheet->count < SHEET_LINES)
        r = read_line(question, sheet, error);
    return r;
}

const struct query_format query_plain = {.dialect.kind = DELIMITER_NONE, .read = plain_read};
