/*
 * The kinds of file that `format` names and that no delimiter describes. Each is a small file that
 * takes one row at a time off some lines, and an entry of the table in line_format.c.
 */
#pragma once

#include "loader/text/reading.h"
#include "loader/text/scan.h"

#define LINE_MOST_CELLS 2

/* A place in a file. Set the first four, and zero the others. */
struct line_cursor {
    struct span rest; /* whole lines */
    struct arena *scratch;
    bool escapes;
    bool bare_keys; /* a line may be a key alone */

    struct span line;                   /* that the latest row is on */
    struct span cells[LINE_MOST_CELLS]; /* of that row, in the file's order; NULL data for null */
    struct span more;                   /* of the line, if it holds further rows */
};

enum line_kind {
    LINE_COMMENT, /* or blank */
    LINE_ROW,
    LINE_SKIPPED, /* valid, but no row of a table */
};

struct line_format {
    const char *name;
    size_t width;
    const char *columns[LINE_MOST_CELLS];
    size_t key; /* among the columns */

    /* Takes a row or a line, even a bad one. Returns an enum line_kind or a negative errno. */
    int (*take)(struct line_cursor *cursor, struct error *error);

    /* As delimited_whole, for a format whose rows may go on over several lines. Else NULL. */
    size_t (*whole)(struct span text, bool escapes);
};

extern const struct line_format line_hosts, line_adblock, line_postmap, line_properties,
    line_checksums;

/* Every format, then NULL. */
extern const struct line_format *const line_formats[];

/* Which cell a dictionary's column takes. Past the format's width if none. */
size_t line_format_cell(const struct line_format *format, const struct schema *schema,
                        size_t column);

/* Takes the next line, and returns it without its outer blanks. */
static inline struct span line_cursor_next(struct line_cursor *cursor)
{
    cursor->line = scan_line(&cursor->rest);
    return spelling_trim(cursor->line);
}

/* Whether a line without outer blanks is empty, or starts with one of these bytes. */
static inline bool line_is_comment(struct span line, const char *markers)
{
    return line.size == 0 || (line.data[0] && strchr(markers, line.data[0]));
}
