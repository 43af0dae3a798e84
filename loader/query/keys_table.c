/* The keys of a table: in the cells that the plan has placed, or in the fields of objects. */
#include "loader/detect/key_name.h"
#include "loader/query/lookups.h"

/* Adds delimiters to a short row, or takes the spare ones off a long one. NULL data for -ENOMEM. */
static struct span fit_to_width(const struct file_table *table, const struct row *row,
                                struct arena *scratch)
{
    struct span text = row->text;

    for (size_t spare = row->count; spare > table->width && text.size > 0;)
        spare -= text.data[--text.size] == table->dialect.delimiter;
    if (row->count >= table->width)
        return text;

    size_t lacking = table->width - row->count;
    char *filled = arena_alloc(scratch, text.size + lacking);

    if (filled)
        memset(mempcpy(filled, text.data, text.size), table->dialect.delimiter, lacking);
    return (struct span){filled, text.size + lacking};
}

static int add_cells(struct lookups *lookups, const struct plan *plan,
                     const struct file_table *table, const struct row *row, struct chunk *chunk)
{
    struct span line = row->text;

    for (size_t part = 0; part < plan->width; part++)
        lookups->texts[part] = row->cells[plan->places[part]];
    if (plan->fills && row->count != table->width && line.size > 0)
        line = fit_to_width(table, row, &chunk->scratch);
    return line.data ? lookups_add(lookups, plan, line, chunk) : error_memory(&chunk->error);
}

/* NULL data if the field is absent or null. Of two with one name the later counts, as is usual. */
static int find_field(const struct plan *plan, size_t part, const struct json_object *object,
                      struct span *text, struct arena *scratch)
{
    struct json_member nested;
    unsigned best = 0;

    *text = (struct span){NULL, 0};
    for (size_t i = 0; i < object->count; i++) {
        unsigned fit = key_name_fit(plan->source, part, object->members[i].name);

        if (fit > 0 && fit >= best) {
            best = fit;
            *text = object->members[i].text;
        }
    }

    int r = best
                ? 0
                : json_find_nested(object, span_of(key_name(plan->source, part)), &nested, scratch);

    if (r > 0)
        *text = nested.text;
    return r;
}

static int add_object(struct lookups *lookups, const struct plan *plan,
                      const struct file_table *table, const struct row *row, struct chunk *chunk)
{
    struct span line =
        table->shape.by_line ? row->text : json_on_one_line(row->text, &chunk->scratch);

    for (size_t part = 0; line.data && part < plan->width; part++)
        if (find_field(plan, part, row->object, &lookups->texts[part], &chunk->scratch) < 0)
            line.data = NULL;
    if (!line.data)
        return error_memory(&chunk->error);

    /* The values go before the closing brace. A lone brace tells that they need no comma. */
    line.size = row->object->count > 0 ? line.size - 1 : 1;
    return lookups_add(lookups, plan, line, chunk);
}

/* A key that JSON gave alone, or as the name in a map, is answered as an object that has it. */
static int add_json_key(struct lookups *lookups, const struct plan *plan, const struct row *row,
                        struct chunk *chunk)
{
    CLEANUP(buffer_free) struct buffer text = {.grant = chunk->scratch.grant};

    buffer_put_byte(&text, '{');
    notation_put_name(&notation_json, key_name(plan->source, 0), &text);
    if (row->count == 1)
        buffer_put(&text, row->text);
    else
        notation_put_text(&notation_json, row->cells[0], &text);

    struct span line = {arena_copy(&chunk->scratch, buffer_span(&text)), text.size};

    lookups->texts[0] = row->cells[0];
    return text.failed || !line.data ? error_memory(&chunk->error)
                                     : lookups_add(lookups, plan, line, chunk);
}

int keys_of_table(struct lookups *lookups, const struct plan *plan, const struct file_table *table,
                  struct chunk *chunk)
{
    struct row row = {.cells = lookups->texts + plan->width};
    int r = 0;

    while (r == 0 && lookups->count < lookups->capacity &&
           (r = table->format->take(table, chunk, &row)) > 0)
        r = row.object               ? add_object(lookups, plan, table, &row, chunk)
            : plan->notation.objects ? add_json_key(lookups, plan, &row, chunk)
                                     : add_cells(lookups, plan, table, &row, chunk);
    return r;
}

/* Returns 1 if the line is a row. One with fewer rows than are asked for gives its last. */
static int key_by_second_format(struct lookups *lookups, const struct plan *plan, struct span line,
                                struct chunk *chunk)
{
    const struct reading *reading = &plan->source->load_reading;
    const struct line_format *format = plan->second_format;
    struct line_cursor cursor = {line, &chunk->scratch, .escapes = reading->escapes};
    struct error unused;
    int kind = format->take(&cursor, &unused);

    for (size_t row = 0; row < lookups->row_in_line && cursor.more.size > 0; row++)
        kind = format->take(&cursor, &unused);
    lookups->more_in_line |= cursor.more.size > 0;
    for (size_t part = 0; kind == LINE_ROW && part < plan->width; part++) {
        size_t column = (size_t)(key_name_column(plan->source, part) - plan->schema->columns);
        size_t cell =
            reading->line_format ? line_format_cell(format, plan->schema, column) : format->key;

        lookups->texts[part] = cell < format->width ? cursor.cells[cell] : (struct span){NULL, 0};
    }
    return kind == -ENOMEM ? error_memory(&chunk->error) : kind == LINE_ROW;
}

int key_by_second_dialect(struct lookups *lookups, const struct plan *plan,
                          const struct file_table *table, struct span line, struct chunk *chunk)
{
    struct span *cells = lookups->texts + plan->width;
    struct delimited_row row = {.cells = cells, .capacity = MAX(table->width, plan->width)};
    struct error unused;
    int r = plan->second_format ? key_by_second_format(lookups, plan, line, chunk) : 0;

    if (r != 0)
        return MIN(r, 0);
    r = delimited_split(&plan->second, &line, &row, &chunk->scratch, &unused);
    for (size_t part = 0; part < plan->width; part++) {
        size_t place = plan->list ? part : plan->places[part];
        bool found = r == 0 && row.filled > 0 && place < row.count;

        lookups->texts[part] = found ? cells[place] : (struct span){NULL, 0};
    }
    return r == -ENOMEM ? error_memory(&chunk->error) : 0;
}
