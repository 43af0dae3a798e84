#include "loader/load/column_map.h"

#include "dict/schema/key.h"

static uint16_t source_of(const struct schema *schema, const struct column *column,
                          const uint16_t *sources)
{
    if (column->role == ROLE_COUNT)
        return UNMAPPED;

    size_t index = (size_t)(column - schema->columns);

    return sources ? sources[index] : (uint16_t)index;
}

static bool is_plain(const struct column *column)
{
    const struct type *type = column->type;

    return type == &type_text || (type->most > 0 && !type->scaled);
}

void column_map_init(struct column_map *map, const struct schema *schema, enum change change,
                     const uint16_t *sources)
{
    map->schema = schema;
    map->value_count = change == CHANGE_DELETE ? 0 : schema->value_count;
    map->with_lines = change != CHANGE_DELETE && schema->duplicates == DUPLICATES_ERROR;
    map->plain = schema->part_count == 1 && is_plain(schema->parts[0]) && !map->with_lines;
    for (size_t part = 0; part < schema->part_count; part++)
        map->parts[part] = source_of(schema, schema->parts[part], sources);
    for (size_t slot = 0; slot < map->value_count; slot++) {
        const struct column *column = schema->slots[slot];

        map->slots[slot] = source_of(schema, column, sources);
        map->plain &= is_plain(column);
    }
}

ALWAYS_INLINE int parse_cell(const struct column *column, struct span text, struct chunk *chunk,
                             struct cell *cell)
{
    if (column->type == &type_text) {
        *cell = cell_of_text(text);
        return 0;
    }

    int r = column_parse(column, text, &chunk->scratch, cell, &chunk->error);

    if (LIKELY(r == 0))
        return 0;
    return error_prefix(&chunk->error, r, "column %s: ", excerpt(span_of(column->name)).text);
}

static int parse_key(const struct column_map *map, const struct span *texts, const bool *bare,
                     struct chunk *chunk, struct cell *key, uint8_t *mark)
{
    const struct schema *schema = map->schema;
    struct cell parts[LIMIT_COLUMNS + 1];

    for (size_t part = 0; part < schema->part_count; part++) {
        const struct column *column = schema->parts[part];
        struct span text = texts[map->parts[part]];

        if (UNLIKELY(!text.data) && column->role == ROLE_KEY)
            return error_set(&chunk->error, -EBADMSG,
                             "the key column %s is null or absent; see `key`",
                             excerpt(span_of(column->name)).text);

        int r = parse_cell(column, text.data ? text : SPAN(""), chunk, &parts[part]);

        if (r < 0)
            return r;
        if (bare && bare[map->parts[part]] && column->type == &type_text)
            *mark |= (uint8_t)MARK_JSON_KEY(part);
    }
    return key_join(schema, parts, &chunk->scratch, key, &chunk->error);
}

static int parse_value(const struct column *column, struct span text, bool bare,
                       struct chunk *chunk, struct cell *cell)
{
    if (!text.data) {
        *cell = CELL_EMPTY;
        return 0;
    }

    int r = parse_cell(column, text, chunk, cell);

    if (bare && column->type == &type_text)
        cell->kind = cell->kind == CELL_NUMBER ? CELL_JSON_NUMBER : CELL_JSON;
    return r;
}

int column_map_put(const struct column_map *map, const struct span *texts, const bool *bare,
                   struct chunk *chunk)
{
    struct cell key = CELL_EMPTY, values[LIMIT_COLUMNS + 1];
    uint8_t mark = 0;
    int r = parse_key(map, texts, bare, chunk, &key, &mark);

    for (size_t slot = 0; r == 0 && slot < map->value_count; slot++) {
        size_t source = map->slots[slot];

        if (source == UNMAPPED)
            values[slot] = cell_number(1);
        else
            r = parse_value(map->schema->slots[slot], texts[source], bare && bare[source], chunk,
                            &values[slot]);
    }
    if (r != 0)
        return r;
    record_append(&chunk->records, key, mark, map->with_lines ? chunk_line(chunk, chunk->place) : 0,
                  values, map->value_count);
    chunk->rows++;
    return chunk->records.failed ? error_memory(&chunk->error) : 0;
}
