/* A write to keys/KEY, or its removal: a load of one row, in the form that reading it gives. */
#include "loader/load/loading.h"
#include "loader/text/delimited.h"

struct single_row {
    struct loading loading;
    struct chunk chunk;
    struct span texts[LIMIT_COLUMNS + 1]; /* the key's parts, then the values as they are shown */
    uint16_t sources[LIMIT_COLUMNS];
};

static int split_values(struct single_row *row, struct span text, size_t count, struct span *values)
{
    const struct dialect dialect = {DELIMITER_BYTE, '\t',
                                    .escapes = row->loading.reader.source.reading.escapes};
    struct delimited_row cells = {.cells = values, .capacity = count};
    struct error *error = &row->chunk.error;
    struct span rest = text;

    if (count == 1) {
        values[0] = text;
        return 0;
    }
    if (count == 0 && text.size > 0)
        return error_set(error, -EBADMSG, "the dictionary has no value column to hold %s",
                         excerpt(text).text);

    int r = count ? delimited_split(&dialect, &rest, &cells, &row->chunk.scratch, error) : 0;

    if (r < 0 || (rest.size == 0 && delimited_fits(&cells, count)))
        return r;
    return error_set(error, -EBADMSG, "%s is not one line of %zu tab-separated values",
                     excerpt(text).text, count);
}

static int take_values(struct single_row *row, struct span text)
{
    const struct schema *schema = row->loading.reader.source.schema;
    size_t count = 0;

    if (text.size > row->loading.reader.source.row_limit) {
        source_refuse_long_row(&row->loading.reader.source, text, &row->chunk.error);
        return -EBADMSG;
    }
    for (size_t i = 0; i < schema->value_count; i++)
        if (schema->values[i]->role != ROLE_COUNT)
            row->sources[schema->values[i] - schema->columns] =
                (uint16_t)(schema->part_count + count++);
    if (text.size == 0)
        text = SPAN("");
    else if (text.data[text.size - 1] == '\n')
        text.size--;
    return split_values(row, text, count, row->texts + schema->part_count);
}

static int put_row(struct single_row *row, const struct span *key, size_t key_count,
                   const struct span *value)
{
    struct loading *loading = &row->loading;
    struct error *error = &row->chunk.error;
    struct column_map *map = &loading->map;

    /* A first key with nothing written to it starts a set. */
    int r = source_columns(&loading->reader.source)
                ? 0
                : loading_bind(loading, NULL, value && value->size ? 2 : 1, error);
    const struct schema *schema = loading->reader.source.schema;

    if (r < 0)
        return r;
    if (key_count != schema->part_count)
        return error_set(error, -EBADMSG, "a key of this dictionary has %zu parts, not %zu",
                         schema->part_count, key_count);
    for (size_t part = 0; part < key_count; part++) {
        row->texts[part] = key[part].size ? key[part] : SPAN("");
        row->sources[schema->parts[part] - schema->columns] = (uint16_t)part;
    }
    r = value ? take_values(row, *value) : 0;
    if (r < 0)
        return r;
    column_map_init(map, schema, &loading->reader.source.reading, loading->change, row->sources);
    map->with_lines = false;
    map->as_shown = true;
    r = column_map_put(map, row->texts, NULL, &row->chunk);
    return r < 0 ? r : loading_add(loading, buffer_span(&row->chunk.output), 1, error);
}

static int take_row(struct dictionary *dictionary, const struct span *key, size_t key_count,
                    const struct span *value, bool commit, struct error *error)
{
    const struct load_options options = {value ? CHANGE_ADD : CHANGE_DELETE, .file_name = "keys",
                                         .single_key = true};
    struct single_row row;
    int r = loading_open(&row.loading, dictionary, &options, NULL, error);

    row.chunk =
        (struct chunk){.output.grant = &row.loading.grant, .scratch.grant = &row.loading.grant};
    if (r == 0) {
        TURN(&row.loading.grant);

        r = put_row(&row, key, key_count, value);
        if (r < 0)
            *error = row.chunk.error;
    }
    buffer_free(&row.chunk.output);
    arena_free(&row.chunk.scratch);
    if (r == 0)
        r = (commit ? loading_commit : loading_try)(&row.loading, error);
    loading_close(&row.loading);
    if (r == 0)
        return 0;
    dictionary_counters(dictionary)->failed_loads++;
    return error_prefix(error, r, "key %s: ", excerpt(key_count ? key[0] : SPAN("")).text);
}

int load_row(struct dictionary *dictionary, const struct span *key, size_t key_count,
             const struct span *value, struct error *error)
{
    return take_row(dictionary, key, key_count, value, true, error);
}

int load_row_check(struct dictionary *dictionary, const struct span *key, size_t key_count,
                   struct span value, struct error *error)
{
    return take_row(dictionary, key, key_count, &value, false, error);
}
