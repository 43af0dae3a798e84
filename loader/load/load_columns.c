/* Finds the dictionary's columns among the cells of a file, and names them on a first load. */
#include "loader/load/load_table.h"

static bool is_needed(const struct source *source, const struct column *column)
{
    if (column->role == ROLE_VALUE)
        return source->purpose == PURPOSE_LOAD && !schema_fills(source->schema, column);
    return column_is_part(column);
}

/* Finds the index of each column's name. Fails if a needed one is missing. */
static int match_header(const struct source *source, const struct span *names, size_t count,
                        uint16_t *sources, struct error *error)
{
    const struct schema *schema = source->schema;
    bool taken[LIMIT_COLUMNS] = {0};
    size_t unknown = count;

    for (size_t i = 0; i < loading_columns(source, schema); i++) {
        struct span name = span_of(schema->columns[i].name);
        size_t index = header_find(names, count, name);
        bool found = index < count && !taken[index];

        if (!found && is_needed(source, &schema->columns[i]))
            return error_set(error, -EBADMSG,
                             "the header lacks the column %s. If the row is data, write `header "
                             "no`; to pass over it and take the columns in order, `skip 1` as well",
                             excerpt(name).text);
        sources[i] = found ? (uint16_t)index : UNMAPPED;
        if (found)
            taken[index] = true;
        unknown -= found;
    }
    for (size_t index = 0; index < count; index++) {
        if (!taken[index]) {
            source_warn(source, "ignored %s%s, which the dictionary has no column for",
                        excerpt(names[index]).text, unknown > 1 ? " and others" : "");
            break;
        }
    }
    return 0;
}

static int map_by_position(struct loading *loading, struct file_table *table, struct error *error)
{
    const struct source *source = table->source;
    int r = source_columns(source) ? 0 : loading_bind(loading, NULL, table->width, error);
    const struct schema *schema = source->schema;
    bool keys_alone = source_deletes(source) && table->width == schema->part_count &&
                      table->width < schema->column_count;

    if (r < 0)
        return r;
    column_map_init(&loading->map, schema, &source->reading, loading->change, NULL);
    for (size_t part = 0; keys_alone && part < schema->part_count; part++)
        loading->map.parts[part] = (uint16_t)part;
    if (keys_alone)
        return 0;
    if (table->width != schema_least_columns(schema))
        table->width = schema->column_count;
    if (table->width < schema->column_count)
        column_map_place(&loading->map, schema->expires, UNMAPPED);
    return 0;
}

static int map_by_name(struct loading *loading, struct file_table *table,
                       const struct heading *heading, struct error *error)
{
    const struct source *source = table->source;
    const struct sample *sample = &heading->sniffed.best.sample;
    struct span *names = sample->cells;
    bool unnamed_key =
        source->key_is_guessed && !source_columns(source) && !scan_trim(names[0]).size;
    uint16_t sources[LIMIT_COLUMNS + 1];
    int r = header_clean_names(names, table->width, heading->arena, error);

    if (r == 0 && !source_columns(source))
        r = loading_bind(loading, names, table->width, error);
    if (r < 0)
        return r;
    if (unnamed_key) {
        loading->suggestion = sample_suggest_key(sample, 1, source->schema);
        return loading_refuse_key(loading, "the header leaves it unnamed", error);
    }

    /* A dictionary that never had names can only take another file's columns in order. */
    if (source->schema->naming == NAMING_STAND_IN && !header_is_known(source, names, table->width))
        return map_by_position(loading, table, error);
    r = match_header(source, names, table->width, sources, error);
    if (r < 0)
        return r;

    const struct schema *schema = source->schema;
    size_t count = schema->column_count;

    column_map_init(&loading->map, schema, &source->reading, loading->change, sources);
    if (loading_columns(source, schema) > count)
        column_map_place(&loading->map, &schema->columns[count], sources[count]);
    return 0;
}

static int refuse_unnamed_update(const struct source *source, const struct candidate *best,
                                 struct error *error)
{
    return error_set(error, -EBADMSG,
                     "%s has fewer than the dictionary's %zu columns, so an update needs a header "
                     "that names the key and the columns to change",
                     excerpt(best->first.text).text, schema_least_columns(source->schema));
}

