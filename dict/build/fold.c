#include "dict/build/fold.h"

#include <inttypes.h>

#include "dict/base/limit.h"
#include "dict/build/record.h"
#include "dict/merge/merge.h"
#include "dict/shard/address.h"

/* Larger folds, and so larger shards, fall out of the CPU's cache and save no space. */
#define MOST_ROWS 24576
#define MOST_BYTES (4 * MIB)

/* What a row takes besides its arrays: in the table, and in the packer. */
#define ROW_EXTRA 56

/*
 * A probe of a well-filled table is a branch that the CPU cannot predict. So a sparse array, with
 * at least this many places a key, stands in front of the table and settles nine rows in ten.
 */
#define FRONT_SPREAD ((size_t)4)

void fold_init(struct fold *fold, const struct build_context *context, uint64_t seed,
               struct grant *grant)
{
    *fold = (struct fold){
        .seed = seed,
        .state_limit = limit_row_size(context->work_mem),
        .rows.memory.grant = grant,
        .front.grant = grant,
        .arena.grant = grant,
    };
    table_init(&fold->table, sizeof(uint32_t), context->max_load_factor, grant);
}

void fold_free(struct fold *fold)
{
    rows_free(&fold->rows);
    buffer_free(&fold->front);
    table_free(&fold->table);
    arena_free(&fold->arena);
}

int fold_reset(struct fold *fold, const struct fold_rules *rules, size_t expected)
{
    unsigned front_bits = bit_width(FRONT_SPREAD * CLAMP(expected, 1, MOST_ROWS));

    fold->rules = *rules;
    fold->front_shift = 64 - front_bits;
    arena_clear(&fold->arena);
    if (rows_reset(&fold->rows, rules->width, expected) < 0 ||
        !buffer_array(&fold->front, (size_t)1 << front_bits, sizeof(uint16_t)))
        return -ENOMEM;
    memset(fold->front.data, 0, fold->front.size);
    return table_reset(&fold->table, expected / FRONT_SPREAD);
}

struct fold_limits fold_limits(size_t memory, size_t width)
{
    /* Two thirds for the arrays; the bytes are held as folded, coded and packed. */
    return (struct fold_limits){
        .rows = CLAMP(memory / 3 * 2 / (rows_row_size(width) + ROW_EXTRA), 8, MOST_ROWS),
        .bytes = MIN(memory / 6, MOST_BYTES),
    };
}

static int find_or_add_in_table(struct fold *fold, struct cell key, uint64_t word, size_t *row)
{
    /* Different keys with one word try the words after it. */
    for (uint64_t attempt = word;; attempt += GOLDEN_RATIO) {
        bool fresh;
        void *value = table_claim(&fold->table, attempt, &fresh);

        if (UNLIKELY(!value))
            return -ENOMEM;
        if (fresh) {
            *row = fold->rows.count;
            store32(value, (uint32_t)*row);
            return rows_push(&fold->rows, key, word) < 0 ? -ENOMEM : 1;
        }
        *row = load32(value);
        if (LIKELY(cell_equal(fold->rows.keys[*row], key)))
            return 0;
    }
}

/* Finds a key's row, or adds one and returns 1. */
ALWAYS_INLINE int find_or_add(struct fold *fold, struct cell key, uint64_t word, size_t *row)
{
    uint64_t hash = stir(word, fold->table.seed, GOLDEN_RATIO) * GOLDEN_RATIO;
    uint16_t *front = (uint16_t *)fold->front.data + (hash >> fold->front_shift);

    if (*front == 0 && LIKELY(fold->rows.count < UINT16_MAX)) {
        *row = fold->rows.count;
        *front = (uint16_t)(*row + 1);
        return rows_push(&fold->rows, key, word) < 0 ? -ENOMEM : 1;
    }
    if (*front != 0 && fold->rows.words[*front - 1] == word &&
        cell_equal(fold->rows.keys[*front - 1], key)) {
        *row = *front - 1U;
        return 0;
    }
    return find_or_add_in_table(fold, key, word, row);
}

int fold_claim(struct fold *fold, struct cell key, uint64_t word)
{
    size_t row;

    return find_or_add(fold, key, word, &row);
}

/* Moves a cell's bytes into the arena, with room to grow if it is a merge state. */
ALWAYS_INLINE bool own(struct fold *fold, struct cell *cell, bool state)
{
    if (!cell_has_bytes(*cell))
        return true;

    char *copy = arena_alloc(&fold->arena, state ? state_capacity(cell->size) : cell->size);

    if (UNLIKELY(!copy))
        return false;
    cell->data = copy_short(copy, cell_span(*cell));
    return true;
}

ALWAYS_INLINE struct cell next_value(struct record *record)
{
    struct cell cell = CELL_EMPTY;

    if (LIKELY(record->cells < record->end))
        record->cells = record_get_cell(record->cells, &cell);
    return cell;
}

static bool is_state(const struct fold *fold, size_t slot)
{
    return fold->rules.schema->merges && fold->rules.schema->slots[slot]->merge;
}

static int blame(const struct fold *fold, size_t row, size_t slot, int code, struct error *error)
{
    const struct schema *schema = fold->rules.schema;

    if (code == -ENOMEM)
        return error_memory(error);
    return error_prefix(error, code,
                        "key %s, column %s: ", key_excerpt(schema, fold->rows.keys[row]).text,
                        excerpt(span_of(schema->slots[slot]->name)).text);
}

