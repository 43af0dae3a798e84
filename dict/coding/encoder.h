/*
 * Codes cells by a codebook, so that column_decode gives each back exactly. A cell that no coding
 * fits stays as it is. Threads may share an encoder.
 *
 * Every function accepts a NULL encoder, which codes nothing. A cell's bytes must be followed by 8
 * readable ones.
 */
#pragma once

#include "dict/coding/codebook.h"

struct encoder;

/* Verifies and borrows a codebook's bytes. Fails with -EBADMSG or -ENOMEM. */
int encoder_new(struct span codebook, struct grant *grant, struct encoder **result);
void encoder_free(struct encoder *encoder);
DEFINE_CLEANUP(struct encoder *, encoder_free)

const struct codebook *encoder_codebook(const struct encoder *encoder);

/* Codes as numbers those of cells[i * stride] that are common values or fit a narrow shape. */
void encode_as_numbers(const struct encoder *encoder, size_t column, struct cell *cells,
                       size_t count, size_t stride);

/* Codes texts as fewer bytes, by shapes or tokens. The new bytes come from `arena`. */
int encode_as_bytes(const struct encoder *encoder, size_t column, struct cell *cells, size_t count,
                    struct arena *arena);
