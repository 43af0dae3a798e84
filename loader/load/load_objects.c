/*
 * From JSON objects to records. A first load takes its columns from the objects of the preview, and
 * adds one for each new field that it meets later. A chunk parsed out of its turn stops at such a
 * field, so the columns are numbered in file order whatever the threads do.
 */
#include <inttypes.h>

#include "loader/load/load_table.h"
#include "loader/text/json_pattern.h"

/* How far a first load looks for fields that its settings name. */
#define SEARCH_BYTES (1024 * KIB)

/* A file whose lines keep changing their pattern is not worth more tries in one chunk. */
#define MOST_PATTERNS 4

/* One thread's view of the columns, and the row that it is reading. */
struct fields {
    struct loading *loading;
    const struct schema *schema;
    struct column_map map;
    bool nested; /* some name has a dot, so it may be a path */
    size_t count;
    struct span names[LIMIT_COLUMNS];
    struct span texts[LIMIT_COLUMNS];
    bool bare[LIMIT_COLUMNS];
};

static bool is_path(struct span name)
{
    return memchr(name.data, '.', name.size);
}

static void fields_refresh(struct fields *fields)
{
    struct loading *loading = fields->loading;

    schema_unrefp(&fields->schema);
    fields->schema = loading_schema(loading);
    fields->count = loading->learning ? fields->schema->column_count
                                      : loading_columns(&loading->reader.source, fields->schema);
    fields->nested = false;
    for (size_t i = 0; i < fields->count; i++) {
        fields->names[i] = span_of(fields->schema->columns[i].name);
        fields->nested |= is_path(fields->names[i]);
    }
    column_map_init(&fields->map, fields->schema, &loading->reader.source.reading, loading->change,
                    NULL);
    if (fields->count > fields->schema->column_count)
        column_map_place(&fields->map, &fields->schema->columns[fields->count - 1],
                         fields->count - 1);
}

static void fields_init(struct fields *fields, struct loading *loading)
{
    fields->loading = loading;
    fields->schema = NULL;
    fields_refresh(fields);
}

static void fields_free(struct fields *fields)
{
    schema_unref(fields->schema);
}

/* span_equal without a call, for texts with slack after them. */
ALWAYS_INLINE bool is_same_name(struct span a, struct span b)
{
    if (a.size != b.size || a.size - 1 >= sizeof(uint64_t))
        return span_equal(a, b);
    return (load64(a.data) ^ load64(b.data)) << 8 * (sizeof(uint64_t) - a.size) == 0;
}

/* The column of an object's member at `index`, or fields->count. */
ALWAYS_INLINE size_t column_of(const struct fields *fields, const struct json_object *object,
                               size_t index)
{
    struct span name = object->members[index].name;

    /* Most objects have the same fields in the same order. */
    if (LIKELY(index < fields->count && is_same_name(fields->names[index], name)))
        return index;
    if (fields->loading->learning)
        return header_find_exactly(fields->names, fields->count, name);
    return header_find(fields->names, fields->count, name);
}

static int add_name(struct fields *fields, struct span name, struct arena *arena,
                    struct error *error)
{
    if (fields->count == LIMIT_COLUMNS)
        return error_set(error, READ_BROKEN, "the field %s is past the limit of %d columns",
                         excerpt(name).text, LIMIT_COLUMNS);
    name.data = arena_copy(arena, name);
    if (!name.data)
        return error_memory(error);
    fields->names[fields->count++] = name;
    return 0;
}

/* Adds an object's new fields to the names. They are copied to `arena`. */
static int learn_names(struct fields *fields, const struct json_object *object, struct arena *arena,
                       struct error *error)
{
    int r = 0;

    for (size_t i = 0; r == 0 && i < object->count; i++)
        if (column_of(fields, object, i) == fields->count)
            r = add_name(fields, object->members[i].name, arena, error);
    return r;
}

