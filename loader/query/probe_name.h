/* The names under which a file of questions may hold each text of a probe. */
#pragma once

#include "dict/schema/key.h"

/* The name to suggest. `part` is below probe_width. */
const char *probe_name(const struct schema *schema, size_t part);

/* How well a name fits, whatever its padding: 0 for not at all, most in its own letter case. */
unsigned probe_name_fit(const struct schema *schema, size_t part, struct span name);

/* The first of the names that fit best, or `count` if none fits. */
size_t probe_name_find(const struct schema *schema, size_t part, const struct span *names,
                       size_t count);
