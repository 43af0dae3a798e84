/* The first rows of a file, as evidence of what its columns are. */
#pragma once

#include "loader/load/loading.h"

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

/* Whether the first row is shaped like a header or like the rest: above 0, below 0, or 0 for
 * neither. */
int sample_weigh_header(const struct sample *sample, bool csv);

/* Leaves in the intake the column with the most different cells, from row `first` on. */
void sample_suggest_key(const struct sample *sample, size_t first, struct intake *intake);
