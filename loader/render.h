/* One row as text. Each function appends to `out`, whose status tells of a failure. */
#pragma once

#include "dict/version.h"

/* keys/KEY: the values, tab-separated, and a newline; nothing for a set. */
void render_values(const struct schema *schema, const struct hit *hit, struct buffer *out);

/* columns/COLUMN/KEY: a key, range or value column, raw, and a newline. */
void render_column(const struct schema *schema, const struct column *column, const struct hit *hit,
                   struct buffer *out);

/* json/KEY: one object, key included, and a newline. */
void render_json(const struct schema *schema, const struct hit *hit, struct buffer *out);
