/*
 * A write to keys/KEY or columns/A/KEY, or a removal: a load of one row, in the form that reading
 * it gives.
 */
#include "loader/load/loading.h"
#include "loader/text/delimited.h"

/* What is asked for. `value` is NULL for a removal, and `column` has NULL data for a whole row. */
struct row_request {
    const struct span *key;
    size_t key_count;
    struct span column;
    const struct span *value;
    bool only_adds;
};

struct single_row {
    struct loading loading;
    struct chunk chunk;
    struct span texts[LIMIT_COLUMNS + 1]; /* the key's parts, then the values as they are shown */
    uint16_t sources[LIMIT_COLUMNS];
    const struct column *only; /* the one column that is written, or NULL */
};

static size_t count_tabs(struct span text)
{
    size_t count = 0;

    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '\t';
    return count;
}

/* Places the values that a text gives, and returns how many. `ttl` may fill the last. */
static size_t place_values(struct single_row *row, struct span text)
{
    const struct schema *schema = row->loading.reader.source.schema;
    const struct column *last = NULL;
    size_t count = 0;

    for (size_t i = 0; i < schema->value_count; i++) {
        const struct column *column = schema->values[i];

        if (column->role == ROLE_COUNT)
            continue;
        row->sources[column - schema->columns] =
            row->only ? UNMAPPED : (uint16_t)(schema->part_count + count++);
        last = column;
    }
    if (row->only)
        return 1;
    if (last && schema_fills(schema, last) && (text.size == 0 || count_tabs(text) + 1 < count)) {
        row->sources[last - schema->columns] = UNMAPPED;
        count--;
    }
    return count;
}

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

    if (text.size > row->loading.reader.source.row_limit) {
        source_refuse_long_row(&row->loading.reader.source, text, &row->chunk.error);
        return -EBADMSG;
    }
    if (text.size == 0)
        text = SPAN("");
    else if (text.data[text.size - 1] == '\n')
        text.size--;
    return split_values(row, text, place_values(row, text), row->texts + schema->part_count);
}

static int put_row(struct single_row *row, const struct row_request *request)
{
    const struct span *key = request->key, *value = request->value;
    size_t key_count = request->key_count;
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
    row->only = request->column.data ? schema_column(schema, request->column) : NULL;
    if (request->column.data &&
        (!row->only || row->only->role == ROLE_IGNORED || column_is_part(row->only)))
        return error_set(error, -EBADMSG, "the dictionary has no value column %s",
                         excerpt(request->column).text);
    for (size_t part = 0; part < key_count; part++) {
        row->texts[part] = key[part].size ? key[part] : SPAN("");
        row->sources[schema->parts[part] - schema->columns] = (uint16_t)part;
    }
    r = value ? take_values(row, *value) : 0;
    if (r < 0)
        return r;
    column_map_init(map, schema, &loading->reader.source.reading, loading->change, row->sources);
    if (row->only)
        column_map_place(map, row->only, schema->part_count);
    map->with_lines = false;
    map->as_shown = true;
    r = column_map_put(map, row->texts, NULL, &row->chunk);
    return r < 0 ? r : loading_add(loading, buffer_span(&row->chunk.output), 1, error);
}

static int take_row(struct dictionary *dictionary, const struct row_request *request, bool commit,
                    struct error *error)
{
    enum change change = request->column.data ? CHANGE_UPDATE
                         : request->value     ? CHANGE_ADD
                                              : CHANGE_DELETE;
    const struct load_options options = {change, .file_name = "keys", .single_key = true};
    struct single_row row;
    int r = loading_open(&row.loading, dictionary, &options, NULL, error);

    row.loading.commit.only_adds = request->only_adds;
    row.chunk =
        (struct chunk){.output.grant = &row.loading.grant, .scratch.grant = &row.loading.grant};
    if (r == 0) {
        TURN(&row.loading.grant);

        r = put_row(&row, request);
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
    dictionary_counters(dictionary)->failed_loads += !request->only_adds || r != -EEXIST;
    return error_prefix(error, r,
                        "key %s: ", excerpt(request->key_count ? request->key[0] : SPAN("")).text);
}

int load_row(struct dictionary *dictionary, const struct span *key, size_t key_count,
             const struct span *value, struct error *error)
{
    return take_row(dictionary, &(struct row_request){key, key_count, .value = value}, true, error);
}

int load_row_check(struct dictionary *dictionary, const struct span *key, size_t key_count,
                   struct span value, struct error *error)
{
    return take_row(dictionary, &(struct row_request){key, key_count, .value = &value}, false,
                    error);
}

int load_cell(struct dictionary *dictionary, const struct span *key, size_t key_count,
              struct span column, struct span value, struct error *error)
{
    return take_row(dictionary, &(struct row_request){key, key_count, column, .value = &value},
                    true, error);
}

int load_cell_check(struct dictionary *dictionary, const struct span *key, size_t key_count,
                    struct span column, struct span value, struct error *error)
{
    return take_row(dictionary, &(struct row_request){key, key_count, column, .value = &value},
                    false, error);
}

int load_if_absent(struct dictionary *dictionary, const struct span *key, size_t key_count,
                   struct span column, struct span value, struct error *error)
{
    return take_row(dictionary, &(struct row_request){key, key_count, column, &value, true}, true,
                    error);
}
