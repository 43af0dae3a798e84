#include "dict/coding/trainer.h"

#include "dict/coding/column_learner.h"

#define MOST_SAMPLE_ROWS 4096

/* An earlier codebook is kept until it does this much worse than it did, or the rows double. */
#define TOLERATED_DRIFT 1.2

/* Readying an encoder takes about as long as coding this share of its codebook's size. */
#define REUSE_SHARE 32

struct trainer {
    struct training training;
    size_t columns;
    uint64_t expected_rows;
    uint64_t text_rows, seen_rows; /* of the first pass */

    struct buffer sample; /* cells, row after row, each with its key first */
    struct arena sample_bytes;
    struct buffer learners; /* struct column_learner, from the second pass on */

    struct encoder *encoder;
    double bits; /* of the whole run with that encoder */
    struct buffer learned;
};

int trainer_new(const struct training *training, struct trainer **result)
{
    *result = malloc(sizeof(**result));
    if (!*result)
        return -ENOMEM;
    **result = (struct trainer){
        .training = *training,
        .columns = COLUMN_OF_SLOT(training->width),
        .sample.grant = training->grant,
        .sample_bytes.grant = training->grant,
        .learners.grant = training->grant,
        .learned.grant = training->grant,
    };
    return 0;
}

static size_t learner_count(const struct trainer *trainer)
{
    return trainer->learners.size / sizeof(struct column_learner);
}

static struct column_learner *learner_at(const struct trainer *trainer, size_t column)
{
    return (struct column_learner *)trainer->learners.data + column;
}

static void free_learners(struct trainer *trainer)
{
    for (size_t i = 0; i < learner_count(trainer); i++)
        column_learner_free(learner_at(trainer, i));
    buffer_free(&trainer->learners);
}

void trainer_free(struct trainer *trainer)
{
    if (!trainer)
        return;
    free_learners(trainer);
    encoder_free(trainer->encoder);
    buffer_free(&trainer->learned);
    buffer_free(&trainer->sample);
    arena_free(&trainer->sample_bytes);
    free(trainer);
}

static size_t sample_rows(const struct trainer *trainer)
{
    return trainer->sample.size / sizeof(struct cell) / trainer->columns;
}

/* Each sampled cell also takes a place in its column's set of distinct ones. */
static size_t most_sample_rows(const struct trainer *trainer)
{
    size_t row_size = trainer->columns * (sizeof(struct cell) + CELL_SET_ENTRY_SIZE);

    return MIN(trainer->training.memory / 4 / row_size, MOST_SAMPLE_ROWS);
}

static bool sample_is_full(const struct trainer *trainer)
{
    return sample_rows(trainer) >= most_sample_rows(trainer) ||
           trainer->sample_bytes.used >= trainer->training.memory / 8;
}

/* Of a long text, the start is enough to learn from. */
static void sample_cell(struct trainer *trainer, struct cell cell)
{
    if (cell_has_bytes(cell)) {
        cell.size = MIN(cell.size, (uint32_t)(trainer->training.memory / 8 / FEWEST_CODED_ROWS));
        cell.data = arena_copy(&trainer->sample_bytes, cell_span(cell));
    }
    buffer_put(&trainer->sample, (struct span){(const char *)&cell, sizeof(cell)});
}

static int add_to_sample(struct trainer *trainer, const struct cell *keys,
                         const struct cell *values, size_t count)
{
    size_t width = trainer->training.width;
    size_t taken = MIN(count, most_sample_rows(trainer) - sample_rows(trainer));

    trainer->seen_rows += count;
    trainer->text_rows += keys[0].kind == CELL_BYTES ? count : 0;
    for (size_t i = 0; i < taken && !sample_is_full(trainer); i++) {
        size_t row = i * count / taken;

        sample_cell(trainer, keys[row]);
        for (size_t slot = 0; slot < width; slot++)
            sample_cell(trainer, values[row * width + slot]);
        if (trainer->sample.failed || trainer->sample_bytes.failed)
            return -ENOMEM;
    }
    return !sample_is_full(trainer);
}

static bool wants_rows(const struct trainer *trainer)
{
    for (size_t i = 0; i < learner_count(trainer); i++)
        if (column_learner_wants_rows(learner_at(trainer, i)))
            return true;
    return false;
}

int trainer_add(struct trainer *trainer, const struct cell *keys, const struct cell *values,
                size_t count, uint64_t expected_rows)
{
    if (learner_count(trainer) == 0) {
        trainer->expected_rows = expected_rows;
        return add_to_sample(trainer, keys, values, count);
    }

    int r = column_learner_add(learner_at(trainer, KEY_COLUMN), keys, count, 1);

    for (size_t slot = 0; r == 0 && slot < trainer->training.width; slot++)
        r = column_learner_add(learner_at(trainer, COLUMN_OF_SLOT(slot)), values + slot, count,
                               trainer->training.width);
    return r < 0 ? r : wants_rows(trainer);
}

static const struct cell *sample_column(const struct trainer *trainer, size_t column)
{
    return (const struct cell *)trainer->sample.data + column;
}

/* Keys that are numbers are never coded. The rows with text keys come first. */
static size_t sampled_cells(const struct trainer *trainer, size_t column)
{
    size_t count = 0;

    while (count < sample_rows(trainer) &&
           (column != KEY_COLUMN ||
            cell_has_bytes(sample_column(trainer, 0)[count * trainer->columns])))
        count++;
    return count;
}

static double expected_cells(const struct trainer *trainer, size_t column)
{
    bool all = column != KEY_COLUMN || trainer->text_rows == trainer->seen_rows;

    return (double)(all ? MAX(trainer->expected_rows, trainer->seen_rows) : trainer->text_rows);
}

