/*
 * An input is a schema, and after a line "--" texts, one a line. The schema must survive being
 * written out. Each text is tried in every column: as a cell's text, and as stored bytes.
 */
#include <assert.h>

#include "dict/base/limit.h"
#include "dict/merge/merge.h"
#include "dict/schema/key.h"

#define DIVIDER SPAN("\n--\n")
#define MOST_COLUMNS 6

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(const struct schema *schema)
{
    CLEANUP(schema_unrefp) const struct schema *copy = NULL;
    CLEANUP(buffer_free) struct buffer first = {0};
    CLEANUP(buffer_free) struct buffer second = {0};
    struct error error;

    schema_format(schema, &first);
    if (schema_parse(buffer_span(&first), &copy, &error) < 0)
        abort();
    schema_format(copy, &second);
    assert(schema_same_shape(schema, copy));
    assert(span_equal(buffer_span(&first), buffer_span(&second)));
}

static void check_text(const struct column *column, struct cell cell, struct arena *arena)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    struct error error;
    struct cell again;

    assert(column_accepts(column, cell));
    column_format(column, cell, &text);
    if (column_parse(column, buffer_span(&text), arena, &again, &error) < 0)
        abort();
    assert(cell_equal(cell, again));
}

/* Folds a cell into itself and shows the result. */
static void try_merge(const struct column *column, struct cell cell, struct arena *arena)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    const struct merge *merge = column->merge;
    struct error error;
    struct merge_space space = {arena, MIB, &error};
    struct cell state = CELL_EMPTY;

    column_format(column, cell, &text);
    if (merge && column_accepts(column, cell) && state_assign(&state, cell, &space) == 0 &&
        merge->combine(column, &state, cell, &space) == 0 &&
        (!merge->finish || merge->finish(column, &state, &space) == 0)) {
        assert(column_accepts(column, state));
        column_format(column, state, &text);
    }
}

static void try_text(const struct schema *schema, struct span text)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct cell cell, parts[LIMIT_COLUMNS];
    struct span texts[LIMIT_COLUMNS];
    struct error error;
    struct probe probe;

    for (size_t i = 0; i < MIN(schema->column_count, MOST_COLUMNS); i++) {
        const struct column *column = &schema->columns[i];

        if (column_parse(column, text, &arena, &cell, &error) == 0) {
            check_text(column, cell, &arena);
            try_merge(column, cell, &arena);
        }
        try_merge(column, cell_bytes(CELL_BYTES, text), &arena);
        try_merge(column, cell_bytes(CELL_STATE, text), &arena);
    }
    for (size_t i = 0; i < schema->part_count; i++)
        texts[i] = text;
    probe_parse(schema, texts, &arena, &probe);
    if (key_parse(schema, texts, &arena, &cell, &error) == 0 && !key_split(schema, cell, parts))
        abort();
    key_excerpt(schema, cell_bytes(CELL_BYTES, text));
    if (key_split(schema, cell_bytes(CELL_BYTES, text), parts) &&
        (key_join(schema, parts, &arena, &cell, &error) < 0 || !span_equal(cell_span(cell), text)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(schema_unrefp) const struct schema *written = NULL;
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    const char *start = (const char *)data, *end = start + size;
    const char *divider = memmem(start, size, DIVIDER.data, DIVIDER.size);
    struct error error;

    if (schema_parse((struct span){start, divider ? (size_t)(divider - start) : size}, &written,
                     &error) < 0)
        return 0;
    check_round_trip(written);
    if (written->naming != NAMING_UNBOUND)
        schema = schema_ref(written);
    else if (schema_bind(written, NULL, 1 + size % 3, &schema, &error) < 0)
        return 0;
    check_round_trip(schema);

    for (const char *line = divider ? divider + DIVIDER.size : end; line < end;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));

        try_text(schema, (struct span){line, (size_t)((newline ? newline : end) - line)});
        line = newline ? newline + 1 : end;
    }
    return 0;
}
