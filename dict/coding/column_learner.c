#include "dict/coding/column_learner.h"

#include <math.h>

#include "dict/base/digits.h"
#include "dict/coding/shape_learner.h"

/* A coding is used only if it takes less than this share of the room. */
#define WORTHWHILE 0.95

/* What an open column's shapes take in memory, about. */
#define SHAPES_SIZE 1024

#define LEAST_TOKEN_BITS 9
#define TRIAL_TOKEN_BITS 11
#define MOST_TRIAL_BYTES (128 * KIB)

/* Tokens are learned from a sixteenth of the text, within these bounds. */
#define LEAST_TOKEN_BYTES (4.0 * MIB)
#define MOST_TOKEN_BYTES (32.0 * MIB)

/* Values are counted in an eighth of the rows, within these bounds, or until few are new. */
#define LEAST_COUNTED_ROWS 262144.0
#define MOST_COUNTED_ROWS 1048576.0
#define COUNTED_STRETCH 8192
#define FEW_MISSES (1.0 / 512)
#define MOST_COMMON_VALUES 262144.0

static size_t distinct_count(const struct column_learner *learner)
{
    return cell_set_count(&learner->sample.distinct);
}

static struct cell distinct_at(const struct column_learner *learner, size_t i)
{
    return cell_set_cells(&learner->sample.distinct)[i];
}

/* Whether it pays to have cells of `cell_bits`, at the price of `size` bytes of codebook. */
static bool adopt(struct column_learner *learner, double cell_bits, size_t size)
{
    double row_bits = column_row_bits(&learner->sample, cell_bits);

    if (row_bits + 8 * (double)size / learner->sample.expected_rows >=
        WORTHWHILE * learner->row_bits)
        return false;
    learner->cell_bits = cell_bits;
    learner->row_bits = row_bits;
    return true;
}

/* Numbers take part as their digits, so that a column can hold both 5 and -5. */
static int learn_shapes(struct column_learner *learner)
{
    const struct column_sample *sample = &learner->sample;
    CLEANUP(buffer_free) struct buffer memory = {.grant = learner->grant};
    CLEANUP(arena_free) struct arena digits = {.grant = learner->grant};
    struct span *texts = buffer_array(&memory, distinct_count(learner), sizeof(*texts));
    size_t count = 0;
    double bits = 0;

    for (size_t i = 0; texts && i < distinct_count(learner); i++) {
        struct cell cell = distinct_at(learner, i);
        char *room;

        if (cell.kind == sample->text_kind)
            texts[count++] = cell_span(cell);
        else if (cell.kind == sample->number_kind && (room = arena_alloc(&digits, DIGITS_MOST)))
            texts[count++] = span_between(room, digits_write(cell.number, room));
    }
    if (!texts || digits.failed ||
        shapes_learn(texts, count, !learner->is_key, &learner->shapes, &bits) < 0)
        return -ENOMEM;

    /* A packed key's first byte serves as its tag. */
    bits -= learner->is_key ? MIN(bits, 8) : 0;
    if (learner->shapes.size > 0 && !adopt(learner, bits, learner->shapes.size + SHAPES_SIZE))
        buffer_free(&learner->shapes);
    return 0;
}

/* The mean bits of a distinct cell, judged by every `stride`th. */
static double token_cell_bits(const struct column_learner *learner,
                              const struct token_learner *tokens, size_t stride)
{
    size_t plain = 0, coded = 0;

    for (size_t i = 0; i < distinct_count(learner) && plain < MOST_TRIAL_BYTES; i += stride) {
        struct cell cell = distinct_at(learner, i);

        if (cell.kind == learner->sample.text_kind) {
            plain += cell.size;
            coded += token_learner_coded_size(tokens, cell_span(cell));
        }
    }
    return column_cell_bits(&learner->sample, LIST_DISTANCE_BITS + 8 * learner->sample.text_size *
                                                                       (double)(coded + 1) /
                                                                       (double)(plain + 1));
}

/* How many bytes of text the shards would hold. */
static double stored_text(const struct column_sample *sample)
{
    double shards = MAX(sample->expected_rows / USUAL_SHARD_ROWS, 1);

    return shards * sample->shard_distinct * sample->text_share * sample->text_size;
}

/*
 * Learns a few tokens from three quarters of the sample, to give up early if the rest do not gain.
 */
