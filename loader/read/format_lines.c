/*
 * The kinds of file in loader/text/line_format.h. A question is not held to them: it may be bare
 * keys.
 */
#include "loader/read/format.h"

static bool lines_claims(const struct source *source, UNUSED const struct preview *preview)
{
    return source->reading.line_format && source->name.extension != EXTENSION_CSV;
}

static int lines_open(struct file_table *table, struct preview *preview,
                      UNUSED struct heading *heading, struct error *error)
{
    const struct source *source = table->source;
    struct span text = {preview->text.data,
                        preview->whole ? preview->text.size : scan_whole_lines(preview->text)};

    for (uint64_t line = 0; line < source->reading.skip && text.size > 0; line++)
        scan_line(&text);
    if (text.size == 0 && !preview->utmost)
        return READ_AGAIN;
    if (sniff_refuse_foreign(source, preview, error) < 0)
        return -EBADMSG;
    preview->used = (size_t)(text.data - preview->text.data);
    table->width = source->reading.line_format->width;
    return 0;
}

static size_t lines_cut(const struct file_table *table, struct span text)
{
    const struct reading *reading = &table->source->reading;
    const struct line_format *format = reading->line_format;

    return format->whole ? format->whole(text, reading->escapes) : scan_whole_lines(text);
}

static int lines_take(const struct file_table *table, struct chunk *chunk, struct row *row)
{
    const struct source *source = table->source;
    struct line_cursor *cursor = &chunk->lines;
    int kind = LINE_COMMENT;

    cursor->rest = chunk->rest;
    cursor->scratch = &chunk->scratch;
    cursor->escapes = source->reading.escapes;
    cursor->bare_keys = source->purpose == PURPOSE_DELETE;
    while (kind >= 0 && kind != LINE_ROW) {
        if (cursor->rest.size == 0 && cursor->more.size == 0)
            return 0;
        kind = source->reading.line_format->take(cursor, &chunk->error);
        chunk->rest = cursor->rest;
        chunk->skipped += kind == LINE_SKIPPED;
        if (kind != LINE_COMMENT)
            chunk_took_rows(chunk, cursor->line.data);
    }
    if (cursor->line.size > source->row_limit)
        return source_refuse_long_row(source, cursor->line, &chunk->error);
    *row = (struct row){cursor->line, row->cells, .count = table->width};
    memcpy(row->cells, cursor->cells, sizeof(cursor->cells));
    return kind < 0 ? kind : 1;
}

const struct format format_lines = {lines_claims, lines_open, lines_cut, lines_take};
