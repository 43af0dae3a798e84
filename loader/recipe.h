/* A recipe says where in a row of texts each part of the key and each stored value is found. */
#pragma once

#include "dict/digits.h"
#include "dict/record.h"
#include "loader/format.h"

/* In place of a text's index: for a column that the file lacks, and for a count. */
#define RECIPE_NONE UINT16_MAX

struct recipe {
    const struct schema *schema;
    size_t value_count; /* 0 for a delete */
    bool with_lines;
    bool plain; /* recipe_put_plain will do: one key column, no types and no lines */
    uint16_t parts[LIMIT_COLUMNS + 1];
    uint16_t slots[LIMIT_COLUMNS + 1];
};

/* `sources` has the index of each column's text, or is NULL if they come in the columns' order. */
void recipe_init(struct recipe *recipe, const struct schema *schema, enum change change,
                 const uint16_t *sources);

/*
 * Appends the record of the row at chunk->place. A text with NULL data is null. `bare` marks those
 * that JSON gave without quotes, or is NULL. Fails with -EBADMSG, naming the column.
 */
int recipe_put(const struct recipe *recipe, const struct span *texts, const bool *bare,
               struct chunk *chunk);

/* The room that recipe_put_plain needs, beyond the size of the texts. */
static inline size_t recipe_overhead(const struct recipe *recipe)
{
    return RECORD_OVERHEAD + recipe->value_count * CELL_OVERHEAD;
}

/* Writes the record of a row with no nulls and no overlong key, and returns its end. */
ALWAYS_INLINE char *recipe_put_plain(const struct recipe *recipe, size_t value_count,
                                     const struct span *texts, char *start)
{
    char *end = record_begin(start, cell_of_text(texts[recipe->parts[0]]), 0, 0);

    for (size_t slot = 0; slot < value_count; slot++) {
        size_t source = recipe->slots[slot];

        end = record_put_cell(end,
                              source == RECIPE_NONE ? cell_number(1) : cell_of_text(texts[source]));
    }
    return record_end(start, end);
}