static int try_tokens(struct column_learner *learner)
{
    CLEANUP(token_learner_free) struct token_learner trial;
    unsigned bits =
        MIN(bit_width((uint64_t)(stored_text(&learner->sample) / 128)), MOST_TOKEN_BITS);
    size_t bytes = 0;
    int r = token_learner_init(&trial, CLAMP(bits, LEAST_TOKEN_BITS, TRIAL_TOKEN_BITS), 3,
                               learner->grant);

    for (size_t i = 0; r == 0 && i < distinct_count(learner) && bytes < MOST_TRIAL_BYTES; i++) {
        struct cell cell = distinct_at(learner, i);

        if (i % 4 > 0 && cell.kind == learner->sample.text_kind) {
            token_learner_add(&trial, cell_span(cell));
            bytes += cell.size;
        }
    }
    if (r == 0 && token_cell_bits(learner, &trial, 4) < WORTHWHILE * learner->cell_bits)
        learner->token_memory = token_learner_size(MAX(bits, LEAST_TOKEN_BITS));
    return r;
}

int column_learner_init(struct column_learner *learner, struct column_sample sample, bool is_key,
                        struct grant *grant)
{
    double plain_bits = column_row_bits(&sample, sample.plain_bits);
    int r = 0;

    *learner = (struct column_learner){
        .grant = grant,
        .is_key = is_key,
        .plain_bits = plain_bits,
        .row_bits = plain_bits,
        .cell_bits = sample.plain_bits,
        .sample = sample,
        .shapes.grant = grant,
    };
    if (sample.text_kind != CELL_NULL)
        r = learn_shapes(learner);
    if (r == 0 && stored_text(&sample) >= 16.0 * KIB && learner->cell_bits > 24)
        r = try_tokens(learner);

    /* Even where it will not be stored, the set spares the tokens from learning repeated texts. */
    bool repeats = sample.all_distinct < MIN(sample.expected_rows / 2, MOST_COMMON_VALUES);
    bool may_pay = sample.expected_rows > USUAL_SHARD_ROWS &&
                   log2(sample.all_distinct) + 1 < WORTHWHILE * learner->row_bits;

    if (repeats && (may_pay || learner->token_memory > 0))
        learner->value_memory = (size_t)(MIN(16 * sample.all_distinct, MOST_COMMON_VALUES) *
                                         (CELL_SET_ENTRY_SIZE + sample.text_size));
    return r;
}

void column_learner_free(struct column_learner *learner)
{
    column_sample_free(&learner->sample);
    buffer_free(&learner->shapes);
    token_learner_free(&learner->tokens);
    cell_set_free(&learner->values.set);
    arena_free(&learner->values.bytes);
}

static int start_tokens(struct column_learner *learner, size_t memory)
{
    double text = stored_text(&learner->sample);
    unsigned bits = MOST_TOKEN_BITS;

    while (bits >= LEAST_TOKEN_BITS && token_learner_size(bits) > memory)
        bits--;
    learner->learns_tokens = bits >= LEAST_TOKEN_BITS;
    learner->token_bytes_left = CLAMP(text / 16, LEAST_TOKEN_BYTES, MOST_TOKEN_BYTES);

    /* A token pays for its room after a few uses, and more follow if much text is left unread. */
    unsigned threshold = text > 2 * learner->token_bytes_left ? 3 : 4;

    return learner->learns_tokens
               ? token_learner_init(&learner->tokens, bits, threshold, learner->grant)
               : 0;
}

int column_learner_start(struct column_learner *learner, double token_share, double value_share)
{
    struct value_counter *values = &learner->values;

    *values = (struct value_counter){
        .bytes.grant = learner->grant,
        .most_bytes = (size_t)(value_share * (double)learner->value_memory),
        .miss_share = 1,
    };
    cell_set_init(&values->set, learner->grant);
    learner->counts_values = values->most_bytes > 0;
    if (learner->counts_values && cell_set_reset(&values->set, 0) < 0)
        return -ENOMEM;
    return start_tokens(learner, (size_t)(token_share * (double)learner->token_memory));
}

static bool wants_text(const struct column_learner *learner)
{
    return learner->learns_tokens && learner->token_bytes_left > 0 &&
           !token_learner_is_full(&learner->tokens);
}

bool column_learner_wants_rows(const struct column_learner *learner)
{
    return learner->counts_values ? !learner->values.done : wants_text(learner);
}

