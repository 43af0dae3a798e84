/*
 * Chooses the codebook for a new run: none, an earlier one, or one that it learns.
 *
 * It reads the run's rows in up to two passes, each from the start, and seldom to the end. The
 * first takes a sample. Rows must come in no useful order, as they do region by region.
 */
#pragma once

#include "dict/coding/encoder.h"

/* A run of fewer rows is not worth a codebook. */
#define FEWEST_CODED_ROWS 128

struct training {
    size_t width;  /* values a row */
    size_t memory; /* how much of the grant to use */
    struct grant *grant;
    struct span earlier; /* a codebook that may do; or empty */
    bool earlier_stays;  /* other runs will keep it anyway, so it costs this one nothing */
};

struct trainer;

int trainer_new(const struct training *training, struct trainer **result);
void trainer_free(struct trainer *trainer);

/*
 * Takes rows, with `width` values each, of about `expected_rows` in all. Returns 1 if this pass
 * wants more, 0, or -ENOMEM.
 */
int trainer_add(struct trainer *trainer, const struct cell *keys, const struct cell *values,
                size_t count, uint64_t expected_rows);

/* Returns 1 if it wants another pass, 0, or -ENOMEM. */
int trainer_end_pass(struct trainer *trainer);

/*
 * After the last pass, hands over the encoder, or NULL for no codebook. If it has learned one, that
 * moves to `learned`, and the encoder borrows it; if `learned` stays empty, it is the earlier one.
 */
struct encoder *trainer_take(struct trainer *trainer, struct buffer *learned);
