/* The first rows of a file, as evidence of what its columns are. */
#pragma once

#include "dict/schema/schema.h"

#define SAMPLE_ROWS 64

struct sample {
    struct span *cells; /* row after row; those that a row lacks are empty */
    size_t rows;
    size_t width;
};

/* Makes room in `arena` for `rows` rows of empty cells, of which none is counted yet. */
int sample_init(struct sample *sample, size_t rows, size_t width, struct arena *arena,
                struct error *error);

static inline struct span *sample_row(const struct sample *sample, size_t row)
{
    return sample->cells + row * sample->width;
}

/* How many different cells a column has from row `first` on, not counting the empty one. */
size_t sample_count_different(const struct sample *sample, size_t first, size_t column);

/* The later column with the most different cells, as the `key` setting would name it, or "". */
struct excerpt sample_suggest_key(const struct sample *sample, size_t first,
                                  const struct schema *schema);