/* A column without cells gets a sample of one null. */
static int take_sample(const struct trainer *trainer, size_t column, struct column_sample *sample)
{
    static const struct cell null = {.kind = CELL_NULL};
    size_t count = sampled_cells(trainer, column);

    return column_sample_init(sample, count ? sample_column(trainer, column) : &null, MAX(count, 1),
                              trainer->columns, expected_cells(trainer, column),
                              trainer->training.grant);
}

/* Measures the earlier codebook on the sample. Returns 1 if it is good enough to learn nothing. */
static int try_earlier(struct trainer *trainer)
{
    const struct training *training = &trainer->training;
    double rows = expected_cells(trainer, COLUMN_OF_SLOT(0)), plain = 0, coded = 0;
    double bytes = (double)trainer->sample_bytes.used / (double)sample_rows(trainer) +
                   (double)trainer->columns * sizeof(uint32_t);

    if (training->earlier.size == 0 || rows * bytes < (double)training->earlier.size / REUSE_SHARE)
        return 0;

    int r = encoder_new(training->earlier, training->grant, &trainer->encoder);

    for (size_t i = 0; r == 0 && i < trainer->columns; i++) {
        CLEANUP(column_sample_free) struct column_sample sample;
        double bits = take_sample(trainer, i, &sample) < 0
                          ? -1
                          : column_coded_bits(&sample, trainer->encoder, i,
                                              sample_column(trainer, i), trainer->columns);

        if (bits < 0)
            return -ENOMEM;
        plain += sample.expected_rows * column_row_bits(&sample, sample.plain_bits);
        coded += sample.expected_rows * bits;
    }
    if (r < 0)
        return r == -ENOMEM ? r : 0;

    const struct codebook *earlier = encoder_codebook(trainer->encoder);

    trainer->bits = coded + (training->earlier_stays ? 0 : 8 * (double)training->earlier.size);
    if (trainer->bits >= plain)
        encoder_free(TAKE(trainer->encoder));
    return trainer->encoder && 1000 * coded <= TOLERATED_DRIFT * earlier->ratio * plain &&
           rows <= 2 * (double)earlier->rows &&
           (training->earlier_stays || rows >= (double)earlier->rows / 2);
}

static int start_learners(struct trainer *trainer)
{
    double memory = 0.75 * (double)trainer->training.memory, for_tokens = 1, for_values = 1;
    int r = 0;

    for (size_t i = 0; r == 0 && i < trainer->columns; i++) {
        struct column_sample sample;

        if (!buffer_reserve(&trainer->learners, sizeof(struct column_learner)))
            return -ENOMEM;
        if (take_sample(trainer, i, &sample) < 0) {
            column_sample_free(&sample);
            return -ENOMEM;
        }
        trainer->learners.size += sizeof(struct column_learner);
        r = column_learner_init(learner_at(trainer, i), sample, i == KEY_COLUMN,
                                trainer->training.grant);
        for_tokens += (double)learner_at(trainer, i)->token_memory;
        for_values += (double)learner_at(trainer, i)->value_memory;
    }

    /* Tokens come first: with a little less than they wish for, half of them are lost. */
    double token_share = MIN(MAX(memory - for_values, memory * 2 / 3) / for_tokens, 1);
    double value_share = MIN((memory - token_share * for_tokens) / for_values, 1);

    for (size_t i = 0; r == 0 && i < trainer->columns; i++)
        r = column_learner_start(learner_at(trainer, i), token_share, value_share);
    return r;
}

/* Writes what has been learned, and takes it if that makes the run smaller. */
static int conclude(struct trainer *trainer)
{
    struct buffer *out = &trainer->learned;
    double plain = 1, coded = 0;

    buffer_extend(out, CODEBOOK_HEAD_SIZE);
    for (size_t i = 0; i < trainer->columns; i++) {
        struct column_learner *learner = learner_at(trainer, i);

        if (column_learner_write(learner, out) < 0)
            return -ENOMEM;
        plain += learner->sample.expected_rows * learner->plain_bits;
        coded += learner->sample.expected_rows * learner->row_bits;
    }
    free_learners(trainer);

    char *padding = buffer_extend(out, TOKENS_PADDING);

    if (!padding)
        return -ENOMEM;
    if (coded + 8 * (double)out->size >= (trainer->encoder ? trainer->bits : plain)) {
        buffer_free(out);
        return 0;
    }
    memset(padding, 0, TOKENS_PADDING);
    store64(out->data + CODEBOOK_AT_ROWS, (uint64_t)expected_cells(trainer, COLUMN_OF_SLOT(0)));
    store32(out->data + CODEBOOK_AT_RATIO, (uint32_t)(1000 * coded / plain) + 1);
    store32(out->data + CODEBOOK_AT_COLUMNS, (uint32_t)trainer->columns);
    store64(out->data + CODEBOOK_AT_CHECKSUM, codebook_checksum(buffer_span(out)));
    encoder_free(TAKE(trainer->encoder));
    return encoder_new(buffer_span(out), trainer->training.grant, &trainer->encoder);
}

int trainer_end_pass(struct trainer *trainer)
{
    if (learner_count(trainer) > 0)
        return conclude(trainer);
    if (!sample_is_full(trainer))
        trainer->expected_rows = trainer->seen_rows;
    if (sample_rows(trainer) < FEWEST_CODED_ROWS / 4)
        return 0;

    int r = try_earlier(trainer);

    if (r != 0)
        return MIN(r, 0);
    r = start_learners(trainer);
    if (r < 0)
        return r;
    return wants_rows(trainer) ? 1 : conclude(trainer);
}

struct encoder *trainer_take(struct trainer *trainer, struct buffer *learned)
{
    *learned = trainer->learned;
    trainer->learned = (struct buffer){.grant = learned->grant};
    return TAKE(trainer->encoder);
}
