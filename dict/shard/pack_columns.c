/*
 * Chooses how a shard holds each column. Common values and narrow shapes first become numbers. A
 * window takes most numbers, and all other cells go to a list: each once if they repeat, else one
 * for each row, or for each row that lacks the usual cell. Only then are the list's texts coded.
 */
#include "dict/shard/bitmap.h"
#include "dict/shard/draft.h"
#include "dict/shard/window.h"

/* If nearly all of this many cells differ, the rest are not worth comparing. */
#define TRIAL_ROWS 2048

/* A cell is usual if most of this many have it. */
#define USUAL_TRIAL 16

/* A sparse column is slower to read, so it must save this much. */
#define SPARSE_SHARE 0.8

/* One column in the making. */
struct column_draft {
    struct draft *draft;
    struct buffer *out;
    size_t slot;
    struct column_cells cells;
    struct window window;
    struct column_layout layout;
};

/* Adds up about how many bits a list takes. */
struct list_cost {
    uint64_t bytes, count;
    struct cell first;
    bool mixed, uneven;
};

ALWAYS_INLINE void cost_add(struct list_cost *cost, struct cell cell)
{
    if (cost->count++ == 0)
        cost->first = cell;
    cost->bytes += list_cell_size(cell);
    cost->mixed |= cell.kind != cost->first.kind;
    cost->uneven |= list_cell_size(cell) != list_cell_size(cost->first);
}

static uint64_t cost_bits(const struct list_cost *cost)
{
    return 8 * cost->bytes +
           cost->count * ((cost->mixed ? 8U : 0) + (cost->uneven ? LIST_DISTANCE_BITS : 0));
}

static uint64_t cells_bits(struct column_cells cells)
{
    struct list_cost cost = {.count = 0};

    for (size_t i = 0; i < cells.count; i++)
        cost_add(&cost, *column_cell(cells, i));
    return cost_bits(&cost);
}

/* Finds a cell that most rows have, and returns the bits of the sparse form; or UINT64_MAX. */
static uint64_t sparse_bits(struct column_cells cells, struct cell *usual)
{
    struct list_cost cost = {.count = 0};
    size_t votes = 0;

    if (cells.count < 4 * (size_t)USUAL_TRIAL || cells.count > BITMAP_MOST_SET)
        return UINT64_MAX;
    for (size_t i = 0; i < USUAL_TRIAL; i++) {
        struct cell cell = *column_cell(cells, i * cells.count / USUAL_TRIAL);

        if (votes == 0)
            *usual = cell;
        votes = cell_equal(cell, *usual) ? votes + 1 : votes - 1;
    }
    if (votes < USUAL_TRIAL / 4)
        return UINT64_MAX;
    cost_add(&cost, *usual);
    for (size_t i = 0; i < cells.count; i++)
        if (!cell_equal(*column_cell(cells, i), *usual))
            cost_add(&cost, *column_cell(cells, i));
    return (uint64_t)((double)(8 * bitmap_size(cells.count) + cost_bits(&cost)) / SPARSE_SHARE);
}

/* Numbers the cells outside the window. Returns 1, 0 if too few of them repeat, or -ENOMEM. */
static int list_others(const struct column_draft *column)
{
    struct packer *packer = column->draft->packer;
    struct column_cells cells = column->cells;
    uint32_t *codes = buffer_array(&packer->codes, cells.count, sizeof(*codes));
    size_t others = cells.count - column->window.count;

    if (!codes || cell_set_reset(&packer->distinct, MIN(others, TRIAL_ROWS)) < 0)
        return -ENOMEM;
    for (size_t i = 0; others > 0 && i < cells.count; i++) {
        struct cell cell = *column_cell(cells, i);

        if (i == TRIAL_ROWS && cell_set_count(&packer->distinct) > TRIAL_ROWS - TRIAL_ROWS / 32)
            return 0;
        if (!window_holds(&column->window, cell) &&
            (codes[i] = cell_set_add(&packer->distinct, cell)) == NO_CELL)
            return -ENOMEM;
    }
    return 1;
}

static int write_list(const struct column_draft *column, struct cell *cells, size_t count)
{
    struct packer *packer = column->draft->packer;
    int r = encode_as_bytes(column->draft->encoder, COLUMN_OF_SLOT(column->slot), cells, count,
                            &packer->coded);

    if (r == 0)
        list_write(cells, count, column->out);
    return r;
}

static uint64_t first_entry_of(const struct window *window)
{
    return window->count ? window_code(window, window->most) + 1 : 0;
}

static void write_window(struct column_draft *column)
{
    const struct column_cells cells = column->cells;
    const uint64_t least = column->window.least;

    column->layout.form = FORM_WINDOW;
    for (size_t i = 0; i < cells.count; i++)
        column_cell(cells, i)->number -= least;
}

