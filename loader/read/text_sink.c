/*
 * Text gathers in `pending`. The format is decided on a preview of it: one line at first, and more
 * for as long as the format asks. From then on, whenever there is enough for a chunk, its whole
 * rows go to the parse pool and the unfinished one stays.
 */
#include "loader/read/text_sink.h"

#include <inttypes.h>

#include "loader/read/parse_pool.h"

/* The second preview has this many lines, or as many KiB if that is less. Later ones double. */
#define PREVIEW_LINES 64

/* An unfinished row this long is not searched for its end again until it has grown by a quarter. */
#define LONG_ROW (4 * KIB)

struct text_sink {
    struct sink sink;
    struct buffer pending;
    uint64_t line;     /* of its start */
    size_t unfinished; /* how much of it was last found to hold no whole row */

    size_t lines_wanted; /* of the next preview */
    size_t lines_found;
    size_t searched;

    struct file_table table;
    struct parse_pool *parsers; /* NULL while the format is undecided */
};

static const struct format *const formats[] = {&format_json, &format_lines, &format_delimited};

bool text_sink_knows_format(const struct text_sink *text)
{
    return text->parsers;
}

uint64_t text_sink_line(const struct text_sink *text)
{
    return text->line + scan_count_lines(buffer_span(&text->pending));
}

/* The LF that may follow a final CR must stay with it, or the line would be counted twice. */
static struct span without_final_cr(struct span bytes)
{
    bytes.size -= bytes.size > 0 && bytes.data[bytes.size - 1] == '\r';
    return bytes;
}

/* False if the next preview has not all come yet. */
static bool find_preview(struct text_sink *text, bool ended, struct preview *preview)
{
    size_t utmost = text->sink.reader->source.row_limit + PREVIEW_LINES * KIB;
    size_t most = MIN(MAX(text->lines_wanted, PREVIEW_LINES) * KIB, utmost);
    struct span bytes = buffer_span(&text->pending);
    size_t size = MIN(bytes.size, most);

    while (text->lines_found < text->lines_wanted && text->searched < size) {
        const char *end = memchr(bytes.data + text->searched, '\n', size - text->searched);

        text->searched = end ? (size_t)(end + 1 - bytes.data) : size;
        text->lines_found += end != NULL;
    }
    *preview = (struct preview){.text = {bytes.data, text->searched}};
    if (text->lines_found == text->lines_wanted)
        return true;
    if (bytes.size > most) {
        preview->text = without_final_cr(preview->text);
        preview->utmost = most == utmost;
        return true;
    }
    preview->whole = preview->utmost = true;
    return ended;
}

static int open_table(struct reader *reader, struct file_table *table, struct preview *preview,
                      struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {.grant = reader->source.grant};
    struct heading heading = {.preview = preview, .arena = &arena};
    const struct format *const *format = formats;

    /* The last one takes whatever no other claims. */
    while (format < &formats[ARRAY_SIZE(formats) - 1] &&
           !(*format)->claims(&reader->source, preview))
        format++;
    *table = (struct file_table){.format = *format, .source = &reader->source};

    int r = table->format->open(table, preview, &heading, error);

    if (r == 0)
        r = reader->handler->open(reader, table, &heading, error);
    if (r == READ_BROKEN)
        r = -EBADMSG;
    if (r == -EBADMSG && heading.line > 0)
        return error_prefix(error, r, "line %" PRIu64 ": ", heading.line);
    return r;
}

/* Leaves the format undecided if this preview is not enough. */
static int try_preview(struct text_sink *text, struct preview *preview, struct error *error)
{
    int r = open_table(text->sink.reader, &text->table, preview, error);

    if (r != 0)
        return MIN(r, 0);
    if (text->table.shape.warning)
        source_warn(text->table.source, "%s", text->table.shape.warning);
    text->line += scan_count_lines((struct span){preview->text.data, preview->used});
    buffer_consume(&text->pending, preview->used);
    return parse_pool_new(text->sink.reader, &text->table, &text->parsers, error);
}

static int decide_format(struct text_sink *text, bool ended, struct error *error)
{
    struct preview preview;
    int r = 0;

    while (r == 0 && !text->parsers && find_preview(text, ended, &preview)) {
        r = try_preview(text, &preview, error);
        text->lines_wanted = MAX(2 * text->lines_wanted, PREVIEW_LINES);
    }
    return r;
}

