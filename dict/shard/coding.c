#include "dict/shard/coding.h"

#include "dict/shard/address.h"
#include "dict/shard/window.h"

/* If nearly all of this many cells differ, the rest are not worth comparing. */
#define TRIAL_ROWS 2048

/* About what a list spends on each offset when sizes vary. */
#define OFFSET_BITS 10

/* The cells outside the window. */
struct others {
    struct selection entries; /* one of each */
    const uint32_t *codes;    /* for each row outside, its entry */
    bool by_row;              /* listing every row's cell is smaller */
};

void coder_init(struct coder *coder, struct grant *grant)
{
    *coder = (struct coder){.entries.grant = grant, .codes.grant = grant};
    table_init(&coder->seen, sizeof(uint32_t), 0.5, grant);
}

void coder_free(struct coder *coder)
{
    table_free(&coder->seen);
    buffer_free(&coder->entries);
    buffer_free(&coder->codes);
}

/* About how many bits a list of these cells takes. */
static uint64_t list_cost(const struct selection *cells)
{
    struct cell first = *selection_at(cells, 0);
    uint64_t bytes = 0;
    bool mixed = false, uneven = false;

    for (size_t i = 0; i < cells->count; i++) {
        struct cell cell = *selection_at(cells, i);

        bytes += list_cell_size(cell);
        mixed |= cell.kind != first.kind;
        uneven |= list_cell_size(cell) != list_cell_size(first);
    }
    return 8 * bytes + cells->count * ((mixed ? 8U : 0) + (uneven ? OFFSET_BITS : 0));
}

static uint64_t fingerprint(struct cell cell, uint64_t seed)
{
    return cell.kind + (cell_has_bytes(cell) ? XXH3_64bits_withSeed(cell.data, cell.size, seed)
                                             : cell.number * 9);
}

static int gather_others(struct coder *coder, const struct selection *column,
                         const struct window *window, struct others *others)
{
    uint32_t *entries = buffer_array(&coder->entries, column->count, sizeof(*entries));
    uint32_t *codes = buffer_array(&coder->codes, column->count, sizeof(*codes));
    struct selection *distinct = &others->entries;

    if (!entries || !codes || table_reset(&coder->seen, MIN(column->count, TRIAL_ROWS)) < 0)
        return -ENOMEM;
    *others =
        (struct others){.entries = {column->cells, column->stride, entries, 0}, .codes = codes};

    for (size_t i = 0; i < column->count; i++) {
        struct cell cell = *selection_at(column, i);
        bool fresh;

        if (i == TRIAL_ROWS && distinct->count > TRIAL_ROWS - TRIAL_ROWS / 32) {
            others->by_row = true;
            return 0;
        }
        if (window_holds(window, cell))
            continue;

        void *entry = table_claim(&coder->seen, fingerprint(cell, coder->seen.seed), &fresh);

        if (!entry)
            return -ENOMEM;
        /* Two cells with one fingerprint merely fail to share an entry. */
        if (fresh || !cell_equal(*selection_at(distinct, load32(entry)), cell)) {
            store32(entry, (uint32_t)distinct->count);
            entries[distinct->count++] = column->picks[i];
        }
        codes[i] = load32(entry);
    }
    return 0;
}

static void write_head(const struct coding *coding, struct buffer *out)
{
    varint_put(out, coding->by_row);
    varint_put(out, coding->bits);
    varint_put(out, coding->number_kind);
    varint_put(out, coding->base);
    varint_put(out, coding->step);
    varint_put(out, coding->first_entry);
}

void coding_read(struct unpacker *in, struct coding *coding)
{
    coding->by_row = unpack_varint(in, 1);
    coding->bits = (uint8_t)unpack_varint(in, 64);
    coding->number_kind = (uint8_t)unpack_varint(in, CELL_JSON_NUMBER);
    coding->base = unpack_varint(in, coding->number_kind == CELL_NULL ? 0 : UINT64_MAX);
    coding->step = unpack_varint(in, coding->number_kind == CELL_NULL ? 0 : UINT64_MAX);
    coding->first_entry = unpack_varint(in, UINT64_MAX);
    list_read(in, &coding->list);
}

static struct coding coding_of(const struct window *window, size_t entries)
{
    if (window->count == 0)
        return (struct coding){.bits = (uint8_t)bit_width(entries - 1)};

    uint64_t last = window_code(window, window->most);

    return (struct coding){
        .base = window->least,
        .step = window->step,
        .first_entry = entries ? last + 1 : 0,
        .bits = (uint8_t)bit_width(last + entries),
        .number_kind = (uint8_t)window->kind,
    };
}

static int write_numbers(const struct selection *column, struct window window, struct buffer *out)
{
    struct coding coding = coding_of(&window, 0);

    write_head(&coding, out);
    list_write(&(struct selection){.count = 0}, out);
    for (size_t i = 0; i < column->count; i++) {
        struct cell *cell = &column->cells[i * column->stride];

        cell->number = window_code(&window, cell->number);
    }
    return coding.bits;
}

static int write_by_row(const struct selection *column, struct buffer *out)
{
    write_head(&(struct coding){.by_row = true}, out);
    list_write(column, out);
    for (size_t i = 0; i < column->count; i++)
        column->cells[i * column->stride].number = 0;
    return 0;
}

int coding_write(struct coder *coder, const struct selection *column, struct buffer *out)
{
    struct window window = window_choose(column);
    struct others others;

    if (window.count == column->count)
        return write_numbers(column, window, out);
    if (gather_others(coder, column, &window, &others) < 0)
        return -ENOMEM;

    struct coding coding = coding_of(&window, others.entries.count);

    if (others.by_row ||
        list_cost(column) < column->count * coding.bits + list_cost(&others.entries))
        return write_by_row(column, out);

    write_head(&coding, out);
    list_write(&others.entries, out);
    for (size_t i = 0; i < column->count; i++) {
        struct cell *cell = selection_at(column, i);

        cell->number = window_holds(&window, *cell) ? window_code(&window, cell->number)
                                                    : coding.first_entry + others.codes[i];
    }
    return coding.bits;
}
