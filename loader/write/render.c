#include "loader/write/render.h"

#include "dict/base/limit.h"
#include "loader/text/reading.h"

/* Every column may be part of the key, and a `cidr` is both a start and an end. */
#define MOST_PARTS (LIMIT_COLUMNS + 1)

/* A key can only fail to split if its mapping has failed, which version_check then reports. */
static void split(const struct schema *schema, struct cell key, struct cell *parts)
{
    if (!key_split(schema, key, parts))
        for (size_t i = 0; i < schema->part_count; i++)
            parts[i] = CELL_EMPTY;
}

const struct notation *render_tsv_notation(const struct schema *schema)
{
    return reading_has_escapes(schema) ? &notation_tsv_escapes : &notation_tsv;
}

const struct notation *render_rows_notation(const struct schema *schema)
{
    return reading_has_escapes(schema) ? &notation_tsv_nulls : &notation_tsv;
}

void render_values(const struct schema *schema, const struct hit *hit, struct buffer *out)
{
    size_t count = schema->value_count;
    const struct notation *notation = count == 1 ? &notation_raw : render_tsv_notation(schema);
    ARENA_ON_STACK(scratch, out->grant);

    for (size_t i = 0; i < count; i++) {
        const struct column *column = schema->values[i];

        notation_put_cell(notation, column, hit_value(hit, column->slot, &scratch), false, out);
        buffer_put_byte(out, i + 1 < count ? '\t' : '\n');
    }
    out->failed |= scratch.failed;
}

void render_column(const struct schema *schema, const struct column *column, const struct hit *hit,
                   struct buffer *out)
{
    ARENA_ON_STACK(scratch, out->grant);

    notation_put_cell(&notation_raw, column, row_cell(schema, column, hit, &scratch), false, out);
    buffer_put_byte(out, '\n');
    out->failed |= scratch.failed;
}

void render_json(const struct schema *schema, const struct hit *hit, struct buffer *out)
{
    ARENA_ON_STACK(scratch, out->grant);

    render_row(&notation_json, schema, hit_key(hit, &scratch), hit, out);
    out->failed |= scratch.failed;
}

void render_header(const struct notation *notation, const struct schema *schema, struct buffer *out)
{
    size_t parts = schema->part_count, count = parts + schema->value_count;

    for (size_t i = 0; i < count; i++) {
        const struct column *column = i < parts ? schema->parts[i] : schema->values[i - parts];

        notation_put_text(notation, span_of(column->name), out);
        buffer_put_byte(out, (char)(i + 1 < count ? notation->separator : '\n'));
    }
}

static void put_key(const struct notation *notation, const struct schema *schema, struct cell key,
                    uint8_t mark, struct buffer *out)
{
    struct cell parts[MOST_PARTS];

    split(schema, key, parts);
    for (size_t i = 0; i < schema->part_count; i++) {
        const struct column *column = schema->parts[i];
        bool bare = column->type == &type_text && mark & MARK_JSON_KEY(i);

        if (i > 0)
            buffer_put_byte(out, notation->separator);
        notation_put_field(notation, column, parts[i], bare, out);
    }
}

void render_row(const struct notation *notation, const struct schema *schema, struct cell key,
                const struct hit *hit, struct buffer *out)
{
    size_t start = out->size;
    ARENA_ON_STACK(scratch, out->grant);

    if (notation->objects)
        buffer_put_byte(out, '{');
    put_key(notation, schema, key, hit_mark(hit), out);

    /* Readers skip a blank line, and a line of bare commas. */
    if (notation->separator == ',' && out->size - start < schema->part_count)
        buffer_put(out, SPAN("\"\""));
    for (size_t i = 0; i < schema->value_count; i++) {
        const struct column *column = schema->values[i];

        buffer_put_byte(out, notation->separator);
        notation_put_field(notation, column, hit_value(hit, column->slot, &scratch), false, out);
    }
    if (notation->objects)
        buffer_put_byte(out, '}');
    buffer_put_byte(out, '\n');
    out->failed |= scratch.failed;
}
