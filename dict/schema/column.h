/* A column of a schema, and the way from its text to its cells and back. */
#pragma once

#include "dict/base/arena.h"
#include "dict/base/cell.h"

enum role {
    ROLE_IGNORED, /* in the files, but left out by `values` */
    ROLE_KEY,
    ROLE_START, /* of a range, or a `cidr` key */
    ROLE_END,
    ROLE_VALUE,
    ROLE_COUNT, /* added by `count`; not in the files. Each row brings the number 1. */
};

struct column {
    const char *name;
    enum role role;
    size_t slot;               /* of a value or count: its place in a stored row */
    const struct type *type;   /* &type_text if undeclared */
    unsigned scale;            /* the N of decimal:N */
    const struct merge *merge; /* NULL unless `merge` or `count` names it */
    struct span fallback;      /* `default`; data is NULL if there is none */
};

/* Under this type column_parse is cell_of_text, which hot loops may inline. */
extern const struct type type_text;

/*
 * Checks and normalises a text. The cell borrows from `text` or `scratch`. Empty text is null in a
 * typed value column or a range's bound. Fails with -EBADMSG, and then the message has the text,
 * the cause and the setting that would accept it, but not the place.
 */
int column_parse(const struct column *column, struct span text, struct arena *scratch,
                 struct cell *cell, struct error *error);

/* Appends a stored cell's raw text: nothing for null, and a merge state's result. */
void column_format(const struct column *column, struct cell cell, struct buffer *out);

enum json_form {
    JSON_NULL,
    JSON_STRING,
    JSON_BARE, /* column_format gives valid JSON as it is */
};

enum json_form column_json_form(const struct column *column, struct cell cell);

/* Whether a cell from outside, such as a snapshot's, is one that the column could hold. */
bool column_accepts(const struct column *column, struct cell cell);
