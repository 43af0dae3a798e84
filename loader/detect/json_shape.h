/* The ways in which a JSON file can hold its rows, and how each is cut into them. */
#pragma once

#include "loader/read/format.h"
#include "loader/text/json.h"

struct json_shape {
    const char *description;
    bool by_line;        /* no row goes on past its line */
    bool pairs;          /* a row is a name and its value, not an object */
    const char *closers; /* the brackets that end the file; NULL if its rows stand alone */
};

/* Whether a text starts like JSON rows, and not like a table whose first cell has a bracket. */
bool json_shape_is_likely(struct span text);

/* Returns 0, FORMAT_AGAIN or a negative errno, and sets preview->used. */
int json_shape_find(struct intake *intake, struct preview *preview, const struct json_shape **shape,
                    struct error *error);

size_t json_shape_cut(const struct json_shape *shape, struct span text);

/*
 * Takes the next row off `text`, unchecked, and returns 1; or 0 at the end of the text, which is
 * also the end of the file if `last`. Fails with FORMAT_BROKEN, and then `row` is at the fault.
 * `closed` is set once the file's brackets have closed.
 */
int json_shape_next(const struct json_shape *shape, struct span *text, bool last, bool *closed,
                    struct span *row, struct error *error);
