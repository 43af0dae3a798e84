/*
 * The window starts as all the column's numbers. A small sample then tells whether it pays to leave
 * out a few that lie far from the rest, or to leave out all because so few are different. Order
 * does not matter here, so the loops walk the cells as they lie in memory.
 */
#include "dict/shard/window.h"

#define SAMPLE_SIZE 32

/* What a number costs in a list besides its own bits: its kind, its offset, and rounding up. */
#define ENTRY_BITS 20

struct sample {
    uint64_t numbers[SAMPLE_SIZE]; /* sorted */
    size_t count;
};

static unsigned window_bits(const struct window *window)
{
    return bit_width(window_code(window, window->most));
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;

        a = b;
        b = rest;
    }
    return a;
}

/* The tightest window around the numbers of a kind from `low` to `high`. */
static struct window fit(struct column_cells column, enum cell_kind kind, uint64_t low,
                         uint64_t high)
{
    struct window window = {.kind = kind, .least = UINT64_MAX};

    for (size_t i = 0; i < column.count; i++) {
        struct cell cell = *column_cell(column, i);

        if (cell.kind == kind && cell.number - low <= high - low) {
            window.least = MIN(window.least, cell.number);
            window.most = MAX(window.most, cell.number);
            window.count++;
        }
    }
    for (size_t i = 0; i < column.count && window.step != 1; i++)
        if (window_holds(&window, *column_cell(column, i)))
            window.step =
                greatest_common_divisor(column_cell(column, i)->number - window.least, window.step);
    window.step = MAX(window.step, 1);
    return window;
}

static struct sample take_sample(struct column_cells column, enum cell_kind kind)
{
    struct sample sample = {.count = 0};

    for (size_t i = 0; i < SAMPLE_SIZE; i++) {
        struct cell cell = *column_cell(column, i * column.count / SAMPLE_SIZE);
        size_t at = sample.count;

        if (cell.kind != kind)
            continue;
        for (; at > 0 && sample.numbers[at - 1] > cell.number; at--)
            sample.numbers[at] = sample.numbers[at - 1];
        sample.numbers[at] = cell.number;
        sample.count++;
    }
    return sample;
}

/* The share of a sample that occurs only once estimates the share of all that it has not met. */
static bool few_are_different(const struct sample *sample)
{
    const uint64_t *numbers = sample->numbers;
    size_t single = 0;

    for (size_t i = 0; i < sample->count; i++)
        single += (i == 0 || numbers[i] != numbers[i - 1]) &&
                  (i + 1 == sample->count || numbers[i] != numbers[i + 1]);
    return single <= sample->count / 8;
}

static struct window leave_out_strays(struct column_cells column, struct window all,
                                      const struct sample *sample)
{
    uint64_t low = sample->numbers[1], high = sample->numbers[sample->count - 2];

    if (high - low >= (all.most - all.least) / 32)
        return all;

    uint64_t margin = 4 * (high - low);
    struct window usual =
        fit(column, all.kind, low - MIN(margin, low), high + MIN(margin, UINT64_MAX - high));
    size_t cost = column.count * (window_bits(&usual) + 1) +
                  (all.count - usual.count) * (bit_width(all.most) + ENTRY_BITS);

    return cost < column.count * window_bits(&all) ? usual : all;
}

/* Every row pays for the window's width, so it is not worth having for a minority. */
static bool pays(const struct window *window, size_t rows)
{
    size_t as_entries =
        rows * bit_width(window->count) + window->count * (bit_width(window->most) + ENTRY_BITS);

    return window->count >= rows / 8 && rows * window_bits(window) <= as_entries;
}

/* The kind of number that most of a sample has; null if it has none. */
static enum cell_kind commonest_kind(struct column_cells column)
{
    uint8_t counts[2 * CELL_CODED] = {0};
    enum cell_kind best = CELL_NULL;

    for (size_t i = 0; i < SAMPLE_SIZE; i++) {
        struct cell cell = *column_cell(column, i * column.count / SAMPLE_SIZE);

        if (cell_has_number(cell) && ++counts[cell.kind] > counts[best])
            best = cell.kind;
    }
    return best;
}

struct window window_choose(struct column_cells column)
{
    const struct window none = {.step = 1};
    enum cell_kind kind = commonest_kind(column);

    if (kind == CELL_NULL)
        return none;

    struct window window = fit(column, kind, 0, UINT64_MAX);

    if (column.count >= 2 * (size_t)SAMPLE_SIZE && window_bits(&window) > 4) {
        struct sample sample = take_sample(column, window.kind);

        if (sample.count >= SAMPLE_SIZE / 4) {
            window = leave_out_strays(column, window, &sample);
            if (window_bits(&window) > 16 && few_are_different(&sample))
                return none;
        }
    }

    bool leaves_codes = window_code(&window, window.most) <= UINT64_MAX - column.count;

    return window.count == column.count || (leaves_codes && pays(&window, column.count)) ? window
                                                                                         : none;
}
