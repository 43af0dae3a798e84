/*
 * A format turns text into records. It is opened on the start of the file, then cuts the text into
 * chunks of whole rows on one thread, and parses the chunks on many.
 *
 * Parsing stops at anything that must happen in file order: a bad row, a line for the log, a new
 * column. It resumes when the chunk's turn to be delivered has come.
 */
#pragma once

#include "loader/load/loading.h"
#include "loader/text/scan.h"

/* The start of a file. Its size depends on nothing but the file's bytes. */
struct preview {
    struct span text;
    bool whole;  /* the file ends here */
    bool utmost; /* no larger preview is to be had */
    size_t used; /* set by the format: what lies before the first row */
};

struct chunk {
    struct buffer text;
    struct span rest; /* of the text, yet to be parsed */
    bool last;        /* of the file */
    bool in_turn;     /* all earlier chunks have been delivered, and no later one has */
    bool closed;      /* the mark that ends the file, in a format that has one, has been parsed */

    struct buffer records;
    size_t
        records_most; /* parsing pauses past this, as records can be far larger than their text */
    uint64_t rows;
    struct arena scratch;

    struct span filled;  /* from the start of the first row to the end of the latest */
    const char *place;   /* of a failure */
    const char *counted; /* some place in the text, and its line */
    uint64_t line;

    size_t utf8_size; /* how much of the text is UTF-8 */
    int status;       /* of the last parse */
    struct error error;
};

/* Besides 0 and the negative errnos, of which -EBADMSG is a bad row that could be skipped. */
#define FORMAT_AGAIN 1          /* open: with a larger preview. parse: in the chunk's turn. */
#define FORMAT_BROKEN (-EPROTO) /* parse: bad input that cannot be skipped */

struct format {
    size_t size; /* of its state, which starts zeroed */
    bool (*claims)(const struct intake *intake, struct span preview); /* NULL in the last one */
    int (*open)(void *state, struct intake *intake, struct preview *preview, struct error *error);

    /* The size of the whole rows at the start of a text that may go on. */
    size_t (*cut)(const void *state, struct span text);

    /* Takes rows off chunk->rest, a bad one too, and appends their records. */
    int (*parse)(void *state, struct intake *intake, struct chunk *chunk);
};

extern const struct format format_json, format_delimited;

/* The line of a place in the text. Fast for places that rise. */
static inline uint64_t chunk_line(struct chunk *chunk, const char *place)
{
    if (place >= chunk->counted)
        chunk->line += scan_count_lines(span_between(chunk->counted, place));
    else
        chunk->line -= scan_count_lines(span_between(place, chunk->counted));
    chunk->counted = place;
    return chunk->line;
}

/* Records that rows, good or bad, lay between `start` and the rest of the chunk. */
static inline void chunk_took_rows(struct chunk *chunk, const char *start)
{
    chunk->place = start;
    chunk->filled = span_between(chunk->filled.data ? chunk->filled.data : start, chunk->rest.data);
}

static inline bool chunk_is_full(const struct chunk *chunk)
{
    return chunk->records.size + chunk->scratch.used > chunk->records_most;
}

/* Returns FORMAT_BROKEN, with a message that names the limit on a row. */
int format_refuse_long_row(const struct intake *intake, struct span row, struct error *error);
