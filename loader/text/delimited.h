/*
 * Splits delimited text into rows and cells. Nothing is remembered between calls: every text starts
 * at the start of a row, so the result cannot depend on where the bytes were cut.
 */
#pragma once

#include "loader/text/reading.h"
#include "loader/text/scan.h"

/* How one file is written. CSV is {DELIMITER_BYTE, ',', .quotes = true}. */
struct dialect {
    enum delimiter_kind kind; /* never DELIMITER_AUTO */
    char delimiter;
    bool padded; /* a space after the delimiter belongs to it */
    bool quotes;
    bool doubled; /* without `quotes`, a cell such as "a ""b""" is still taken out of its quotes */
    enum escapes escapes;
    bool trim;
    const char *comment; /* or NULL */
    bool comment_splits; /* it is also the delimiter, and starts a comment only before a row */
    size_t width;        /* under DELIMITER_BLANKS, the cell that takes the rest of the line */
};

struct delimited_row {
    /* Set by the caller. Cells past `capacity` are only counted. A \N has NULL for its data. */
    struct span *cells;
    size_t capacity;

    struct span text; /* as written, without its line end */
    size_t count;     /* at least 1 */
    size_t filled;    /* `count` less the bare, empty cells at the end; 0 for a blank row */
    size_t quoted;    /* how many cells were in quotes */
    size_t doubled;   /* how many of those had a quote within */
    size_t spaced;    /* how many delimiters had a space after them */
    size_t tight;     /* and how many had an unquoted cell at once */
    size_t hugged;    /* how many had no space before them */
    bool open;        /* the text ended inside quotes */
    bool kept_marker; /* a cell has a blank and then the comment's marker, as data */
};

/* The size of the whole rows, line ends included, at the start of a text that may go on. */
size_t delimited_whole(const struct dialect *dialect, struct span text);

/*
 * Takes one row off `text`, whose end also ends a row. The cells borrow from it or from `scratch`.
 * Fails with -EBADMSG for misplaced quotes, but takes the row all the same.
 */
int delimited_split(const struct dialect *dialect, struct span *text, struct delimited_row *row,
                    struct arena *scratch, struct error *error);

/* Whether every comma stands between digits, as in `a;1,5`. */
bool delimited_commas_are_decimal(struct span text);

/* Whether a row can be read as one of `width` cells. Spare delimiters at its end do no harm. */
static inline bool delimited_fits(const struct delimited_row *row, size_t width)
{
    return row->filled <= width && width <= row->count;
}

/* Whether rows without a quote or backslash are split by the delimiter and nothing else. */
static inline bool dialect_is_plain(const struct dialect *dialect)
{
    return dialect->kind != DELIMITER_BLANKS && !dialect->padded && !dialect->trim &&
           !dialect->comment && !(dialect->quotes && dialect->escapes);
}

/* The byte that makes a row of a plain dialect need delimited_split, or LF if none does. */
static inline char dialect_special(const struct dialect *dialect)
{
    return (char)(dialect->quotes || dialect->doubled ? '"' : dialect->escapes ? '\\' : '\n');
}

/*
 * The fast way through a row of a plain dialect. Returns where the next row starts, or NULL to
 * leave this one to delimited_split: it has the `special` byte, other than `width` cells or no line
 * end before `end`. Reads up to SCAN_WIDTH bytes past `end`.
 *
 * One mask shows every stop in the next SCAN_WIDTH bytes, which is the whole of most rows.
 */
ALWAYS_INLINE const char *delimited_split_plain(const char *start, const char *end, char delimiter,
                                                char special, struct span *cells, size_t width)
{
    const char *window = start;
    uint32_t stops = scan_stops(window, delimiter, special);

#pragma GCC unroll 2
    for (size_t cell = 0; cell < width; cell++, stops &= stops - 1) {
        while (!stops) {
            window += SCAN_WIDTH;
            if (UNLIKELY(window >= end))
                return NULL;
            stops = scan_stops(window, delimiter, special);
        }

        const char *stop = window + __builtin_ctz(stops);

        if (UNLIKELY(stop >= end || (cell + 1 < width && *stop != delimiter)))
            return NULL;
        cells[cell] = span_between(start, stop);
        start = stop + 1;
    }
    if (LIKELY(start[-1] == '\n'))
        return start;
    return start[-1] != '\r' ? NULL : start < end && *start == '\n' ? start + 1 : start;
}