static int submit(struct text_sink *text, size_t size, bool last, struct error *error)
{
    uint64_t line = text->line;

    text->line += scan_count_lines((struct span){text->pending.data, size});
    return parse_pool_submit(text->parsers, &text->pending, size, line, last, error);
}

static int submit_whole_rows(struct text_sink *text, struct error *error)
{
    const struct source *source = text->table.source;
    struct span bytes = without_final_cr(buffer_span(&text->pending));
    size_t size = text->table.format->cut(&text->table, bytes);
    int r = size > 0 ? submit(text, size, false, error) : 0;

    text->unfinished = text->pending.size;
    if (r < 0 || bytes.size - size <= source->row_limit)
        return r;
    r = parse_pool_drain(text->parsers, error);
    if (r < 0)
        return r;
    source_refuse_long_row(source, buffer_span(&text->pending), error);
    return error_prefix(error, -EBADMSG, "line %" PRIu64 ": ", text->line);
}

/* How large `pending` must be for another search to be worth while. */
static size_t next_search(const struct text_sink *text)
{
    size_t size = text->unfinished;

    return size + 1 + (size >= LONG_ROW ? size / 4 : 0);
}

static int text_write(struct sink *sink, struct span bytes, struct error *error)
{
    struct text_sink *text = CONTAINER_OF(sink, struct text_sink, sink);
    struct buffer *pending = &text->pending;
    size_t chunk_size = parse_pool_chunk_size(sink->reader);
    int r = 0;

    while (r == 0 && bytes.size > 0) {
        size_t full = MAX(chunk_size, next_search(text));
        size_t size = MIN(bytes.size, full > pending->size ? full - pending->size : chunk_size);

        buffer_put(pending, (struct span){bytes.data, size});
        bytes = span_from(bytes, size);
        r = pending->failed ? error_memory(error) : decide_format(text, false, error);
        if (r == 0 && text->parsers && pending->size >= full)
            r = submit_whole_rows(text, error);
    }
    return r;
}

int text_sink_flush(struct text_sink *text, bool paused, struct error *error)
{
    struct span lines = without_final_cr(buffer_span(&text->pending));
    int r = 0;

    if (paused && !text->parsers) {
        lines.size = scan_whole_lines(lines);
        r = try_preview(text, &(struct preview){lines, .utmost = true, .paused = true}, error);
    }
    if (r < 0 || !text->parsers)
        return r;
    if (paused || text->pending.size >= next_search(text))
        r = submit_whole_rows(text, error);
    return r < 0 ? r : parse_pool_drain(text->parsers, error);
}

int text_sink_trim(struct text_sink *text, struct error *error)
{
    struct buffer smaller = {.grant = text->pending.grant};
    int r = text_sink_flush(text, false, error);

    if (r < 0 || !text->parsers)
        return r;
    parse_pool_trim(text->parsers);
    if (text->pending.size < LONG_ROW && buffer_reserve(&smaller, text->pending.size + 1)) {
        buffer_put(&smaller, buffer_span(&text->pending));
        buffer_free(&text->pending);
        text->pending = smaller;
    }
    return 0;
}

static int text_end(struct sink *sink, struct error *error)
{
    struct text_sink *text = CONTAINER_OF(sink, struct text_sink, sink);
    struct reader *reader = sink->reader;
    int r = decide_format(text, true, error);

    if (r == 0 && text->pending.size > reader->source.row_limit)
        r = submit_whole_rows(text, error);
    if (r == 0)
        r = submit(text, text->pending.size, true, error);
    if (r == 0)
        r = parse_pool_drain(text->parsers, error);
    return r == 0 && reader->handler->end ? reader->handler->end(reader, &text->table, error) : r;
}

static void text_release(struct sink *sink)
{
    struct text_sink *text = CONTAINER_OF(sink, struct text_sink, sink);

    parse_pool_free(text->parsers);
    buffer_free(&text->pending);
    sink->reader->text = NULL;
}

int text_sink_new(struct reader *reader, struct sink **place, struct error *error)
{
    static const struct sink_operations operations = {sizeof(struct text_sink), text_write,
                                                      text_end, text_release};
    struct text_sink *text = sink_new(reader, &operations, place);

    if (!text)
        return error_memory(error);
    text->pending.grant = reader->source.grant;
    text->line = text->lines_wanted = 1;
    reader->text = text;

    /* Formats may read the slack, even of an empty file. */
    return buffer_reserve(&text->pending, 1) ? 0 : error_memory(error);
}
