/* JSON: objects, or the cells of a map or of an array of keys. */
#include "loader/detect/advice.h"
#include "loader/read/format.h"

static int json_open(struct file_table *table, struct preview *preview,
                     UNUSED struct heading *heading, struct error *error)
{
    if (advice_refuse_web_page(preview->text, error) < 0)
        return -EBADMSG;

    /* No JSON starts so, but a page may take some lines to show what it is. */
    if (span_starts_with(scan_past_space(preview->text), SPAN("<")) && !preview->utmost &&
        preview->text.size < 64 * KIB)
        return READ_AGAIN;

    int r = json_shape_find(table->source, preview, &table->shape, error);
    enum json_rows rows = table->shape.rows;

    table->width = rows == JSON_ROWS_PAIRS ? 2 : rows == JSON_ROWS_VALUES;
    return r;
}

static size_t json_cut(const struct file_table *table, struct span text)
{
    return json_shape_cut(&table->shape, text);
}

static int take_cells(const struct file_table *table, struct chunk *chunk, struct span *text,
                      struct row *row)
{
    static const bool bare[] = {false, false, true};
    bool pair = table->shape.rows == JSON_ROWS_PAIRS;
    struct json_member member;

    if (text->size == 0)
        return error_set(&chunk->error, -EBADMSG, "a comma has no row before it");
    if (!pair && (text->data[0] == '{' || text->data[0] == '['))
        return error_set(&chunk->error, -EBADMSG, "the array began with a key, but has %s",
                         excerpt(*text).text);

    int r =
        (pair ? json_take_member : json_take_value)(text, &member, &chunk->scratch, &chunk->error);

    if (r < 0)
        return r;
    row->cells[0] = pair ? member.name : member.text;
    row->cells[1] = member.text;
    row->bare = &bare[!pair + member.bare];
    return 0;
}

/* The fast way through JSON Lines, in which the object's own end shows where the line ends. */
static bool take_plain_line(const struct file_table *table, struct chunk *chunk, struct row *row)
{
    struct span rest = chunk->rest;

    if (!json_take_line(&rest, &chunk->object, &chunk->scratch) || !is_line_end(*rest.data))
        return false;
    row->text = span_between(chunk->rest.data, rest.data);
    if (row->text.size > table->source->row_limit)
        return false;
    while (rest.size > 0 && is_line_end(*rest.data))
        rest = span_from(rest, 1);
    chunk->rest = rest;
    chunk_took_rows(chunk, row->text.data);
    chunk->filled.size -= (size_t)(rest.data - row->text.data) - row->text.size;
    return true;
}

static int take_any_row(const struct file_table *table, struct chunk *chunk, struct row *row)
{
    struct json_cursor cursor = {chunk->rest, chunk->last, chunk->closed, &chunk->scratch};
    struct span text;
    int r = json_shape_next(&table->shape, &cursor, &text, &chunk->error);

    chunk->rest = cursor.rest;
    chunk->closed = cursor.closed;
    chunk->place = text.data;
    if (r <= 0)
        return r;
    chunk_took_rows(chunk, text.data);
    if (text.size > table->source->row_limit)
        return source_refuse_long_row(table->source, text, &chunk->error);

    struct span rest = text;

    r = row->object ? json_take_object(&rest, &chunk->object, &chunk->scratch, &chunk->error)
                    : take_cells(table, chunk, &rest, row);
    if (r < 0) {
        chunk->place = rest.data;
        return r;
    }
    row->text = span_between(text.data, rest.data);
    rest = scan_trim(rest);
    if (rest.size > 0 && !span_equal(rest, SPAN(",")))
        return error_set(&chunk->error, -EBADMSG,
                         "%s follows a row; a comma or a line break may be missing",
                         excerpt(rest).text);
    return 1;
}

static int json_take(const struct file_table *table, struct chunk *chunk, struct row *row)
{
    row->object = table->width == 0 ? &chunk->object : NULL;
    row->count = table->width;
    if (table->shape.by_line && chunk->rest.data[0] == '{' && take_plain_line(table, chunk, row))
        return 1;
    return take_any_row(table, chunk, row);
}

const struct format format_json = {json_shape_is_likely, json_open, json_cut, json_take};