/* Adds the nested fields that an object has and a setting names. */
static int learn_paths(struct fields *fields, struct chunk *chunk, struct arena *arena)
{
    struct json_member found;
    struct span path;
    int r = 0;

    for (size_t i = 0; r >= 0 && (path = schema_mention(fields->schema, i)).data; i++) {
        if (!is_path(path) ||
            header_find_exactly(fields->names, fields->count, path) < fields->count)
            continue;
        r = json_find_nested(&chunk->object, path, &found, &chunk->scratch);
        if (r != 0)
            r = r < 0 ? error_memory(&chunk->error) : add_name(fields, path, arena, &chunk->error);
    }
    return r;
}

static int copy_to_sample(const struct fields *fields, const struct json_object *object,
                          struct sample *sample, struct arena *arena, struct error *error)
{
    struct span *cells = sample_row(sample, sample->rows++);

    for (size_t i = 0; i < object->count; i++) {
        struct span text = object->members[i].text;
        size_t column = column_of(fields, object, i);

        text.data = arena_copy(arena, text);
        if (!text.data)
            return error_memory(error);
        if (column < sample->width)
            cells[column] = text;
    }
    return 0;
}

/* Learns the names in the good objects of the preview, and takes the first few as a sample. */
static int learn_objects(struct fields *fields, const struct file_table *table,
                         const struct heading *heading, struct sample *sample, struct error *error)
{
    const struct preview *preview = heading->preview;
    struct grant *grant = table->source->grant;
    struct chunk chunk = {.scratch.grant = grant, .object.list.grant = grant};
    struct json_cursor cursor = {span_from(preview->text, preview->used), preview->whole,
                                 .scratch = &chunk.scratch};
    struct span row;
    int r = 0;

    while (r == 0 && json_shape_next(&table->shape, &cursor, &row, &chunk.error) > 0) {
        arena_clear(&chunk.scratch);
        r = json_take_object(&row, &chunk.object, &chunk.scratch, &chunk.error);
        if (r == -EBADMSG) {
            r = 0;
            continue;
        }
        if (r == 0)
            r = learn_names(fields, &chunk.object, heading->arena, &chunk.error);
        if (r == 0)
            r = learn_paths(fields, &chunk, heading->arena);
        if (r == 0 && !sample->width)
            r = sample_init(sample, SAMPLE_ROWS, fields->count, heading->arena, &chunk.error);
        if (r == 0 && sample->rows < SAMPLE_ROWS)
            r = copy_to_sample(fields, &chunk.object, sample, heading->arena, &chunk.error);
    }
    *error = chunk.error;
    arena_free(&chunk.scratch);
    json_object_free(&chunk.object);
    return r;
}

static int bind_fields(struct loading *loading, const struct file_table *table,
                       const struct heading *heading, struct error *error)
{
    CLEANUP(fields_free) struct fields fields;
    struct sample sample = {0};
    bool may_wait = !heading->preview->utmost && heading->preview->text.size < SEARCH_BYTES;

    fields_init(&fields, loading);
    loading->learning = true;

    int r = learn_objects(&fields, table, heading, &sample, error);

    if (r == 0 && may_wait && sample.rows < SAMPLE_ROWS)
        r = READ_AGAIN;
    if (r == 0 && fields.count > 0)
        r = loading_bind(loading, fields.names, fields.count, error);
    if (r == 0 && source_may_doubt_key(table->source))
        loading->suggestion = sample_suggest_key(&sample, 0, table->source->schema);
    loading->learning = r == 0;
    return r == -EBADMSG && may_wait ? READ_AGAIN : r;
}

int load_objects_open(struct loading *loading, const struct file_table *table,
                      const struct heading *heading, struct error *error)
{
    loading->seen = (struct fields_seen){0};
    return source_columns(table->source) ? 0 : bind_fields(loading, table, heading, error);
}

