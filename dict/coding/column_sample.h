/* What a sample tells of a column, and what the column would cost under a coding. */
#pragma once

#include "dict/coding/cell_set.h"
#include "dict/coding/encoder.h"

/* About how many rows a shard has. */
#define USUAL_SHARD_ROWS 12288.0

struct column_sample {
    size_t rows;
    double expected_rows; /* in the whole column */
    struct cell_set distinct;

    enum cell_kind text_kind;   /* the commonest kind with bytes, or null */
    enum cell_kind number_kind; /* the commonest kind of number, or null */
    double text_size;           /* the mean of the distinct cells of text_kind */
    double text_share;          /* of the distinct cells */
    double top_share;           /* of the rows that have the commonest cell */
    double all_distinct;        /* estimated for the whole column */
    double shard_distinct;      /* estimated for one shard */
    double number_bits;
    double plain_bits; /* of a distinct cell */
};

/* Borrows from cells[i * stride]. Free the sample even if this fails. */
int column_sample_init(struct column_sample *sample, const struct cell *cells, size_t count,
                       size_t stride, double expected_rows, struct grant *grant);
void column_sample_free(struct column_sample *sample);

/* The mean bits of a distinct cell, if those of text_kind take `text_bits`. */
double column_cell_bits(const struct column_sample *sample, double text_bits);

/* The bits a row, if a distinct cell takes `cell_bits` and each shard lists repeated ones once. */
double column_row_bits(const struct column_sample *sample, double cell_bits);

/* The bits a row, if cells[i * stride] are coded by an encoder. Negative for lack of memory. */
double column_coded_bits(const struct column_sample *sample, const struct encoder *encoder,
                         size_t column, const struct cell *cells, size_t stride);
