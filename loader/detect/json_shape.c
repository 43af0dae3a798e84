#include "loader/detect/json_shape.h"

#include "loader/detect/header.h"

static const struct json_shape lines = {"one object a line", .by_line = true};
static const struct json_shape sequence = {.description = "one object after another"};
static const struct json_shape array = {"an array of objects", .closers = "]"};
static const struct json_shape wrapped = {"an array of objects within an object", .closers = "]}"};
static const struct json_shape map = {"one object that maps keys to values", .pairs = true,
                                      .closers = "}"};

/* Takes a byte, and the space after it, off a text that starts with it. */
static bool take(struct span *text, char byte)
{
    if (text->size == 0 || text->data[0] != byte)
        return false;
    *text = scan_past_space(span_from(*text, 1));
    return true;
}

bool json_shape_is_likely(struct span text)
{
    text = scan_past_space(text);
    take(&text, '[');
    return take(&text, '{') && (take(&text, '"') || (take(&text, '}') && !take(&text, '\t')));
}

/* Whether the text is those brackets and no more; or, unless `all`, the first few of them. */
static bool is_closing(struct span text, const char *closers, bool all)
{
    while (*closers && take(&text, *closers))
        closers++;
    return text.size == 0 && !(all && *closers);
}

/* If an object's only member, as far as the text shows, is an array of objects: its elements. */
static bool unwrap(struct span object, struct span *elements)
{
    take(&object, '{');
    if (!span_starts_with(object, SPAN("\"")))
        return false;
    object = scan_past_space(span_from(object, MIN(json_string_end(object, 0) + 1, object.size)));
    if (!take(&object, ':'))
        return false;

    struct span after = scan_past_space(span_from(object, json_extent(object, true)));

    *elements = object;
    return take(elements, '[') && is_closing(after, "}", false) &&
           (span_starts_with(*elements, SPAN("{")) || span_starts_with(*elements, SPAN("]")));
}

/* A lone object is a row, not a map, if it has the field that is known to be the key. */
static int is_lone_row(struct intake *intake, struct span text, struct error *error)
{
    CLEANUP(json_object_free) struct json_object object = json_object_init(&intake->grant);
    const struct schema *schema = intake->schema;
    int r = json_object_read(&object, &text, error);
    bool has_key = false;
    size_t known = 0;

    if (r < 0)
        return r == -ENOMEM ? r : false;
    for (size_t i = 0; i < object.count; i++) {
        struct span name = object.members[i].name;

        has_key |= intake_is_bound(intake) ? spelling_alike(name, span_of(schema->parts[0]->name))
                                           : schema->key_declared && schema_mentions(schema, name);
        for (size_t column = 0; column < schema->column_count; column++)
            known += spelling_alike(name, span_of(schema->columns[column].name));
    }
    if (has_key && schema->column_count == 2 && known == 1 && object.count > 1)
        return error_set(error, -EBADMSG,
                         "the object could be one row, or a map in which %s is a key; name the "
                         "file .jsonl for a row, or give the pairs as rows",
                         excerpt(span_of(schema->parts[0]->name)).text);
    return has_key;
}

/* For a file that starts with an object. Leaves `text` at its first row. */
static int find_object_shape(struct intake *intake, const struct preview *preview,
                             struct span *text, const struct json_shape **shape,
                             struct error *error)
{
    struct span first = {text->data, json_extent(*text, true)}, elements;
    struct span after = scan_past_space(span_from(*text, first.size));
    bool may_be_map = intake->name.extension == EXTENSION_JSON;
    bool may_be_wrapped = unwrap(*text, &elements);

    /* Only what follows the first object tells a row from a container, if that is within reach. */
    if (after.size == 0 && !preview->utmost && preview->text.size < 256 * KIB &&
        (may_be_map || may_be_wrapped || !is_line_end(text->data[text->size - 1]) ||
         first.size == text->size))
        return FORMAT_AGAIN;

    /* A first line that is broken must not be taken for the start of an object of many lines. */
    struct span rest = *text, line = scan_line(&rest);
    bool one_line = first.size <= line.size
                        ? !memchr(line.data + first.size, '{', line.size - first.size)
                        : line.size > 1 && span_starts_with(rest, SPAN("{\"")) && !may_be_wrapped;

    *shape = one_line ? &lines : &sequence;
    if (after.size > 0 || (!may_be_wrapped && !may_be_map))
        return 0;

    int r = preview->whole ? is_lone_row(intake, first, error) : false;

    if (r != 0)
        return MIN(r, 0);
    *shape = may_be_wrapped ? &wrapped : &map;
    *text = may_be_wrapped ? elements : span_from(*text, 1);
    return 0;
}

int json_shape_find(struct intake *intake, struct preview *preview, const struct json_shape **shape,
                    struct error *error)
{
    struct span text = scan_past_space(preview->text);
    int r = 0;

    *shape = &lines;
    if (text.size == 0 && !preview->utmost)
        return FORMAT_AGAIN;
    if (span_starts_with(text, SPAN("["))) {
        *shape = &array;
        text = span_from(text, 1);
    } else if (span_starts_with(text, SPAN("{"))) {
        r = find_object_shape(intake, preview, &text, shape, error);
    }
    preview->used = (size_t)(text.data - preview->text.data);
    return r;
}

size_t json_shape_cut(const struct json_shape *shape, struct span text)
{
    size_t whole = 0;

    if (shape->by_line)
        return scan_whole_lines(text);
    for (;;) {
        struct span rest = span_from(text, whole);
        size_t size = json_extent(rest, !shape->closers);

        if (size == rest.size)
            return whole;
        if (!shape->closers)
            whole += MAX(size, 1);
        else if (rest.data[size] == ',')
            whole += size + 1;
        else /* The closing brackets wait for the end of the file; anything else is refused now. */
            return is_closing(span_from(rest, size), shape->closers, false) ? whole : text.size;
    }
}

static int next_alone(const struct json_shape *shape, struct span *text, struct span *row)
{
    /* Objects cut out of an array often keep their commas. */
    while (take(text, ','))
        continue;
    if (text->size == 0)
        return 0;
    *row = *text;
    if (shape->by_line) {
        *row = scan_line(text);
    } else {
        row->size = MAX(json_extent(*text, true), 1);
        *text = span_from(*text, row->size);
    }
    return 1;
}

int json_shape_next(const struct json_shape *shape, struct span *text, bool last, bool *closed,
                    struct span *row, struct error *error)
{
    *row = *text = scan_past_space(*text);
    if (!shape->closers)
        return next_alone(shape, text, row);
    if (text->size == 0 && (!last || *closed))
        return 0;

    size_t size = json_extent(*text, false);
    struct span after = span_from(*text, size);

    if (after.size > 0 && after.data[0] == ',') {
        *text = span_from(after, 1);
    } else if (last && is_closing(after, shape->closers, true)) {
        *text = span_from(after, after.size);
        *closed = true;
    } else if (is_closing(after, shape->closers, false)) {
        return error_set(error, FORMAT_BROKEN,
                         "the JSON is cut off, or a bracket or quote never "
                         "closes, in %s",
                         excerpt(*text).text);
    } else if (after.data[0] == '{' || after.data[0] == '[') {
        return error_set(error, FORMAT_BROKEN, JSON_TOO_DEEP);
    } else {
        /* How much of what follows has arrived is chance, so the message shows what came before. */
        *row = after;
        return error_set(
            error, FORMAT_BROKEN, "the file began as %s, but does not end like one after %s",
            shape->description, excerpt(span_between(text->data, after.data + 1)).text);
    }
    row->size = size;
    return size > 0 || !*closed;
}