/* Whether a field holds nested ones that are columns. */
static bool holds_columns(const struct fields *fields, struct span name)
{
    for (size_t i = 0; fields->nested && i < fields->count; i++)
        if (json_path_step(&(struct span){fields->names[i].data, fields->names[i].size}, name))
            return true;
    return false;
}

/* Deals with a field that has no column. Only in the chunk's turn can there be anything to do. */
static int meet_field(struct fields *fields, struct span name, struct chunk *chunk, bool *all_known)
{
    struct loading *loading = fields->loading;
    struct fields_seen *seen = &loading->seen;

    if (!loading->learning && holds_columns(fields, name))
        return 0;
    *all_known = loading->learning;
    if (!loading->learning && seen->told_of_unknown)
        return 0;
    if (!chunk->in_turn)
        return READ_AGAIN;
    if (!loading->learning) {
        seen->unknown = excerpt(name);
        seen->told_of_unknown = true;
        source_warn(&loading->reader.source,
                    "line %" PRIu64 ": ignored the field %s, like any other that the dictionary "
                    "has no column for",
                    chunk_line(chunk, chunk->place), seen->unknown.text);
        return 0;
    }

    int r = learn_names(fields, &chunk->object, &chunk->scratch, &chunk->error);

    if (r == 0)
        r = loading_bind(loading, fields->names, fields->count, &chunk->error);
    fields_refresh(fields);
    return r;
}

/* Only the first of many threads that see a thing writes to memory that they share. */
ALWAYS_INLINE void see(atomic_bool *seen)
{
    if (UNLIKELY(!atomic_load_explicit(seen, memory_order_relaxed)))
        *seen = true;
}

ALWAYS_INLINE bool is_set(const struct fields *fields, size_t column)
{
    return fields->texts[column].data || fields->bare[column];
}

ALWAYS_INLINE void set_field(struct fields *fields, size_t column, const struct json_member *member)
{
    fields->texts[column] = member->text;
    fields->bare[column] = member->bare;
    see(&fields->loading->seen.columns[column]);
}

static int set_nested_fields(struct fields *fields, struct chunk *chunk)
{
    for (size_t i = 0; i < fields->count; i++) {
        struct json_member found;
        int r = is_set(fields, i) || !is_path(fields->names[i])
                    ? 0
                    : json_find_nested(&chunk->object, fields->names[i], &found, &chunk->scratch);

        if (r < 0)
            return error_memory(&chunk->error);
        if (r > 0)
            set_field(fields, i, &found);
    }
    return 0;
}

static int set_any_fields(struct fields *fields, struct chunk *chunk)
{
    const struct json_object *object = &chunk->object;
    uint16_t columns[LIMIT_COLUMNS];
    bool all_known = true;

    for (size_t i = 0; i < object->count; i++) {
        size_t column = column_of(fields, object, i);
        int r = column < fields->count
                    ? 0
                    : meet_field(fields, object->members[i].name, chunk, &all_known);

        if (r != 0)
            return r;

        /* A field that has only now been learned got the first new column. */
        columns[i] = (uint16_t)column;
    }
    if (fields->count == 0)
        return error_set(&chunk->error, -EBADMSG, "an empty object has no key");
    memset(fields->texts, 0, fields->count * sizeof(fields->texts[0]));
    memset(fields->bare, 0, fields->count);
    for (size_t i = 0; i < object->count; i++) {
        if (columns[i] < fields->count && is_set(fields, columns[i]))
            return error_set(&chunk->error, -EBADMSG, "an object has the field %s twice",
                             excerpt(object->members[i].name).text);
        if (columns[i] < fields->count)
            set_field(fields, columns[i], &object->members[i]);
    }
    if (all_known)
        see(&fields->loading->seen.row_all_known);
    return fields->nested ? set_nested_fields(fields, chunk) : 0;
}

