/*
 * JSON rows. A first load takes its columns from the objects of the preview, and adds one for each
 * new field that it meets later. A chunk parsed out of its turn stops at such a field, so the
 * columns are numbered in file order whatever the threads do.
 */
#include <inttypes.h>

#include "loader/detect/header.h"
#include "loader/detect/json_shape.h"
#include "loader/load/column_map.h"

/* How far a first load looks for fields that its settings name. */
#define SEARCH_BYTES (1024 * KIB)

struct json {
    const struct json_shape *shape;
    atomic_bool told_of_unknown;
};

/* One thread's view of the columns, and the row that it is reading. */
struct fields {
    struct intake *intake;
    const struct schema *schema;
    struct column_map map;
    struct json_object object;
    size_t count;
    struct span names[LIMIT_COLUMNS];
    struct span texts[LIMIT_COLUMNS];
    bool bare[LIMIT_COLUMNS];
};

static void fields_refresh(struct fields *fields)
{
    schema_unrefp(&fields->schema);
    fields->schema = intake_schema(fields->intake);
    fields->count = fields->schema->column_count;
    for (size_t i = 0; i < fields->count; i++)
        fields->names[i] = span_of(fields->schema->columns[i].name);
    column_map_init(&fields->map, fields->schema, fields->intake->options.change, NULL);
}

static void fields_init(struct fields *fields, struct intake *intake)
{
    fields->intake = intake;
    fields->schema = NULL;
    fields->object = json_object_init(&intake->grant);
    fields_refresh(fields);
}

static void fields_free(struct fields *fields)
{
    schema_unref(fields->schema);
    json_object_free(&fields->object);
}

/* The column of the object's member at `index`, or fields->count. */
static size_t column_of(const struct fields *fields, size_t index)
{
    struct span name = fields->object.members[index].name;

    /* Most objects have the same fields in the same order. */
    if (index < fields->count && span_equal(fields->names[index], name))
        return index;
    if (fields->intake->learning)
        return header_find_exactly(fields->names, fields->count, name);
    return header_find(fields->names, fields->count, name);
}

/* Adds the object's new fields to the names. They are copied to `arena`. */
static int learn_names(struct fields *fields, struct arena *arena, struct error *error)
{
    for (size_t i = 0; i < fields->object.count; i++) {
        struct span name = fields->object.members[i].name;

        if (column_of(fields, i) < fields->count)
            continue;
        if (fields->count == LIMIT_COLUMNS)
            return error_set(error, FORMAT_BROKEN, "the field %s is past the limit of %d columns",
                             excerpt(name).text, LIMIT_COLUMNS);
        name.data = arena_copy(arena, name);
        if (!name.data)
            return error_memory(error);
        fields->names[fields->count++] = name;
    }
    return 0;
}

static int copy_to_sample(struct fields *fields, struct sample *sample, struct arena *arena,
                          struct error *error)
{
    struct span *cells = sample_row(sample, sample->rows++);

    for (size_t i = 0; i < fields->object.count; i++) {
        struct span text = fields->object.members[i].text;
        size_t column = column_of(fields, i);

        text.data = arena_copy(arena, text);
        if (!text.data)
            return error_memory(error);
        if (column < sample->width)
            cells[column] = text;
    }
    return 0;
}

/* Learns the names in the good objects of the text, and takes the first few as a sample. */
static int learn_objects(struct fields *fields, const struct json_shape *shape, struct span text,
                         bool last, struct sample *sample, struct arena *arena, struct error *error)
{
    struct span row;
    bool closed = false;
    int r = 0;

    while (r == 0 && json_shape_next(shape, &text, last, &closed, &row, error) > 0) {
        r = json_object_read(&fields->object, &row, error);
        if (r == -EBADMSG) {
            r = 0;
            continue;
        }
        if (r == 0)
            r = learn_names(fields, arena, error);
        if (r == 0 && !sample->width)
            r = sample_init(sample, SAMPLE_ROWS, fields->count, arena, error);
        if (r == 0 && sample->rows < SAMPLE_ROWS)
            r = copy_to_sample(fields, sample, arena, error);
    }
    return r;
}

static int bind_fields(const struct json *json, struct intake *intake,
                       const struct preview *preview, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {.grant = &intake->grant};
    CLEANUP(fields_free) struct fields fields;
    struct sample sample = {0};
    bool may_wait = !preview->utmost && preview->text.size < SEARCH_BYTES;

    fields_init(&fields, intake);
    intake->learning = true;

    int r = learn_objects(&fields, json->shape, span_from(preview->text, preview->used),
                          preview->whole, &sample, &arena, error);

    if (r == 0 && may_wait && sample.rows < SAMPLE_ROWS)
        r = FORMAT_AGAIN;
    if (r == 0 && fields.count > 0)
        r = intake_bind(intake, fields.names, fields.count, error);
    if (r == 0 && intake_may_doubt_key(intake))
        sample_suggest_key(&sample, 0, intake);
    intake->learning = r == 0;
    return r == -EBADMSG && may_wait ? FORMAT_AGAIN : r;
}

static int bind_pairs(struct intake *intake, struct error *error)
{
    int r = intake_is_bound(intake) ? 0 : intake_bind(intake, NULL, 2, error);
    const struct schema *schema = intake->schema;

    if (r < 0 || (schema->part_count == 1 && (schema->column_count == 2 || intake_deletes(intake))))
        return r;
    return error_set(error, -EBADMSG,
                     "one JSON object maps keys to values, but the dictionary does not have one "
                     "column of each; if the object is a row, name the file .jsonl");
}