static void end_stretch(struct value_counter *values, double expected_rows)
{
    double most_rows = CLAMP(expected_rows / 8, LEAST_COUNTED_ROWS, MOST_COUNTED_ROWS);

    values->miss_share = (double)values->recent_misses / (double)values->recent_rows;
    values->recent_rows = values->recent_misses = 0;
    values->done |= values->miss_share < FEW_MISSES || (double)values->rows >= most_rows;
}

/* Returns 1 if the cell is new, or 0, or -ENOMEM. */
static int count_value(struct value_counter *values, struct cell cell, double expected_rows)
{
    size_t count = cell_set_count(&values->set);
    bool fresh = cell_set_find(&values->set, cell) == NO_CELL;

    values->rows++;
    values->recent_rows++;
    values->recent_misses += fresh;
    if (fresh &&
        values->bytes.used + cell.size + count * CELL_SET_ENTRY_SIZE > values->most_bytes) {
        values->done = true;
    } else if (fresh) {
        if (cell_has_bytes(cell))
            cell.data = arena_copy(&values->bytes, cell_span(cell));
        if (values->bytes.failed || cell_set_add(&values->set, cell) == NO_CELL)
            return -ENOMEM;
    }
    if (values->recent_rows == COUNTED_STRETCH)
        end_stretch(values, expected_rows);
    return fresh;
}

/* The rows of a fold are in the file's order, so steps of a large prime make a fairer sample. */
#define SHUFFLE_STEP UINT64_C(4294967311)

int column_learner_add(struct column_learner *learner, const struct cell *cells, size_t count,
                       size_t stride)
{
    for (size_t i = 0; i < count && column_learner_wants_rows(learner); i++) {
        struct cell cell = cells[i * SHUFFLE_STEP % count * stride];
        int fresh = learner->counts_values
                        ? count_value(&learner->values, cell, learner->sample.expected_rows)
                        : 1;

        if (fresh < 0)
            return fresh;
        if (fresh && cell.kind == learner->sample.text_kind && wants_text(learner)) {
            token_learner_add(&learner->tokens, cell_span(cell));
            learner->token_bytes_left -= cell.size;
        }
    }
    return 0;
}

/* The bits a row with a list of common values, the list's own included. */
static double common_row_bits(const struct column_learner *learner, double *list_bits)
{
    const struct value_counter *values = &learner->values;
    double rows = learner->sample.expected_rows, count = (double)cell_set_count(&values->set);
    double unread = MAX(1 - (double)values->rows / rows, 0);
    double misses =
        values->rows < COUNTED_STRETCH ? count / (double)values->rows : values->miss_share;

    *list_bits = count * (learner->sample.plain_bits + LIST_DISTANCE_BITS) / rows;
    return log2(count) + unread * misses * (learner->cell_bits + 2 * LIST_DISTANCE_BITS) +
           *list_bits;
}

int column_learner_write(struct column_learner *learner, struct buffer *out)
{
    CLEANUP(buffer_free) struct buffer tokens = {.grant = learner->grant};
    const struct cell_set *common = &learner->values.set;
    double list_bits = 0;

    if (learner->learns_tokens)
        token_learner_write(&learner->tokens, &tokens);
    if (tokens.failed)
        return -ENOMEM;

    bool has_tokens = learner->learns_tokens &&
                      adopt(learner, token_cell_bits(learner, &learner->tokens, 1), tokens.size);
    bool has_shapes = !has_tokens && learner->shapes.size > 0;
    double with_common = cell_set_count(common) ? common_row_bits(learner, &list_bits) : INFINITY;
    bool has_common = with_common < WORTHWHILE * learner->row_bits;

    if (!has_tokens && !has_shapes && !has_common) {
        varint_put(out, CELL_NULL);
        return buffer_status(out);
    }
    if (has_common)
        learner->row_bits = with_common - list_bits;
    varint_put(out, MAX(learner->sample.text_kind, CELL_BYTES));
    varint_put(out, has_shapes ? learner->sample.number_kind : CELL_NULL);
    list_write(cell_set_cells(common), has_common ? cell_set_count(common) : 0, out);
    buffer_put(out, has_tokens ? buffer_span(&tokens) : SPAN("\0"));
    buffer_put(out, has_shapes ? buffer_span(&learner->shapes) : SPAN("\0"));
    return buffer_status(out);
}