static int write_coded(struct column_draft *column)
{
    struct packer *packer = column->draft->packer;
    const struct window window = column->window;
    const uint32_t *codes = (const uint32_t *)packer->codes.data;
    uint64_t first_entry = first_entry_of(&window);
    char *details = buffer_extend(column->out, CODED_DETAILS_SIZE);

    if (!details)
        return -ENOMEM;
    column->layout.form = FORM_CODED;
    store64(details, window.step);
    store64(details + 8, first_entry);
    for (size_t i = 0; i < column->cells.count; i++) {
        struct cell *cell = column_cell(column->cells, i);

        cell->number = window_holds(&window, *cell) ? window_code(&window, cell->number)
                                                    : first_entry + codes[i];
    }
    return write_list(column, cell_set_cells(&packer->distinct), cell_set_count(&packer->distinct));
}

/* Lists the cells in the rows' order: all of them, or `usual` and then those that differ. */
static int write_in_order(struct column_draft *column, const struct cell *usual)
{
    struct packer *packer = column->draft->packer;
    size_t rows = column->cells.count, count = 0;
    struct cell *entries = buffer_array(&packer->entries, rows + 1, sizeof(*entries));
    char *bitmap = usual ? bitmap_append(column->out, rows) : NULL;

    if (!entries || (usual && !bitmap))
        return -ENOMEM;
    column->layout = (struct column_layout){.form = usual ? FORM_SPARSE : FORM_BY_ROW};
    if (usual)
        entries[count++] = *usual;
    for (uint32_t i = 0; i < rows; i++) {
        struct cell *cell = column_cell(column->cells, column->draft->order[i]);

        if (!usual || !cell_equal(*cell, *usual)) {
            entries[count++] = *cell;
            if (usual)
                bitmap_set(bitmap, i);
        }
        cell->number = 0;
    }
    if (usual)
        bitmap_count(bitmap, rows);
    return write_list(column, entries, count);
}

static int choose_and_write(struct column_draft *column)
{
    const struct cell_set *distinct = &column->draft->packer->distinct;
    const struct window *window = &column->window;
    size_t rows = column->cells.count;
    bool all_in_window = window->count == rows, plain = all_in_window && window->step == 1;
    int repeats = plain ? 1 : list_others(column);
    struct cell usual = CELL_EMPTY;

    if (repeats <= 0)
        return repeats < 0 ? repeats : write_in_order(column, NULL);

    struct column_cells others = {cell_set_cells(distinct), 1,
                                  plain ? 0 : cell_set_count(distinct)};

    column->layout.kind = (uint8_t)window->kind;
    column->layout.bits = (uint8_t)bit_width(first_entry_of(window) + others.count - 1);

    uint64_t coded = rows * column->layout.bits + cells_bits(others);
    uint64_t by_row = all_in_window ? UINT64_MAX : cells_bits(column->cells);

    if (column->layout.bits > 2 && sparse_bits(column->cells, &usual) < MIN(coded, by_row))
        return write_in_order(column, &usual);
    if (by_row <= coded)
        return write_in_order(column, NULL);
    if (!plain)
        return write_coded(column);
    write_window(column);
    return 0;
}

int columns_write(struct draft *draft, struct buffer *out)
{
    struct packer *packer = draft->packer;
    struct rows *rows = draft->rows;
    struct column_layout *layouts = buffer_array(&packer->layouts, rows->width, sizeof(*layouts));
    uint32_t position = draft->head.mark_bits;

    if (!layouts || !buffer_extend(out, rows->width * COLUMN_HEAD_SIZE))
        return -ENOMEM;
    for (size_t slot = 0; slot < rows->width; slot++) {
        struct column_draft column = {draft, out, slot,
                                      .cells = {rows->values + slot, rows->width, rows->count}};
        size_t details = out->size;

        encode_as_numbers(draft->encoder, COLUMN_OF_SLOT(slot), column.cells.first, rows->count,
                          rows->width);
        column.window = window_choose(column.cells);
        if (choose_and_write(&column) < 0 || out->failed)
            return -ENOMEM;

        char *head = out->data + HEAD_SIZE + slot * COLUMN_HEAD_SIZE;

        column.layout.position = position;
        position += column.layout.bits;
        draft->head.row_bits += column.layout.bits;
        layouts[slot] = column.layout;
        store64(head + COLUMN_BASE, column.window.least);
        store32(head + COLUMN_LAYOUT, column_layout_pack(column.layout));
        store32(head + COLUMN_DETAILS, (uint32_t)details);
    }
    return 0;
}
