/* The first rows of a file under one dialect: their sizes and quirks, without their cells. */
#pragma once

#include "loader/detect/candidate.h"

/* Blank rows, and remarks above the table, are left out. */
struct outline {
    size_t count;
    struct delimited_row rows[SAMPLE_ROWS];
    bool faulty[SAMPLE_ROWS];
    bool above_blank[SAMPLE_ROWS];
};

void outline_draw(const struct evidence *evidence, const struct dialect *dialect,
                  struct outline *outline);

/* Sets a dialect's quotes and padding by the settings and the rows, and draws their outline. */
void outline_fit_dialect(const struct evidence *evidence, struct dialect *dialect,
                         struct outline *outline);

/* How many of the rows from `first` on can be read as `width` cells. */
size_t outline_count_fitting(const struct outline *outline, size_t first, size_t width);

/* The width, above 1 if any row's is, that fits most rows. The dictionary's own wins a tie. */
size_t outline_usual_width(const struct source *source, const struct outline *outline);