static int map_delimited(struct loading *loading, struct file_table *table,
                         const struct heading *heading, struct error *error)
{
    const struct candidate *best = &heading->sniffed.best;
    const struct source *source = table->source;

    if (source->purpose == PURPOSE_UPDATE && !best->verdict.header &&
        !source->reading.pad_short_rows && best->rows > 0 && best->fitting == best->rows &&
        best->width < schema_least_columns(source->schema))
        return refuse_unnamed_update(source, best, error);

    int r = best->verdict.header ? map_by_name(loading, table, heading, error)
                                 : map_by_position(loading, table, error);

    if (r == 0 && source_may_doubt_key(table->source))
        loading->suggestion =
            sample_suggest_key(&best->sample, best->verdict.header, table->source->schema);
    return r;
}

/* The key comes first among the names, unless a setting says which column it is. */
static int bind_line_format(struct loading *loading, const struct line_format *format,
                            struct error *error)
{
    size_t first = loading->original->key_declared ? 0 : format->key;
    struct span names[LINE_MOST_CELLS];

    for (size_t i = 0; i < format->width; i++)
        names[i] = span_of(format->columns[(first + i) % format->width]);
    return loading_bind(loading, names, format->width, error);
}

static int map_line_format(struct loading *loading, const struct source *source,
                           struct error *error)
{
    const struct line_format *format = source->reading.line_format;
    int r = source_columns(source) ? 0 : bind_line_format(loading, format, error);
    const struct schema *schema = source->schema;
    const struct column *key = schema_column(schema, span_of(format->columns[format->key]));
    uint16_t sources[LIMIT_COLUMNS];

    if (r < 0)
        return r;
    if (!schema->key_declared && format->key > 0 && key && key != schema->parts[0])
        return error_set(error, -EBADMSG,
                         "`format %s` needs `key %s`, since `columns` puts another first",
                         format->name, key->name);
    for (size_t i = 0; i < schema->column_count; i++) {
        size_t cell = line_format_cell(format, schema, i);

        sources[i] = cell < format->width ? (uint16_t)cell : UNMAPPED;
        if (cell >= format->width && is_needed(source, &schema->columns[i]) &&
            schema->columns[i].role != ROLE_VALUE)
            return error_set(error, -EBADMSG, "`format %s` has no column for the key's %s",
                             format->name, excerpt(span_of(schema->columns[i].name)).text);
    }
    column_map_init(&loading->map, schema, &source->reading, loading->change, sources);
    return 0;
}

/* A map has a key and a value, and an array of keys has only the first. */
static int map_json(struct loading *loading, const struct file_table *table, struct error *error)
{
    const struct source *source = table->source;
    int r = source_columns(source) ? 0 : loading_bind(loading, NULL, table->width, error);
    const struct schema *schema = source->schema;
    uint16_t sources[LIMIT_COLUMNS];

    if (r < 0)
        return r;

    bool only_keys = true;

    for (size_t i = 0; i < schema->value_count; i++)
        only_keys &= !is_needed(source, schema->values[i]);
    if (table->width == 1 && (schema->part_count != 1 || !only_keys))
        return error_set(error, -EBADMSG,
                         "an array of keys makes a set, but the dictionary has other columns");
    if (table->width == 2 &&
        (schema->part_count != 1 || (schema->column_count != 2 &&
                                     schema_least_columns(schema) != 2 && !source_deletes(source))))
        return error_set(error, -EBADMSG,
                         "one JSON object maps keys to values, but the dictionary does not have "
                         "one column of each; if the object is a row, name the file .jsonl");
    for (size_t i = 0; i < schema->column_count; i++)
        sources[i] = &schema->columns[i] == schema->parts[0] ? 0
                     : table->width == 2 && i < 2            ? 1
                                                             : UNMAPPED;
    column_map_init(&loading->map, schema, &source->reading, loading->change, sources);
    return 0;
}

int load_cells_open(struct loading *loading, struct file_table *table,
                    const struct heading *heading, struct error *error)
{
    if (table->format == &format_json)
        return map_json(loading, table, error);
    if (table->format == &format_lines)
        return map_line_format(loading, table->source, error);
    return table->width > 0 ? map_delimited(loading, table, heading, error) : 0;
}
