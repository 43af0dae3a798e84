/* Rows taken apart into arrays, between folding and packing. Their bytes are borrowed. */
#pragma once

#include "dict/base/buffer.h"
#include "dict/base/cell.h"

struct rows {
    struct buffer memory;
    size_t count;
    size_t capacity;
    size_t width; /* values a row */
    struct cell *keys;
    struct cell *values; /* row after row */
    uint64_t *words;     /* word_of each key */
    uint64_t *lines;
    uint8_t *marks;
};

/* What one row takes in the arrays. */
static inline size_t rows_row_size(size_t width)
{
    return (1 + width) * sizeof(struct cell) + 2 * sizeof(uint64_t) + sizeof(uint8_t);
}

void rows_free(struct rows *rows);

/* Empties the rows and makes room for `capacity` of them. */
int rows_reset(struct rows *rows, size_t width, size_t capacity);

/* Doubles the capacity. */
int rows_grow(struct rows *rows);

static inline struct cell *rows_values(const struct rows *rows, size_t row)
{
    return rows->values + row * rows->width;
}

/* Adds a row, whose mark and values the caller fills in. */
ALWAYS_INLINE int rows_push(struct rows *rows, struct cell key, uint64_t word)
{
    if (UNLIKELY(rows->count == rows->capacity) && rows_grow(rows) < 0)
        return -ENOMEM;
    rows->keys[rows->count] = key;
    rows->words[rows->count++] = word;
    return 0;
}

/* Removes a row by moving the last into its place. */
void rows_remove(struct rows *rows, size_t row);

/* Removes those marked deleted. */
void rows_remove_deleted(struct rows *rows);
