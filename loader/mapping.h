/* A mapping says where in a row of texts each part of the key and each stored value is found. */
#pragma once

#include "dict/digits.h"
#include "dict/record.h"
#include "loader/format.h"

/* In place of a text's index: for a column that the file lacks, and for a count. */
#define MAPPING_NONE UINT16_MAX

struct mapping {
    const struct schema *schema;
    size_t value_count; /* 0 for a delete */
    bool with_lines;
    bool plain; /* mapping_put_plain will do: one key column, no types and no lines */
    uint16_t parts[LIMIT_COLUMNS + 1];
    uint16_t slots[LIMIT_COLUMNS + 1];
};

/* `sources` has the index of each column's text, or is NULL if they come in the columns' order. */
void mapping_init(struct mapping *mapping, const struct schema *schema, enum change change,
                  const uint16_t *sources);

/*
 * Appends the record of the row at chunk->place. A text with NULL data is null. `bare` marks those
 * that JSON gave without quotes, or is NULL. Fails with -EBADMSG, naming the column.
 */
int mapping_put(const struct mapping *mapping, const struct span *texts, const bool *bare,
                struct chunk *chunk);

/* The room that mapping_put_plain needs, beyond the size of the texts. */
static inline size_t mapping_overhead(const struct mapping *mapping)
{
    return RECORD_OVERHEAD + mapping->value_count * CELL_OVERHEAD;
}

/* Writes the record of a row with no nulls and no overlong key, and returns its end. */
ALWAYS_INLINE char *mapping_put_plain(const struct mapping *mapping, size_t value_count,
                                      const struct span *texts, char *start)
{
    char *end = record_begin(start, cell_of_text(texts[mapping->parts[0]]), 0, 0);

    for (size_t slot = 0; slot < value_count; slot++) {
        size_t source = mapping->slots[slot];

        end = record_put_cell(end, source == MAPPING_NONE ? cell_number(1)
                                                          : cell_of_text(texts[source]));
    }
    return record_end(start, end);
}
