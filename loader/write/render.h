/* One row as text. Each function appends to `out`, whose status tells of a failure. */
#pragma once

#include "dict/version/version.h"
#include "loader/write/notation.h"

/* keys/KEY: one value raw, or several as TSV, and a newline; nothing for a set. */
void render_values(const struct schema *schema, const struct hit *hit, struct buffer *out);

/* columns/COLUMN/KEY: a key, range or value column, raw, and a newline. */
void render_column(const struct schema *schema, const struct column *column, const struct hit *hit,
                   struct buffer *out);

/* json/KEY: one object, key included, and a newline. */
void render_json(const struct schema *schema, const struct hit *hit, struct buffer *out);

/* The TSV of keys/ and query/, where a null is an empty cell. */
const struct notation *render_tsv_notation(const struct schema *schema);

/* That of rows.tsv. */
const struct notation *render_rows_notation(const struct schema *schema);

/* A line of the columns' names, in the order of render_row. */
void render_header(const struct notation *notation, const struct schema *schema,
                   struct buffer *out);

/* A line of the key's parts and then the values. `key` is the hit's. */
void render_row(const struct notation *notation, const struct schema *schema, struct cell key,
                const struct hit *hit, struct buffer *out);
