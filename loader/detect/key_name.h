/* Under which name, or in which column, a question holds each text of a probe. */
#pragma once

#include "dict/schema/key.h"
#include "loader/detect/source.h"

/* How many texts a probe has. */
static inline size_t key_name_count(const struct source *source)
{
    return source->by ? 1 : probe_width(source->schema);
}

/* The column of one of them. */
static inline const struct column *key_name_column(const struct source *source, size_t part)
{
    return source->by ? source->by : source->schema->parts[part];
}

/* The name to look for first, and to suggest. */
const char *key_name(const struct source *source, size_t part);

/* The column that the user has given by its number, from 1, or 0. */
size_t key_name_number(const struct source *source, size_t part);

/* How well a name fits, whatever its padding: 0 for not at all, most in its own letter case. */
unsigned key_name_fit(const struct source *source, size_t part, struct span name);

/* The first of the names that fit best, or `count` if none fits. */
size_t key_name_find(const struct source *source, size_t part, const struct span *names,
                     size_t count);

/* How many of the probe's texts a row has the name of. */
size_t key_names_found(const struct source *source, const struct span *names, size_t count);
