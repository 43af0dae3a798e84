/* A recipe says where in a row of texts each part of the key and each stored value is found. */
#pragma once

#include "dict/base/digits.h"
#include "dict/build/record.h"
#include "dict/type/type.h"
#include "loader/read/format.h"

/* In place of a text's index: for a column that the file lacks, and for a count. */
#define RECIPE_NONE UINT16_MAX

struct recipe {
    const struct schema *schema;
    size_t value_count; /* 0 for a delete */
    bool with_lines;
    bool plain; /* recipe_put_plain is worth trying: one key column, plain types, no lines */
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

/* Text, or a plain integer that an integer type has room for. False for anything else. */
ALWAYS_INLINE bool recipe_plain_cell(const struct type *type, struct span text, struct cell *cell)
{
    *cell = cell_of_text(text);
    if (type == &type_text)
        return true;
    if (cell->kind != CELL_NUMBER || cell->number > type->most - type->bias)
        return false;
    cell->number += type->bias;
    return true;
}

/*
 * Writes the record of a row with no nulls and no overlong key, and returns its end; or NULL to
 * leave the row to recipe_put.
 */
ALWAYS_INLINE char *recipe_put_plain(const struct recipe *recipe, const struct span *texts,
                                     char *start)
{
    const struct schema *schema = recipe->schema;
    struct cell cell;

    if (!recipe_plain_cell(schema->parts[0]->type, texts[recipe->parts[0]], &cell))
        return NULL;

    char *end = record_begin(start, cell, 0, 0);

    for (size_t slot = 0; slot < recipe->value_count; slot++) {
        size_t source = recipe->slots[slot];

        if (source == RECIPE_NONE)
            cell = cell_number(1);
        else if (!recipe_plain_cell(schema->slots[slot]->type, texts[source], &cell))
            return NULL;
        end = record_put_cell(end, cell);
    }
    return record_end(start, end);
}

/* A plain recipe for a key and then its value is common enough to have code of its own. */
static inline bool recipe_is_pair(const struct recipe *recipe)
{
    return recipe->value_count == 1 && recipe->parts[0] == 0 && recipe->slots[0] == 1;
}

ALWAYS_INLINE char *recipe_put_pair(const struct recipe *recipe, const struct span *texts,
                                    char *start)
{
    struct cell cell;

    if (!recipe_plain_cell(recipe->schema->parts[0]->type, texts[0], &cell))
        return NULL;

    char *end = record_begin(start, cell, 0, 0);

    if (!recipe_plain_cell(recipe->schema->slots[0]->type, texts[1], &cell))
        return NULL;
    return record_end(start, record_put_cell(end, cell));
}