static bool json_claims(const struct intake *intake, struct span preview)
{
    enum extension extension = intake->name.extension;

    return extension == EXTENSION_JSON || extension == EXTENSION_JSON_LINES ||
           (intake->reading.delimiter_kind == DELIMITER_AUTO && json_shape_is_likely(preview));
}

static int json_open(void *state, struct intake *intake, struct preview *preview,
                     struct error *error)
{
    struct json *json = state;
    int r = json_shape_find(intake, preview, &json->shape, error);

    if (r == 0 && json->shape->pairs)
        r = bind_pairs(intake, error);
    else if (r == 0 && !intake_is_bound(intake))
        r = bind_fields(json, intake, preview, error);
    if (r == 0)
        intake_note(intake, "read as JSON: %s", json->shape->description);
    return r;
}

static size_t json_cut(const void *state, struct span text)
{
    const struct json *json = state;

    return json_shape_cut(json->shape, text);
}

/* Deals with a field that has no column. Only in the chunk's turn can there be anything to do. */
static int meet_field(struct json *json, struct fields *fields, struct span name,
                      struct chunk *chunk)
{
    struct intake *intake = fields->intake;

    if (!intake->learning && json->told_of_unknown)
        return 0;
    if (!chunk->in_turn)
        return FORMAT_AGAIN;
    if (!intake->learning) {
        json->told_of_unknown = true;
        intake_note(intake,
                    "line %" PRIu64 ": ignored the field %s, like any other that the dictionary "
                    "has no column for",
                    chunk_line(chunk, chunk->place), excerpt(name).text);
        return 0;
    }

    int r = learn_names(fields, &chunk->scratch, &chunk->error);

    if (r == 0)
        r = intake_bind(intake, fields->names, fields->count, &chunk->error);
    fields_refresh(fields);
    return r;
}

static int put_object(struct json *json, struct fields *fields, struct chunk *chunk)
{
    const struct json_object *object = &fields->object;
    uint16_t columns[LIMIT_COLUMNS];

    for (size_t i = 0; i < object->count; i++) {
        size_t column = column_of(fields, i);
        int r =
            column < fields->count ? 0 : meet_field(json, fields, object->members[i].name, chunk);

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
        const struct json_member *member = &object->members[i];

        if (columns[i] == fields->count)
            continue;
        if (fields->texts[columns[i]].data || fields->bare[columns[i]])
            return error_set(&chunk->error, -EBADMSG, "an object has the field %s twice",
                             excerpt(member->name).text);
        fields->texts[columns[i]] = member->text;
        fields->bare[columns[i]] = member->bare;
    }
    return column_map_put(&fields->map, fields->texts, fields->bare, chunk);
}

static int parse_object(struct json *json, struct fields *fields, struct span row,
                        struct chunk *chunk)
{
    int r = json_object_read(&fields->object, &row, &chunk->error);
    struct span after = scan_trim(row);

    if (r < 0) {
        chunk->place = row.data;
        return r;
    }
    if (after.size > 0 && !span_equal(after, SPAN(",")))
        return error_set(&chunk->error, -EBADMSG,
                         "%s follows an object; a comma or a line break may be missing",
                         excerpt(after).text);
    return put_object(json, fields, chunk);
}

/* A name and its value are read as an object of one member. */
static int parse_pair(struct fields *fields, struct span row, struct chunk *chunk)
{
    char *braced = arena_alloc(&chunk->scratch, row.size + 2);
    size_t key = fields->map.parts[0], value = key == 0;
    struct span text = {braced, row.size + 2};

    if (!braced)
        return error_memory(&chunk->error);
    braced[0] = '{';
    *(char *)mempcpy(braced + 1, row.data, row.size) = '}';

    int r = json_object_read(&fields->object, &text, &chunk->error);

    if (r < 0)
        return r;
    if (fields->object.count != 1)
        return error_set(&chunk->error, -EBADMSG, "a comma has no key and value before it");
    fields->texts[key] = fields->object.members->name;
    fields->bare[key] = false;
    fields->texts[value] = fields->object.members->text;
    fields->bare[value] = fields->object.members->bare;
    return column_map_put(&fields->map, fields->texts, fields->bare, chunk);
}

static int json_parse(void *state, struct intake *intake, struct chunk *chunk)
{
    CLEANUP(fields_free) struct fields fields;
    struct json *json = state;

    fields_init(&fields, intake);
    while (!chunk_is_full(chunk)) {
        struct span before = chunk->rest, row;
        int r = json_shape_next(json->shape, &chunk->rest, chunk->last, &chunk->closed, &row,
                                &chunk->error);

        chunk->place = row.data;
        if (r <= 0)
            return r;
        chunk_took_rows(chunk, row.data);
        if (row.size > intake->row_limit)
            return format_refuse_long_row(intake, row, &chunk->error);
        r = json->shape->pairs ? parse_pair(&fields, row, chunk)
                               : parse_object(json, &fields, row, chunk);
        if (r == FORMAT_AGAIN)
            chunk->rest = before;
        if (r != 0)
            return r;
    }
    return FORMAT_AGAIN;
}

const struct format format_json = {
    .size = sizeof(struct json),
    .claims = json_claims,
    .open = json_open,
    .cut = json_cut,
    .parse = json_parse,
};
