#include "fs/client/feed.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

/* Large enough that the few requests of a query cost little beside its lookups. */
#define BATCH_SIZE MIB

/* Room for an answer: a key, and the largest row with all its quotes doubled. */
#define MOST_ROW_MIB 64

void feed_free(struct feed *feed)
{
    buffer_free(&feed->bytes);
    arena_free(&feed->scratch);
}

static bool has_more_now(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

/* Reads once, and then until there are `most` bytes or it would have to wait. */
static int read_some(struct feed *feed, size_t most, struct error *error)
{
    do {
        char *room = buffer_reserve(&feed->bytes, most - feed->bytes.size);
        ssize_t got = room ? read(feed->fd, room, most - feed->bytes.size) : -1;

        if (got < 0)
            return error_set(error, -errno, "%s", strerror(errno));
        feed->bytes.size += (size_t)got;
        feed->ended = got == 0;
    } while (!feed->ended && feed->bytes.size < most && has_more_now(feed->fd));
    return 0;
}

static struct span whole_rows(const struct feed *feed)
{
    struct span text = buffer_span(&feed->bytes);

    if (feed->ended)
        return text;

    /* A CR may be the first half of a line's end. */
    text.size -= text.size > 0 && text.data[text.size - 1] == '\r';
    return (struct span){text.data, delimited_whole(&feed->dialect, text)};
}

int feed_fill(struct feed *feed, struct error *error)
{
    if (feed->rows.data) {
        struct span taken = span_between(buffer_span(&feed->bytes).data, feed->rows.data);

        feed->lines += scan_count_lines(taken);
        buffer_consume(&feed->bytes, taken.size);
    }
    while ((feed->rows = whole_rows(feed)).size == 0 && !feed->ended) {
        if (feed->bytes.size >= MOST_ROW_MIB * MIB) {
            error_set(error, -EBADMSG, "a row is longer than %d MiB, or has an open quote",
                      MOST_ROW_MIB);
            return feed_blame(feed, feed->bytes.data, -EBADMSG, error);
        }

        int r = read_some(feed, CLAMP(2 * feed->bytes.size, BATCH_SIZE, MOST_ROW_MIB * MIB), error);

        if (r < 0)
            return r;
    }
    return 0;
}

int feed_take(struct feed *feed, struct delimited_row *row, struct error *error)
{
    const char *start = feed->rows.data, *end = start + feed->rows.size, *next = NULL;
    const struct dialect *dialect = &feed->dialect;

    /* Most rows have as many cells as the one before. */
    if (dialect->kind == DELIMITER_BYTE && row->count > 0 && row->count <= row->capacity)
        next = delimited_split_plain(start, end, dialect->delimiter, dialect_special(dialect),
                                     row->cells, row->count);
    if (next) {
        struct span last = row->cells[row->count - 1];

        row->text = span_between(start, last.data + last.size);
        feed->rows = span_between(next, end);
        return 0;
    }
    arena_clear(&feed->scratch);

    int r = delimited_split(dialect, &feed->rows, row, &feed->scratch, error);

    /* The message would point to a setting of loads, which has no say here. */
    if (r == -EBADMSG)
        error_set(error, r, "%s in %s",
                  row->open ? "a quote never closes" : "text follows a closing quote",
                  excerpt(row->text).text);
    return r < 0 ? feed_blame(feed, start, r, error) : 0;
}

int feed_blame(const struct feed *feed, const char *at, int code, struct error *error)
{
    uint64_t lines = feed->lines + scan_count_lines(span_between(feed->bytes.data, at));

    return error_prefix(error, code, "line %" PRIu64 ": ", lines + 1);
}
