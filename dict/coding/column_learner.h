/*
 * Learns how to code one column. A sample settles its shapes, and whether tokens or a list of
 * common values are worth trying. Those need many more rows, which it takes as they come.
 */
#pragma once

#include "dict/coding/column_sample.h"
#include "dict/coding/token_learner.h"

/* The distinct values that have come, which may become the list of common ones. */
struct value_counter {
    struct cell_set set;
    struct arena bytes;
    size_t most_bytes;
    uint64_t rows;
    size_t recent_rows, recent_misses;
    double miss_share; /* of the last stretch of rows */
    bool done;
};

struct column_learner {
    struct grant *grant;
    bool is_key;
    double plain_bits; /* a row, with no codebook */
    double row_bits;   /* the same with what has been learned */
    double cell_bits;  /* of a distinct cell */
    struct column_sample sample;
    struct buffer shapes;

    size_t token_memory, value_memory; /* wished for; 0 for what is not worth trying */
    bool learns_tokens, counts_values;
    double token_bytes_left;
    struct token_learner tokens;
    struct value_counter values;
};

/* Takes over the sample. Free the learner even if this fails. */
int column_learner_init(struct column_learner *learner, struct column_sample sample, bool is_key,
                        struct grant *grant);
void column_learner_free(struct column_learner *learner);

/* Readies it for more rows, with these shares of the memory that it has wished for. */
int column_learner_start(struct column_learner *learner, double token_share, double value_share);

bool column_learner_wants_rows(const struct column_learner *learner);
int column_learner_add(struct column_learner *learner, const struct cell *cells, size_t count,
                       size_t stride);

/* Appends the column's part of a codebook, with what pays for its room, and settles `row_bits`. */
int column_learner_write(struct column_learner *learner, struct buffer *out);
