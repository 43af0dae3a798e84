/*
 * A row's key is one cell, CELL_NUMBER or CELL_BYTES. With one key column and no range it is that
 * column's cell. Otherwise it holds all the schema's parts: as one number if they fit, else as
 * bytes.
 */
#pragma once

#include "dict/schema/schema.h"

/*
 * Makes a key from part_count cells, as column_parse gave them. It borrows from them or `scratch`.
 * Fails with -EBADMSG if it is too long, or its range ends before it starts.
 */
int key_join(const struct schema *schema, const struct cell *parts, struct arena *scratch,
             struct cell *key, struct error *error);

/* Call between column_parse and key_join, with the texts of a range's two bounds. */
int key_align_bounds(const struct schema *schema, struct span start, struct span end,
                     struct cell *parts, struct arena *scratch, struct error *error);

/* column_parse of part_count texts, then key_join. */
int key_parse(const struct schema *schema, const struct span *texts, struct arena *scratch,
              struct cell *key, struct error *error);

/* Undoes key_join, borrowing from `key`. False if it is not a key of this schema. */
bool key_split(const struct schema *schema, struct cell key, struct cell *parts);

/* One part of a key, from which it borrows; null if the key is not one of this schema. */
struct cell key_part(const struct schema *schema, struct cell key, const struct column *column);

/*
 * The key with another last part. It borrows from that or `scratch`, whose failure makes it null.
 */
struct cell key_with_last(const struct schema *schema, struct cell key, struct cell last,
                          struct arena *scratch);

/* A key as a user would write it, for a message. */
struct excerpt key_excerpt(const struct schema *schema, struct cell key);

/* Under ranges: what probe_parse makes of the key columns of `key`, from which it borrows. */
struct cell key_group(size_t key_count, struct cell key);

/* What a lookup asks for. */
struct probe {
    struct cell key; /* of the key columns alone; CELL_NULL never matches */
    uint128_t point; /* with ranges: a place in the order of their type */
};

/* How many texts a lookup takes: one for each key column, and one for the point. */
static inline size_t probe_width(const struct schema *schema)
{
    return schema->key_count + schema_has_ranges(schema);
}

/* Reads probe_width texts. One that does not parse makes a miss, so only -ENOMEM can fail. */
int probe_parse(const struct schema *schema, const struct span *texts, struct arena *scratch,
                struct probe *probe);
