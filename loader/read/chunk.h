/* A chunk is some whole rows of a file, which one thread at a time works through. */
#pragma once

#include "loader/text/json.h"
#include "loader/text/line_format.h"

/* What may be read otherwise than was meant. The log tells of each kind once a file. */
enum doubt {
    DOUBT_NOT_UTF8,
    DOUBT_NULL_AS_TEXT,
    DOUBT_OCTAL,
    DOUBT_PADDED_KEY,
    DOUBT_KEPT_MARKER,
    DOUBT_THOUSANDS,
    DOUBTS,
};

struct chunk {
    struct buffer text; /* followed by an LF, so that a search for a line's end must stop */
    struct span rest;   /* of the text, yet to be taken */
    bool last;          /* of the file */
    bool in_turn;       /* all earlier chunks have been delivered, and no later one has */

    /* The format's. Cells borrow from `scratch`, which the handler clears when it can. */
    struct arena scratch;
    struct json_object object;
    bool closed; /* the brackets that end a JSON file have been taken */
    struct line_cursor lines;
    uint64_t skipped; /* lines that are valid but no rows */

    /*
     * The handler's. Parsing pauses past `output_most`, as rows can give far more than their size.
     */
    struct buffer output;
    size_t output_most;
    uint64_t rows;
    void *work;

    struct span filled;  /* from the start of the first row to the end of the latest */
    const char *place;   /* of the latest row, or of a failure */
    const char *counted; /* some place in the text, and its line */
    uint64_t line;
    const char *doubts[DOUBTS]; /* the first place of each, or NULL */

    int status; /* of the last parse */
    struct error error;
};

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

ALWAYS_INLINE bool has_outer_blank(struct span text)
{
    return text.size > 0 && (text.data[0] == ' ' || text.data[text.size - 1] == ' ');
}

static inline void chunk_doubt(struct chunk *chunk, enum doubt doubt, const char *place)
{
    if (!chunk->doubts[doubt])
        chunk->doubts[doubt] = place;
}

static inline bool chunk_is_full(const struct chunk *chunk)
{
    return chunk->output.size + chunk->scratch.used > chunk->output_most;
}
