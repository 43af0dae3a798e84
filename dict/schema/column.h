/* From a column's text to its cells and back, through its type and its merge function. */
#pragma once

#include "dict/type/type.h"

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
