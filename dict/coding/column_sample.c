#include "dict/coding/column_sample.h"

#include <math.h>

/* What a row costs in a bitmap of the rows that lack the usual cell. */
#define BITMAP_BITS (4.0 / 3)

/* What a cell that misses a list of common values costs besides its own bits. */
#define STRAY_BITS 16

void column_sample_free(struct column_sample *sample)
{
    cell_set_free(&sample->distinct);
}

/* The cells that came once and twice tell how many have not come at all (Chao's estimate). */
static void estimate_distinct(struct column_sample *sample, const uint32_t *counts)
{
    double seen = (double)cell_set_count(&sample->distinct), rows = (double)sample->rows;
    double once = 0, twice = 0, top = 0;

    for (size_t i = 0; i < cell_set_count(&sample->distinct); i++) {
        once += counts[i] == 1;
        twice += counts[i] == 2;
        top = MAX(top, counts[i]);
    }

    double unseen = MAX(once * (once - 1) / (2 * twice + 2), 1e-9);
    double shard_rows = CLAMP(sample->expected_rows, rows, MAX(rows, USUAL_SHARD_ROWS));
    double rate = once / rows / unseen;

    sample->top_share = top / rows;
    sample->all_distinct = seen - unseen * expm1(-rate * (sample->expected_rows - rows));
    sample->shard_distinct = seen - unseen * expm1(-rate * (shard_rows - rows));
    if (twice == 0 && once > 0)
        sample->all_distinct = seen + once / rows * (sample->expected_rows - rows);
}

static enum cell_kind commonest(const size_t *counts, enum cell_kind first, enum cell_kind last)
{
    enum cell_kind best = first;

    for (enum cell_kind kind = first; kind <= last; kind++)
        best = counts[kind] > counts[best] ? kind : best;
    return counts[best] ? best : CELL_NULL;
}

static void measure_cells(struct column_sample *sample)
{
    const struct cell *cells = cell_set_cells(&sample->distinct);
    size_t count = cell_set_count(&sample->distinct), kinds[CELL_KINDS] = {0};
    size_t text_bytes = 0, least_size = SIZE_MAX, most_size = 0;
    uint64_t least = UINT64_MAX, most = 0;

    for (size_t i = 0; i < count; i++)
        kinds[cells[i].kind]++;
    sample->text_kind = commonest(kinds, CELL_BYTES, CELL_STATE);
    sample->number_kind = commonest(kinds, CELL_NUMBER, CELL_JSON_NUMBER);
    for (size_t i = 0; i < count; i++) {
        if (cell_has_number(cells[i])) {
            least = MIN(least, cells[i].number);
            most = MAX(most, cells[i].number);
        } else if (cells[i].kind == sample->text_kind) {
            text_bytes += cells[i].size;
            least_size = MIN(least_size, cells[i].size);
            most_size = MAX(most_size, cells[i].size);
        }
    }
    sample->number_bits = most > least ? bit_width(most - least) : 0;
    if (sample->text_kind != CELL_NULL) {
        sample->text_size = (double)text_bytes / (double)kinds[sample->text_kind];
        sample->text_share = (double)kinds[sample->text_kind] / (double)count;
    }
    sample->plain_bits = column_cell_bits(
        sample, 8 * sample->text_size + (least_size < most_size ? LIST_DISTANCE_BITS : 0));
}

int column_sample_init(struct column_sample *sample, const struct cell *cells, size_t count,
                       size_t stride, double expected_rows, struct grant *grant)
{
    CLEANUP(buffer_free) struct buffer memory = {.grant = grant};
    uint32_t *counts = buffer_array(&memory, count, sizeof(*counts));

    *sample =
        (struct column_sample){.rows = count, .expected_rows = MAX(expected_rows, (double)count)};
    cell_set_init(&sample->distinct, grant);
    if (!counts || cell_set_reset(&sample->distinct, count) < 0)
        return -ENOMEM;
    memset(counts, 0, memory.size);
    for (size_t i = 0; i < count; i++) {
        uint32_t number = cell_set_add(&sample->distinct, cells[i * stride]);

        if (number == NO_CELL)
            return -ENOMEM;
        counts[number]++;
    }
    estimate_distinct(sample, counts);
    measure_cells(sample);
    return 0;
}

double column_cell_bits(const struct column_sample *sample, double text_bits)
{
    double share = sample->text_share;

    /* Numbers among texts each need their kind and their distance too. */
    return share * text_bits + (1 - share) * (sample->number_bits + (share > 0.1 ? STRAY_BITS : 0));
}

double column_row_bits(const struct column_sample *sample, double cell_bits)
{
    double shard_rows = MIN(sample->expected_rows, USUAL_SHARD_ROWS);
    double listed = log2(sample->shard_distinct) + sample->shard_distinct / shard_rows * cell_bits;
    double sparse = BITMAP_BITS + (1 - sample->top_share) * (cell_bits + LIST_DISTANCE_BITS);

    return MIN(cell_bits, MIN(listed, sparse));
}

double column_coded_bits(const struct column_sample *sample, const struct encoder *encoder,
                         size_t column, const struct cell *cells, size_t stride)
{
    const struct column_code *code = codebook_column(encoder_codebook(encoder), column);
    ARENA_ON_STACK(arena, sample->distinct.cells.grant);
    double bits = 0;

    if (!code)
        return column_row_bits(sample, sample->plain_bits);

    /* Without common values each shard lists repeated cells once, so the distinct ones count. */
    bool by_row = code->common.count > 0;
    size_t count = by_row ? sample->rows : cell_set_count(&sample->distinct);

    for (size_t i = 0; i < count; i++) {
        struct cell cell = by_row ? cells[i * stride] : cell_set_cells(&sample->distinct)[i];

        arena_clear(&arena);
        if (column != KEY_COLUMN)
            encode_as_numbers(encoder, column, &cell, 1, 1);
        if (encode_as_bytes(encoder, column, &cell, 1, &arena) < 0)
            return -1;
        if (cell.kind == CODED_SHAPED)
            bits += code->shapes.most_bits;
        else if (cell.kind == CODED_PACKED)
            bits += 8.0 * cell.size;
        else if (cell.kind != CODED_COMMON)
            bits += 8.0 * (double)list_cell_size(cell) + (by_row ? STRAY_BITS : LIST_DISTANCE_BITS);
    }
    bits /= (double)count;
    return by_row ? bits + log2(code->common.count) : column_row_bits(sample, bits);
}