ALWAYS_INLINE int combine(struct fold *fold, size_t row, size_t slot, struct cell later,
                          struct error *error)
{
    const struct column *column = fold->rules.schema->slots[slot];
    struct merge_space space = {&fold->arena, fold->state_limit, error};
    int r = column->merge->combine(column, &rows_values(&fold->rows, row)[slot], later, &space);

    return r < 0 ? blame(fold, row, slot, r, error) : 0;
}

int fold_refuse(const struct fold *fold, size_t row, uint64_t line, struct error *error)
{
    error_set(error, -EBADMSG,
              "the key %s is there already; `duplicates last` or `duplicates first` accepts it",
              key_excerpt(fold->rules.schema, fold->rows.keys[row]).text);
    return line ? error_prefix(error, -EBADMSG, "line %" PRIu64 ": ", line) : -EBADMSG;
}

ALWAYS_INLINE int take_first(struct fold *fold, size_t row, struct record record,
                             struct error *error)
{
    struct cell *values = rows_values(&fold->rows, row);
    size_t width = fold->rules.width;

    fold->rows.marks[row] = record.mark;
    if (UNLIKELY(fold->rules.duplicates == DUPLICATES_ERROR))
        fold->rows.lines[row] = record.line;
    if (cell_has_bytes(record.key) && !own(fold, &fold->rows.keys[row], false))
        return error_memory(error);
    for (size_t slot = 0; slot < width; slot++) {
        struct cell cell = next_value(&record);

        if (cell_has_bytes(cell) && !own(fold, &cell, is_state(fold, slot)))
            return error_memory(error);
        values[slot] = cell;
    }
    return 0;
}

/* Reuses the old cell's bytes if it can, so that a frequent key does not fill the arena. */
static bool overwrite(struct fold *fold, struct cell *old, struct cell cell, bool state)
{
    if (cell_has_bytes(*old) && cell_has_bytes(cell) && cell.size <= old->size)
        cell.data = memcpy((char *)old->data, cell.data, cell.size);
    else if (!own(fold, &cell, state))
        return false;
    *old = cell;
    return true;
}

ALWAYS_INLINE int take_later(struct fold *fold, size_t row, struct record record,
                             struct error *error)
{
    struct cell *values = rows_values(&fold->rows, row);
    bool wins = fold->rules.duplicates == DUPLICATES_LAST;

    if (fold->rules.duplicates == DUPLICATES_ERROR)
        return fold_refuse(fold, row, record.line, error);
    if (wins)
        fold->rows.marks[row] = record.mark;
    for (size_t slot = 0; slot < fold->rules.width; slot++) {
        struct cell cell = next_value(&record);
        bool state = is_state(fold, slot);

        if (state && fold->rules.merges) {
            int r = combine(fold, row, slot, cell, error);

            if (r < 0)
                return r;
        } else if (wins && !cell_is_unchanged(cell) &&
                   !overwrite(fold, &values[slot], cell, state)) {
            return error_memory(error);
        }
    }
    return 0;
}

int64_t fold_add(struct fold *fold, struct span *records, struct fold_limits limits,
                 struct error *error)
{
    const char *next = records->data, *end = next + records->size;
    int64_t taken = 0;

    while (next < end && fold->rows.count < limits.rows && fold->arena.used <= limits.bytes) {
        struct record record = record_read(next);
        size_t row;
        int r = find_or_add(fold, record.key, word_of(record.key, fold->seed), &row);

        if (UNLIKELY(r < 0))
            return error_memory(error);
        r = r ? take_first(fold, row, record, error) : take_later(fold, row, record, error);
        if (UNLIKELY(r < 0))
            return r;
        next = record.end;
        taken++;
    }
    *records = (struct span){next, (size_t)(end - next)};
    return taken;
}

int fold_add_earlier(struct fold *fold, size_t row, const struct cell *values, struct error *error)
{
    struct cell *folded = rows_values(&fold->rows, row);

    for (size_t slot = 0; slot < fold->rules.width; slot++) {
        struct cell later = folded[slot];

        if (!is_state(fold, slot)) {
            if (fold->rules.schema->duplicates == DUPLICATES_FIRST)
                folded[slot] = values[slot];
            continue;
        }
        folded[slot] = values[slot];
        if (!own(fold, &folded[slot], true))
            return error_memory(error);

        int r = combine(fold, row, slot, later, error);

        if (r < 0)
            return r;
    }
    return 0;
}

int fold_fill_unchanged(struct fold *fold, size_t row, const struct cell *values,
                        struct error *error)
{
    struct cell *cells = rows_values(&fold->rows, row);

    for (size_t slot = 0; slot < fold->rules.width; slot++) {
        if (!cell_is_unchanged(cells[slot]))
            continue;
        cells[slot] = values[slot];
        if (is_state(fold, slot) && !own(fold, &cells[slot], true))
            return error_memory(error);
    }
    return 0;
}

int fold_finish(struct fold *fold, struct error *error)
{
    struct merge_space space = {&fold->arena, fold->state_limit, error};

    for (size_t slot = 0; slot < fold->rules.width; slot++) {
        const struct column *column = fold->rules.schema->slots[slot];

        if (!column->merge || !column->merge->finish)
            continue;
        for (size_t row = 0; row < fold->rows.count; row++) {
            int r = column->merge->finish(column, &rows_values(&fold->rows, row)[slot], &space);

            if (r < 0)
                return blame(fold, row, slot, r, error);
        }
    }
    return 0;
}
