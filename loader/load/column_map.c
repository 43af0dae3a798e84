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

static bool has_plain_rows(const struct column_map *map)
{
    const struct schema *schema = map->schema;

    for (size_t slot = 0; slot < map->value_count; slot++)
        if (map->slots[slot] != UNMAPPED && !is_plain(schema->slots[slot]))
            return false;
    return schema->part_count == 1 && is_plain(schema->parts[0]) && !map->with_lines &&
           !map->reading->nulls;
}

void column_map_init(struct column_map *map, const struct schema *schema,
                     const struct reading *reading, enum change change, const uint16_t *sources)
{
    map->schema = schema;
    map->reading = reading;
    map->as_shown = false;
    map->value_count = change == CHANGE_DELETE ? 0 : schema->value_count;
    map->with_lines = change != CHANGE_DELETE && schema->duplicates == DUPLICATES_ERROR;
    map->updates = change == CHANGE_UPDATE;
    for (size_t part = 0; part < schema->part_count; part++)
        map->parts[part] = source_of(schema, schema->parts[part], sources);
    for (size_t slot = 0; slot < map->value_count; slot++)
        map->slots[slot] = source_of(schema, schema->slots[slot], sources);
    map->plain = has_plain_rows(map);
}

void column_map_place(struct column_map *map, const struct column *column, size_t source)
{
    map->slots[column->slot] = (uint16_t)source;
    map->plain = has_plain_rows(map);
}

static int parse_local_number(const struct column_map *map, const struct column *column,
                              struct span text, struct chunk *chunk, struct cell *cell)
{
    char point = map->reading->decimal_mark;

    if (map->as_shown && column_parse(column, text, &chunk->scratch, cell, &chunk->error) == 0)
        return 0;

    if (point == ',' && !column->type->plain && text.size > sizeof(".234") - 1 &&
        memchr(text.data, '.', text.size) == text.data + text.size - (sizeof(".234") - 1))
        chunk_doubt(chunk, DOUBT_THOUSANDS, chunk->place);

    int r = reading_plain_number(point, &text, &chunk->scratch);

    if (r < 0)
        return error_memory(&chunk->error);
    if (r == 0)
        return error_set(&chunk->error, -EBADMSG,
                         "%s is not a number under `decimal_mark %c`, where the other mark "
                         "groups thousands",
                         excerpt(text).text, point);
    return column_parse(column, text, &chunk->scratch, cell, &chunk->error);
}

/* Adds to a type's message the setting that would accept the text. */
static void advise(const struct column_map *map, const struct column *column, struct span text,
                   struct error *error)
{
    const char *comma = memrchr(text.data, ',', text.size),
               *point = memrchr(text.data, '.', text.size);
    bool digits = false;

    for (size_t i = 0; i < text.size; i++)
        digits |= is_digit(text.data[i]);
    if (!digits && column->role == ROLE_VALUE)
        error_append(error, 0, ". `null %s` would take it as null",
                     excerpt(spelling_trim(text)).text);
    else if (!column->type->arithmetic || map->reading->decimal_mark || !comma)
        return;
    else if (!point && text.data + text.size - comma == sizeof(",000") - 1)
        error_append(error, 0,
                     ". `decimal_mark .` takes the comma as grouping thousands, and `decimal_mark "
                     ",` as the decimal point");
    else
        error_append(error, 0, ". `decimal_mark %c` would read it",
                     point && point > comma ? '.' : ',');
}

static int parse_typed(const struct column_map *map, const struct column *column, struct span text,
                       bool bare, struct chunk *chunk, struct cell *cell)
{
    int r = map->reading->decimal_mark && column->type->arithmetic && !bare
                ? parse_local_number(map, column, text, chunk, cell)
                : column_parse(column, text, &chunk->scratch, cell, &chunk->error);

    if (LIKELY(r != -EBADMSG))
        return r;
    advise(map, column, text, &chunk->error);
    return error_prefix(&chunk->error, r, "column %s: ", excerpt(span_of(column->name)).text);
}

ALWAYS_INLINE int parse_cell(const struct column_map *map, const struct column *column,
                             struct span text, bool bare, struct chunk *chunk, struct cell *cell)
{
    if (column->type != &type_text)
        return parse_typed(map, column, text, bare, chunk, cell);
    *cell = cell_of_text(text);
    return 0;
}

ALWAYS_INLINE int parse_key(const struct column_map *map, const struct span *texts,
                            const bool *bare, struct chunk *chunk, struct cell *key, uint8_t *mark)
{
    const struct schema *schema = map->schema;
    struct cell parts[LIMIT_COLUMNS + 1];
    size_t part = 0;

    parts[0] = CELL_EMPTY;
    do {
        const struct column *column = schema->parts[part];
        struct span text = texts[map->parts[part]];
        bool is_bare = bare && bare[map->parts[part]];

        if (UNLIKELY(!text.data) && column->role == ROLE_KEY)
            return error_set(&chunk->error, -EBADMSG,
                             "the key column %s is null or absent; see `key`",
                             excerpt(span_of(column->name)).text);

        int r = parse_cell(map, column, text.data ? text : SPAN(""), is_bare, chunk, &parts[part]);

        if (r < 0)
            return r;
        if (column->type == &type_text && is_bare)
            *mark |= (uint8_t)MARK_JSON_KEY(part);
        if (column->type == &type_text && !bare && UNLIKELY(has_outer_blank(text)))
            chunk_doubt(chunk, DOUBT_PADDED_KEY, chunk->place);
    } while (++part < schema->part_count);

    /* The usual key is its one part, which key_join would only find out at length. */
    if (part == 1 && schema->parts[0]->type == &type_text && parts[0].size <= LIMIT_KEY_SIZE) {
        *key = parts[0];
        return 0;
    }
    if (part == schema->key_count + 2 &&
        key_align_bounds(schema, texts[map->parts[part - 2]], texts[map->parts[part - 1]], parts,
                         &chunk->scratch, &chunk->error) < 0)
        return -ENOMEM;
    return key_join(schema, parts, &chunk->scratch, key, &chunk->error);
}

ALWAYS_INLINE int parse_value(const struct column_map *map, const struct column *column,
                              struct span text, bool bare, struct chunk *chunk, struct cell *cell)
{
    if (!text.data ||
        (map->reading->nulls &&
         reading_is_null(map->reading, column->type == &type_text ? text : spelling_trim(text)))) {
        *cell = CELL_EMPTY;
        return 0;
    }

    int r = parse_cell(map, column, text, bare, chunk, cell);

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
        const struct column *column = map->schema->slots[slot];
        size_t source = map->slots[slot];

        /* JSON's null is bare, so a field that is neither that nor a text is absent. */
        if (source == UNMAPPED || (bare && !bare[source] && !texts[source].data))
            values[slot] = column_map_absent(map, column);
        else
            r = parse_value(map, column, texts[source], bare && bare[source], chunk, &values[slot]);
    }
    if (r != 0)
        return r;
    record_append(&chunk->output, key, mark, map->with_lines ? chunk_line(chunk, chunk->place) : 0,
                  values, map->value_count);
    chunk->rows++;
    return chunk->output.failed ? error_memory(&chunk->error) : 0;
}
