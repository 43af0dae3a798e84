/* A column map says where in a row of texts each part of the key and each stored value is found. */
#pragma once

#include "dict/base/digits.h"
#include "dict/base/limit.h"
#include "dict/build/batch.h"
#include "dict/build/record.h"
#include "dict/type/type.h"
#include "loader/read/chunk.h"

/* In place of a text's index: for a column that the file lacks, and for a count. */
#define UNMAPPED UINT16_MAX

struct column_map {
    const struct schema *schema;
    const struct reading *reading;
    bool as_shown; /* a number may be written as lookups show it, whatever `decimal_mark` says */
    size_t value_count; /* 0 for a delete */
    bool with_lines;
    bool updates;
    bool plain; /* column_map_put_plain is worth trying: one key column, plain types, no lines */
    uint16_t parts[LIMIT_COLUMNS + 1];
    uint16_t slots[LIMIT_COLUMNS + 1];
};

/* `sources` has the index of each column's text, or is NULL if they come in the columns' order. */
void column_map_init(struct column_map *map, const struct schema *schema,
                     const struct reading *reading, enum change change, const uint16_t *sources);

/* Says afterwards where a value's text is, or that it is UNMAPPED. Only an update gives a count. */
void column_map_place(struct column_map *map, const struct column *column, size_t source);

/* What a row has for a column that its file lacks. */
ALWAYS_INLINE struct cell column_map_absent(const struct column_map *map,
                                            const struct column *column)
{
    if (map->updates)
        return CELL_UNCHANGED;
    return column->role == ROLE_COUNT ? cell_number(1) : CELL_EMPTY;
}

/*
 * Appends the record of the row at chunk->place. A text with NULL data is null. `bare` tells of
 * those that JSON gave without quotes, or is NULL. Fails with -EBADMSG, naming the column.
 */
int column_map_put(const struct column_map *map, const struct span *texts, const bool *bare,
                   struct chunk *chunk);

/* The room that column_map_put_plain needs, beyond the size of the texts. */
static inline size_t column_map_overhead(const struct column_map *map)
{
    return RECORD_OVERHEAD + map->value_count * CELL_OVERHEAD;
}

/* Text, or a plain integer that an integer type has room for. False for anything else. */
ALWAYS_INLINE bool column_map_plain_cell(const struct type *type, struct span text,
                                         struct cell *cell)
{
    *cell = cell_of_text(text);
    if (type == &type_text)
        return true;
    if (cell->kind != CELL_NUMBER || cell->number > type->most - type->bias)
        return false;
    cell->number += type->bias;
    return true;
}

/* The same for a key, but false too if it has outer blanks, which the log is to tell of. */
ALWAYS_INLINE bool column_map_plain_key(const struct type *type, struct span text,
                                        struct cell *cell)
{
    return column_map_plain_cell(type, text, cell) &&
           (cell->kind == CELL_NUMBER || !has_outer_blank(text));
}

/*
 * Writes the record of a row with no nulls and no overlong key, and returns its end; or NULL to
 * leave the row to column_map_put.
 */
ALWAYS_INLINE char *column_map_put_plain(const struct column_map *map, const struct span *texts,
                                         char *start)
{
    const struct schema *schema = map->schema;
    struct cell cell;

    if (!column_map_plain_key(schema->parts[0]->type, texts[map->parts[0]], &cell))
        return NULL;

    char *end = record_begin(start, cell, 0, 0);

    for (size_t slot = 0; slot < map->value_count; slot++) {
        size_t source = map->slots[slot];

        if (source == UNMAPPED)
            cell = column_map_absent(map, schema->slots[slot]);
        else if (!column_map_plain_cell(schema->slots[slot]->type, texts[source], &cell))
            return NULL;
        end = record_put_cell(end, cell);
    }
    return record_end(start, end);
}

/* A plain map for a key and then its value is common enough to have code of its own. */
static inline bool column_map_is_pair(const struct column_map *map)
{
    return map->value_count == 1 && map->parts[0] == 0 && map->slots[0] == 1;
}

ALWAYS_INLINE char *column_map_put_pair(const struct column_map *map, const struct span *texts,
                                        char *start)
{
    struct cell cell;

    if (!column_map_plain_key(map->schema->parts[0]->type, texts[0], &cell))
        return NULL;

    char *end = record_begin(start, cell, 0, 0);

    if (!column_map_plain_cell(map->schema->slots[0]->type, texts[1], &cell))
        return NULL;
    return record_end(start, record_put_cell(end, cell));
}
