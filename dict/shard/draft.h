/* One shard in the making, for the files that pack its parts. */
#pragma once

#include "dict/shard/format2.h"
#include "dict/shard/pack.h"

struct draft {
    struct packer *packer;
    const struct encoder *encoder;
    struct rows *rows;
    struct spread spread;
    struct format2 head;
    uint32_t extra;
    uint32_t *order; /* the rows as they will lie */
    uint64_t key_bytes;

    /* For a grouped shard. */
    uint64_t *remainders; /* by row; later what its tag and key hold */
    uint32_t *starts;     /* where each bucket starts in `order`, and the end */
};

/* A kind of shard first settles the rows' order and its part of the head, and later writes. */

/* Returns 0 if the keys are not dense, 1, or -ENOMEM. */
int dense_arrange(struct draft *draft);
void dense_write(struct draft *draft, struct buffer *out);

int grouped_arrange(struct draft *draft);
void grouped_write(struct draft *draft, struct buffer *out);

/*
 * Chooses each column's form, and appends the columns to the head. Overwrites each value's number
 * with its code, and adds the codes' bits to the head's `row_bits`.
 */
int columns_write(struct draft *draft, struct buffer *out);

/* What row_writer_put needs, small enough for a loop to keep in registers. */
struct row_writer {
    const uint8_t *marks;
    const struct cell *values;
    const struct column_layout *layouts;
    size_t width;
    unsigned mark_bits;
};

static inline struct row_writer row_writer_of(const struct draft *draft)
{
    return (struct row_writer){draft->rows->marks, draft->rows->values,
                               (const struct column_layout *)draft->packer->layouts.data,
                               draft->rows->width, draft->head.mark_bits};
}

/* Puts a row's mark and codes. */
ALWAYS_INLINE void row_writer_put(const struct row_writer *writer, size_t row,
                                  struct bit_writer *bits)
{
    const struct cell *values = writer->values + row * writer->width;

    if (UNLIKELY(writer->mark_bits > 0))
        bits_put_short(bits, writer->marks[row], writer->mark_bits);
    for (size_t slot = 0; slot < writer->width; slot++)
        bits_put(bits, values[slot].number, writer->layouts[slot].bits);
}
