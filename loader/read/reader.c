/*
 * Text gathers in `pending`. The format is decided on a preview of it: one line at first, and more
 * for as long as the format asks. From then on, whenever there is enough for a chunk, its whole
 * rows go to the parsers and the unfinished one stays.
 */
#include "loader/read/reader.h"

#include <inttypes.h>

#include "loader/read/parse_pool.h"

/* The second preview has this many lines, or as many KiB if that is less. Later ones double. */
#define PREVIEW_LINES 64

/* An unfinished row this long is not searched for its end again until it has grown by a quarter. */
#define LONG_ROW (4 * KIB)

struct reader {
    struct sink sink;
    struct buffer pending;
    uint64_t line;     /* of its start */
    size_t unfinished; /* how much of it was last found to hold no whole row */

    size_t lines_wanted; /* of the next preview */
    size_t lines_found;
    size_t searched;

    const struct format *format; /* or NULL while undecided */
    void *state;
    struct parse_pool *parsers;
};

static const struct format *const formats[] = {&format_json, &format_delimited};

uint64_t reader_line(const struct reader *reader)
{
    return reader->line + scan_count_lines(buffer_span(&reader->pending));
}

/* The LF that may follow a final CR must stay with it, or the line would be counted twice. */
static struct span without_final_cr(struct span text)
{
    text.size -= text.size > 0 && text.data[text.size - 1] == '\r';
    return text;
}

/* False if the next preview has not all come yet. */
static bool find_preview(struct reader *reader, bool ended, struct preview *preview)
{
    size_t utmost = reader->sink.intake->row_limit + PREVIEW_LINES * KIB;
    size_t most = MIN(MAX(reader->lines_wanted, PREVIEW_LINES) * KIB, utmost);
    struct span text = buffer_span(&reader->pending);
    size_t size = MIN(text.size, most);

    while (reader->lines_found < reader->lines_wanted && reader->searched < size) {
        const char *end = memchr(text.data + reader->searched, '\n', size - reader->searched);

        reader->searched = end ? (size_t)(end + 1 - text.data) : size;
        reader->lines_found += end != NULL;
    }
    *preview = (struct preview){.text = {text.data, reader->searched}};
    if (reader->lines_found == reader->lines_wanted)
        return true;
    if (text.size > most) {
        preview->text = without_final_cr(preview->text);
        preview->utmost = most == utmost;
        return true;
    }
    preview->whole = preview->utmost = true;
    return ended;
}

static int open_format(struct reader *reader, struct preview *preview, struct error *error)
{
    struct intake *intake = reader->sink.intake;
    const struct format *const *format = formats;

    /* The last format takes what no other claims. */
    while (format + 1 < formats + ARRAY_SIZE(formats) && !(*format)->claims(intake, preview->text))
        format++;
    free(reader->state);
    reader->state = calloc(1, (*format)->size);
    if (!reader->state)
        return error_memory(error);

    int r = (*format)->open(reader->state, intake, preview, error);

    if (r != 0)
        return r == FORMAT_BROKEN ? -EBADMSG : r;
    reader->format = *format;
    reader->line += scan_count_lines((struct span){preview->text.data, preview->used});
    buffer_consume(&reader->pending, preview->used);
    return parse_pool_new(intake, *format, reader->state, &reader->parsers, error);
}

static int decide_format(struct reader *reader, bool ended, struct error *error)
{
    struct preview preview;

    while (!reader->format && find_preview(reader, ended, &preview)) {
        int r = open_format(reader, &preview, error);

        if (r < 0)
            return r;
        reader->lines_wanted = MAX(2 * reader->lines_wanted, PREVIEW_LINES);
    }
    return 0;
}

static int submit(struct reader *reader, size_t size, bool last, struct error *error)
{
    uint64_t line = reader->line;

    reader->line += scan_count_lines((struct span){reader->pending.data, size});
    return parse_pool_submit(reader->parsers, &reader->pending, size, line, last, error);
}

static int submit_whole_rows(struct reader *reader, struct error *error)
{
    const struct intake *intake = reader->sink.intake;
    struct span text = without_final_cr(buffer_span(&reader->pending));
    size_t size = reader->format->cut(reader->state, text);
    int r = size > 0 ? submit(reader, size, false, error) : 0;

    reader->unfinished = reader->pending.size;
    if (r < 0 || text.size - size <= intake->row_limit)
        return r;
    r = parse_pool_drain(reader->parsers, error);
    if (r < 0)
        return r;
    format_refuse_long_row(intake, buffer_span(&reader->pending), error);
    return error_prefix(error, -EBADMSG, "line %" PRIu64 ": ", reader->line);
}

/* How large `pending` must be for another search to be worth while. */
static size_t next_search(const struct reader *reader)
{
    size_t size = reader->unfinished;

    return size + 1 + (size >= LONG_ROW ? size / 4 : 0);
}

static int reader_write(struct sink *sink, struct span bytes, struct error *error)
{
    struct reader *reader = CONTAINER_OF(sink, struct reader, sink);
    struct buffer *pending = &reader->pending;
    size_t chunk_size = parse_pool_chunk_size(sink->intake);
    int r = 0;

    while (r == 0 && bytes.size > 0) {
        size_t full = MAX(chunk_size, next_search(reader));
        size_t size = MIN(bytes.size, full > pending->size ? full - pending->size : chunk_size);

        buffer_put(pending, (struct span){bytes.data, size});
        bytes = span_from(bytes, size);
        r = pending->failed ? error_memory(error) : decide_format(reader, false, error);
        if (r == 0 && reader->format && pending->size >= full)
            r = submit_whole_rows(reader, error);
    }
    return r;
}

int reader_flush(struct reader *reader, struct error *error)
{
    if (!reader->parsers)
        return 0;

    int r = reader->pending.size >= next_search(reader) ? submit_whole_rows(reader, error) : 0;

    return r < 0 ? r : parse_pool_drain(reader->parsers, error);
}

static int reader_end(struct sink *sink, struct error *error)
{
    struct reader *reader = CONTAINER_OF(sink, struct reader, sink);
    int r = decide_format(reader, true, error);

    if (r == 0 && reader->pending.size > sink->intake->row_limit)
        r = submit_whole_rows(reader, error);
    if (r == 0)
        r = submit(reader, reader->pending.size, true, error);
    return r < 0 ? r : parse_pool_drain(reader->parsers, error);
}

static void reader_release(struct sink *sink)
{
    struct reader *reader = CONTAINER_OF(sink, struct reader, sink);

    parse_pool_free(reader->parsers);
    free(reader->state);
    buffer_free(&reader->pending);
    sink->intake->reader = NULL;
}

int reader_new(struct intake *intake, struct sink **place, struct error *error)
{
    static const struct sink_operations operations = {sizeof(struct reader), reader_write,
                                                      reader_end, reader_release};
    struct reader *reader = sink_new(intake, &operations, place);

    if (!reader)
        return error_memory(error);
    reader->pending.grant = &intake->grant;
    reader->line = reader->lines_wanted = 1;
    intake->reader = reader;

    /* Formats may read the slack, even of an empty file. */
    return buffer_reserve(&reader->pending, 1) ? intake_batch(intake, ORIGIN_FILE, error)
                                               : error_memory(error);
}
