/*
 * A sorted index lists a run's rows in the order of one column, nulls last, and leaves out those
 * marked deleted. It holds no values: an entry is only a *place*, shard << row_bits | row.
 *
 *   | header | block | block | ... | padding |        a block: | checksum | places, as bits |
 *
 * A block is verified whenever it is entered, so a search of a cold index reads only a few.
 */
#pragma once

#include "dict/index/row.h"

#define SORTED_BLOCK_PLACES 256

/* A view of an index. It borrows the run, and belongs to one thread. */
struct sorted_index {
    struct run *run;
    const struct image *image;
    uint64_t stamp;
    uint32_t column; /* its position in the schema */
    uint8_t row_bits, place_bits;
    uint64_t count;
    uint64_t valued;  /* how many of the rows, from the first on, are not null */
    uint64_t entered; /* 1 + the block that was last verified */
};

/* Views one image. Fails with -EIO if its header is damaged. */
int sorted_index_view(struct run *run, const struct image *image, struct sorted_index *index,
                      struct error *error);

/* Views the run's index of a column. Fails with -EIO if it has no sound one. */
int sorted_index_open(struct run *run, const struct schema *schema, const struct column *column,
                      struct sorted_index *index, struct error *error);

/* The row at a position below `count`. */
int sorted_index_row(struct sorted_index *index, uint64_t position, struct hit *hit,
                     struct error *error);

/* Verifies every block. */
int sorted_index_verify(struct sorted_index *index, struct error *error);

/* Each of these appends a part of the image that `index` describes. They go in this order. */
void sorted_index_put_header(const struct sorted_index *index, struct buffer *out);
void sorted_index_put_block(const struct sorted_index *index, uint64_t block,
                            const uint64_t *places, struct buffer *out);
void sorted_index_put_padding(struct buffer *out);
