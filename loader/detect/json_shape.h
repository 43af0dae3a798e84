/* The ways in which a JSON file can hold its rows, and how each is cut into them. */
#pragma once

#include "loader/detect/source.h"
#include "loader/text/json.h"

enum json_rows {
    JSON_ROWS_OBJECTS,
    JSON_ROWS_PAIRS,  /* a name and its value */
    JSON_ROWS_VALUES, /* a string or number alone */
};

struct json_shape {
    const char *description;
    enum json_rows rows;
    bool by_line;        /* no row goes on past its line */
    char closer;         /* the bracket after the last row; 0 if the rows stand alone */
    unsigned depth;      /* how many objects lie around that bracket */
    bool guessed;        /* those objects must hold no other rows, as no setting chose among them */
    const char *warning; /* about the guess, or NULL */
};

/* Whether a file is JSON by its name, or starts like rows and not like a cell with a bracket. */
bool json_shape_is_likely(const struct source *source, const struct preview *preview);

/* Returns 0, READ_AGAIN or a negative errno, and sets preview->used. */
int json_shape_find(const struct source *source, struct preview *preview, struct json_shape *shape,
                    struct error *error);

/* The size of the whole rows at the start of a text that may go on. */
size_t json_shape_cut(const struct json_shape *shape, struct span text);

/* A place among a file's rows. */
struct json_cursor {
    struct span rest;
    bool last;   /* the file ends with `rest` */
    bool closed; /* its brackets have closed */
    struct arena *scratch;
};

/*
 * Takes the next row, unchecked, and returns 1; or 0 at the end of the text. Fails with
 * READ_BROKEN, and then `row` is at the fault.
 */
int json_shape_next(const struct json_shape *shape, struct json_cursor *cursor, struct span *row,
                    struct error *error);

/* Takes a byte, and the space after it, off a text that starts with it. */
bool json_take_byte(struct span *text, char byte);

/* Whether a value starts as an array of objects. */
bool json_starts_rows(struct span text);