/* The usual object has just the columns, in their order. */
ALWAYS_INLINE bool set_usual_fields(struct fields *fields, const struct json_object *object)
{
    if (object->count != fields->count || object->count == 0)
        return false;
    for (size_t i = 0; i < object->count; i++)
        if (!is_same_name(fields->names[i], object->members[i].name))
            return false;
    for (size_t i = 0; i < object->count; i++)
        set_field(fields, i, &object->members[i]);
    see(&fields->loading->seen.row_all_known);
    return true;
}

/* The size of the line ends after a row that has just been taken, or 0 if anything else follows. */
static size_t ending_of(const struct chunk *chunk, struct span row)
{
    struct span ending = span_between(row.data + row.size, chunk->rest.data);

    for (size_t i = 0; i < ending.size; i++)
        if (!is_line_end(ending.data[i]))
            return 0;
    return ending.size;
}

/* Takes the next rows for as long as they have the pattern. */
static int parse_alike(struct fields *fields, const struct json_pattern *pattern, size_t ending,
                       size_t row_limit, struct chunk *chunk)
{
    const char *end = chunk->rest.data + chunk->rest.size;
    int r = 0;

    while (r == 0 && !chunk_is_full(chunk)) {
        const char *start = chunk->rest.data;
        const char *next =
            json_pattern_take(pattern, start, end, fields->texts, fields->bare, &chunk->scratch);

        if (!next || (size_t)(next - start) > row_limit)
            break;
        chunk->rest = span_between(next, end);
        chunk_took_rows(chunk, start);
        chunk->filled.size -= ending;
        r = column_map_put(&fields->map, fields->texts, fields->bare, chunk);
    }
    return r;
}

int load_objects_parse(struct loading *loading, const struct file_table *table, struct chunk *chunk)
{
    CLEANUP(fields_free) struct fields fields;
    struct json_pattern pattern;
    size_t patterns = 0;

    fields_init(&fields, loading);
    while (!chunk_is_full(chunk)) {
        struct span before = chunk->rest;
        struct row row;
        int r = table->format->take(table, chunk, &row);

        if (r <= 0)
            return r;
        see(&loading->seen.row);

        bool usual = set_usual_fields(&fields, row.object);

        r = usual ? 0 : set_any_fields(&fields, chunk);
        if (r == READ_AGAIN) {
            chunk->rest = before;
            chunk->closed = false;
        }
        if (r != 0 || (r = column_map_put(&fields.map, fields.texts, fields.bare, chunk)) < 0)
            return r;

        size_t ending = usual && table->shape.by_line ? ending_of(chunk, row.text) : 0;

        if (ending == 0 || patterns++ >= MOST_PATTERNS)
            continue;
        json_pattern_learn(&pattern, span_between(row.text.data, chunk->rest.data),
                           &chunk->scratch);
        if (pattern.count > 0 &&
            (r = parse_alike(&fields, &pattern, ending, table->source->row_limit, chunk)) < 0)
            return r;
    }
    return READ_AGAIN;
}

/* A field that no row has is null in all of them, which a misspelt name must not bring about. */
int load_objects_end(struct loading *loading, struct error *error)
{
    const struct source *source = &loading->reader.source;
    const struct fields_seen *seen = &loading->seen;

    for (size_t i = 0; seen->row && !loading->learning && i < source->schema->column_count; i++) {
        const struct column *column = &source->schema->columns[i];

        if (seen->columns[i] || column->role != ROLE_VALUE || source->purpose != PURPOSE_LOAD ||
            schema_fills(source->schema, column))
            continue;

        struct excerpt name = excerpt(span_of(column->name));

        if (loading->change == CHANGE_REPLACE && !seen->row_all_known)
            return error_set(error, -EBADMSG,
                             "no row has the column %s, and each has an unknown field such as %s. "
                             "If the column is to be emptied, give it as null",
                             name.text, seen->unknown.text);
        source_warn(source,
                    "no row has the column %s, so it is null in all of them; update/ "
                    "changes only the columns that a file has",
                    name.text);
        break;
    }
    return 0;
}
