/*
 * A cell's *sort key* is bytes that compare as the cell does in its column's type. So whatever
 * sorts or searches deals in bytes alone. Sort keys are never stored, but their order is.
 */
#pragma once

#include "dict/schema/column.h"

/* Byte by byte, and a prefix before what it starts. */
static inline int sort_key_compare(struct span a, struct span b)
{
    int order = a.size && b.size ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;

    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* Of a cell that is not null. It borrows from the cell or replaces what `room` held. */
struct span sort_key_of_cell(const struct column *column, struct cell cell, struct buffer *room);

/* Of the cells that would be shown as this value. Returns 1, 0 if none would, or -ENOMEM. */
int sort_key_of_text(const struct column *column, struct span text, struct buffer *key);

/* Cut to this many bytes, the texts of a column's cells are in the order of the cells. */
size_t sort_key_text_agrees(const struct column *column);
