/* A CSV query: the header says where the key is, and each row gains the values as more cells. */
#include "loader/query/query_format.h"

#include "dict/base/limit.h"
#include "loader/query/probe_name.h"

struct first_row {
    struct span cells[LIMIT_COLUMNS];
    struct delimited_row row;
    struct span after;
    size_t named; /* how many of the probe's texts it names */
};

/* Splits the first row by the question's delimiter, and looks for the key's names in it. */
static int read_first(struct question *question, struct span text, struct arena *scratch,
                      struct first_row *first, struct error *error)
{
    size_t *places = (size_t *)question->places.data;

    first->row = (struct delimited_row){.cells = first->cells, .capacity = LIMIT_COLUMNS};
    first->after = text;
    first->named = 0;
    question->dialect.padded = delimited_is_padded(question->dialect, text);

    int r = delimited_split(&question->dialect, &first->after, &first->row, scratch, error);

    if (r < 0)
        return r;
    if (first->row.count > LIMIT_COLUMNS)
        return error_set(error, -EBADMSG, "the first row has more than the limit of %d columns",
                         LIMIT_COLUMNS);
    for (size_t part = 0; part < question->width; part++) {
        places[part] = probe_name_find(question->schema, part, first->cells, first->row.count);
        first->named += places[part] < first->row.count;
    }
    return 0;
}

/* Spreadsheets of many countries save a .csv with semicolons. The comma is also the last resort. */
static int choose_delimiter(struct question *question, struct span text, struct arena *scratch,
                            struct first_row *first, struct error *error)
{
    int r = 0;

    for (const char *delimiter = ",;\t|,"; *delimiter; delimiter++) {
        question->dialect.delimiter = question->notation.separator = *delimiter;
        r = read_first(question, text, scratch, first, error);
        if (r == 0 && first->named > 0)
            break;
    }
    return r;
}

static void answer_header(const struct question *question, struct span header, struct buffer *out)
{
    const struct schema *schema = question->schema;

    buffer_put(out, header);
    for (size_t i = 0; question->keep_hits && i < reply_width(schema); i++) {
        buffer_put_byte(out, question->notation.separator);
        notation_put_text(&question->notation, span_of(reply_name(schema, i)), out);
    }
    buffer_put_byte(out, '\n');
}

static int csv_open(struct question *question, struct span *text, struct buffer *out,
                    struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {.grant = out->grant};
    size_t *places = buffer_array(&question->places, question->width, sizeof(*places));
    struct first_row first;

    if (!places)
        return error_memory(error);

    int r = choose_delimiter(question, *text, &scratch, &first, error);

    if (r < 0)
        return r;

    bool by_name =
        question->header != CHOICE_NO && (first.named > 0 || first.row.count != question->width);

    for (size_t part = 0; part < question->width; part++) {
        if (!by_name)
            places[part] = part;
        if (places[part] >= first.row.count)
            return error_set(error, -EBADMSG,
                             "%s has no column %s for the key; without a header, put the key first "
                             "and .noheader. in the query's name",
                             excerpt(first.row.text).text,
                             excerpt(span_of(probe_name(question->schema, part))).text);
    }
    question->row_width = first.row.count;
    if (by_name || question->header == CHOICE_YES) {
        answer_header(question, first.row.text, out);
        *text = first.after;
    }
    return 0;
}

/* Adds empty cells to a short row, so that its values land under their names. */
static int fill_up(const struct question *question, struct delimited_row *row,
                   struct arena *scratch, struct error *error)
{
    size_t lacking = question->row_width - row->count;
    char *text = arena_alloc(scratch, row->text.size + lacking);

    if (!text)
        return error_memory(error);
    memset(mempcpy(text, row->text.data, row->text.size), question->dialect.delimiter, lacking);
    row->text = (struct span){text, row->text.size + lacking};
    while (row->count < question->row_width)
        row->cells[row->count++] = SPAN("");
    return 0;
}

/* Takes a row of `row_width` cells off `text`; or a blank line, whose text is then empty. */
static int take_row(const struct question *question, struct span *text, struct delimited_row *row,
                    struct arena *scratch, struct error *error)
{
    const char *end = text->data + text->size;
    const char *next = question->dialect.padded
                           ? NULL
                           : delimited_split_plain(text->data, end, question->dialect.delimiter,
                                                   '"', row->cells, row->capacity);

    if (LIKELY(next)) {
        struct span last = row->cells[row->capacity - 1];

        row->text = span_between(text->data, last.data + last.size);
        *text = span_between(next, end);
        return 0;
    }

    int r = delimited_split(&question->dialect, text, row, scratch, error);

    if (r < 0 || row->text.size == 0 || row->count == row->capacity)
        return r;
    if (row->count > row->capacity)
        return error_set(error, -EBADMSG, "%s has %zu cells, but the first row has %zu",
                         excerpt(row->text).text, row->count, row->capacity);
    return fill_up(question, row, scratch, error);
}

static int csv_read(const struct question *question, struct sheet *sheet, struct error *error)
{
    const size_t *places = (const size_t *)question->places.data;
    struct delimited_row row = {sheet->texts + question->width, .capacity = question->row_width};

    while (sheet->rest.size > 0 && sheet->count < SHEET_LINES) {
        struct span rest = sheet->rest;
        int r = take_row(question, &rest, &row, &sheet->scratch, error);

        if (r == 0 && row.text.size > 0) {
            for (size_t part = 0; part < question->width; part++)
                sheet->texts[part] = row.cells[places[part]];
            r = sheet_add(sheet, question, row.text, true, error);
        }
        if (r < 0)
            return r;
        sheet->rest = rest;
    }
    return 0;
}

const struct query_format query_csv = {
    .notation = &notation_csv,
    .dialect = {DELIMITER_BYTE, ',', .quotes = true},
    .open = csv_open,
    .read = csv_read,
};
