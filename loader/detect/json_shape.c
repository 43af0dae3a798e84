/* Tells from its start how a JSON file holds its rows. */
#include "loader/detect/json_shape.h"

#include "loader/detect/key_name.h"
#include "loader/text/scan.h"

/* Past the first of these, a wrapping needs a name that shows it. Past the second, it is a map. */
#define PLAIN_ENVELOPE_MEMBERS 5
#define ENVELOPE_MEMBERS 32

/* How far to look for what follows an object that has one member. */
#define LOOK_AHEAD (256 * KIB)

static const struct json_shape lines = {"one object a line", .by_line = true};
static const struct json_shape sequence = {.description = "one object after another"};
static const struct json_shape array = {"an array of objects", .closer = ']'};
static const struct json_shape values = {"an array of keys", JSON_ROWS_VALUES, .closer = ']'};
static const struct json_shape wrapped = {"an array of objects within an object", .closer = ']',
                                          .depth = 1, .guessed = true};
static const struct json_shape map = {"one object that maps keys to values", JSON_ROWS_PAIRS,
                                      .closer = '}'};

struct search {
    const struct source *source;
    const struct preview *preview;
    struct arena arena;
    struct error *error;
    int failure; /* -ENOMEM, once a name could not be decoded */
};

/* The first members of an object, as far as the preview shows them. */
struct envelope {
    size_t members;
    size_t arrays;        /* of objects */
    struct span elements; /* of the first of those */
    bool has_key;         /* a member is named like the dictionary's key */
    bool has_id;          /* or like a row's */
    size_t columns;       /* how many are named like any of its columns */
    bool has_usual_name;  /* as an API's reply has, for its rows or for their count */
    bool nests_rows;      /* a member's member is an array of objects */
};

/* Takes a name and its colon, and leaves the text at the value. */
static bool take_name(struct search *search, struct span *text, struct span *name)
{
    int r = json_take_name(text, name, &search->arena, search->error);

    if (r == -ENOMEM)
        search->failure = r;
    *text = scan_past_space(*text);
    return r == 0;
}

/* Takes a value and the comma after it. False if none follows. */
static bool skip_member(struct span *text)
{
    *text = span_from(*text, json_extent(*text, false));
    return json_take_byte(text, ',');
}

/* Whether a field is the key's, or holds the key's. */
static bool names_key(const struct source *source, struct span name)
{
    const struct schema *schema = source->schema;
    const struct statement *key = schema->given[SETTING_KEY] ?: schema->given[SETTING_RANGE];

    if (schema->part_count == 0 && !key)
        return false;

    struct span path = schema->part_count ? span_of(key_name(source, 0)) : key->words[0].text;

    if (source_is_question(source) && schema->part_count && key_name_fit(source, 0, name))
        return true;
    return spelling_alike(name, path) || json_path_step(&path, name);
}

static bool is_one_of(struct span name, const char *const *words)
{
    while (*words && !spelling_alike(name, span_of(*words)))
        words++;
    return *words;
}

static bool is_name_of_rows(struct span name)
{
    return is_one_of(name, WORDS("data", "items", "records", "results", "rows", "value"));
}

static bool is_name_of_paging(struct span name)
{
    return is_one_of(name, WORDS("count", "total", "total_count", "totalCount", "totalResults",
                                 "page", "offset", "limit", "next", "has_more"));
}

/* An empty array is rows only where nothing else could be meant. */
static bool is_empty_rows(struct span name, struct span value, bool alone)
{
    return json_take_byte(&value, '[') && json_take_byte(&value, ']') &&
           (is_name_of_rows(name) || (alone && !json_take_byte(&value, ',')));
}

static bool holds_rows(struct search *search, struct span object)
{
    struct span name;

    for (bool more = json_take_byte(&object, '{'); more && take_name(search, &object, &name);
         more = skip_member(&object))
        if (json_starts_rows(object))
            return true;
    return false;
}

static struct envelope read_envelope(struct search *search, struct span text)
{
    const struct schema *schema = search->source->schema;
    struct envelope envelope = {0};
    struct span name;

    for (bool more = json_take_byte(&text, '{'); more && take_name(search, &text, &name);
         more = skip_member(&text)) {
        if ((json_starts_rows(text) || is_empty_rows(name, text, envelope.members == 0)) &&
            envelope.arrays++ == 0)
            envelope.elements = span_from(text, 1);
        envelope.nests_rows |= envelope.members++ < ENVELOPE_MEMBERS && holds_rows(search, text);
        envelope.has_usual_name |=
            json_starts_rows(text) ? is_name_of_rows(name) : is_name_of_paging(name);
        envelope.has_key |= names_key(search->source, name);
        envelope.has_id |= spelling_alike(name, SPAN("id"));
        for (size_t i = 0; envelope.members <= LIMIT_COLUMNS && i < schema->column_count; i++)
            envelope.columns += spelling_alike(name, span_of(schema->columns[i].name));
    }
    return envelope;
}

/* Whether an object is only the wrapping of an array, as in {"count": 2, "results": [...]}. */
static bool is_wrapping(const struct source *source, const struct envelope *envelope)
{
    bool by_line = source->name.extension == EXTENSION_JSON_LINES;

    if (envelope->arrays != 1 || envelope->has_key)
        return false;
    if (envelope->members == 1)
        return !(by_line && source_is_question(source));
    return !by_line && !envelope->has_id &&
           envelope->members <=
               (envelope->has_usual_name ? ENVELOPE_MEMBERS : PLAIN_ENVELOPE_MEMBERS) &&
           !(source_columns(source) && source->schema->naming == NAMING_STAND_IN);
}

/* A lone object is a row, not a map, if it has the field that is known to be the key. */
static int choose_row_or_map(struct search *search, const struct envelope *envelope,
                             struct span *text, struct json_shape *shape)
{
    const struct schema *schema = search->source->schema;

    if (!envelope->has_key || !search->preview->whole) {
        *shape = map;
        *text = span_from(*text, 1);
        if (envelope->members <= ENVELOPE_MEMBERS && (envelope->arrays || envelope->nests_rows))
            shape->warning = "the object's names were taken for keys. If the rows are in an array "
                             "within it, name that, as in `rows data.items`";
        return 0;
    }
    if (schema_least_columns(schema) != 2 || envelope->columns != 1 || envelope->members == 1)
        return 0;
    return error_set(search->error, -EBADMSG,
                     "the object could be one row, or a map in which %s is a key; name the file "
                     ".jsonl for a row, or write `rows .` for a map",
                     excerpt(span_of(schema->parts[0]->name)).text);
}

/* For a file that starts with an object. Leaves `text` at its first row. */
static int guess_object_shape(struct search *search, struct span *text, struct json_shape *shape)
{
    const struct source *source = search->source;
    const struct preview *preview = search->preview;
    struct span first = {text->data, json_extent(*text, true)};
    struct span after = scan_past_space(span_from(*text, first.size));
    struct envelope envelope = read_envelope(search, first);
    bool may_be_map = source->name.extension == EXTENSION_JSON && !source_is_question(source);
    bool may_be_wrapped = is_wrapping(source, &envelope);

    /* Only what follows the first object tells a row from a container, if that is within reach. */
    if (after.size == 0 && !preview->utmost &&
        (preview->text.size < LOOK_AHEAD || (may_be_wrapped && envelope.members > 1)) &&
        (may_be_map || may_be_wrapped || !is_line_end(text->data[text->size - 1]) ||
         first.size == text->size))
        return READ_AGAIN;

    /* A first line that is broken must not be taken for the start of an object of many lines. */
    struct span rest = *text, line = scan_line(&rest);
    bool one_line = first.size <= line.size
                        ? !memchr(line.data + first.size, '{', line.size - first.size)
                        : line.size > 1 && span_starts_with(rest, SPAN("{\"")) && !may_be_wrapped;

    *shape = one_line ? lines : sequence;
    if (after.size > 0 || (!may_be_wrapped && !may_be_map))
        return 0;
    if (!may_be_wrapped)
        return choose_row_or_map(search, &envelope, text, shape);
    *shape = wrapped;
    *text = envelope.elements;
    if (envelope.members > 1)
        shape->warning = "the object's one array of objects was taken for the rows, and its other "
                         "members were passed over; `rows .` takes its names for keys instead";
    return 0;
}

/* For an array or, as a map, an object. Leaves `text` at its first row. */
static int take_container(const struct preview *preview, struct span *text,
                          struct json_shape *shape)
{
    bool is_map = json_take_byte(text, '{');

    if (!is_map)
        json_take_byte(text, '[');
    if (text->size == 0 && !preview->utmost)
        return READ_AGAIN;
    *shape = is_map ? map : text->size == 0 || strchr("{[]", text->data[0]) ? array : values;
    return 0;
}

/* Follows `rows`. False if the preview does not have that path. */
static bool follow_path(struct search *search, struct span *text, unsigned *depth)
{
    struct span path = span_of(search->source->reading.rows_path), name;

    if (span_starts_with(path, SPAN(".")))
        path = span_from(path, 1);
    for (; path.size > 0; ++*depth) {
        bool more = json_take_byte(text, '{');

        while ((more = more && take_name(search, text, &name)) && !json_path_step(&path, name))
            more = skip_member(text);
        if (!more)
            return false;
    }
    return span_starts_with(*text, SPAN("[")) || span_starts_with(*text, SPAN("{"));
}

static int find_object_shape(struct search *search, struct span *text, struct json_shape *shape)
{
    const struct source *source = search->source;
    struct span rows = *text;
    unsigned depth = 0;

    if (!source->reading.rows_path || source->name.extension == EXTENSION_JSON_LINES)
        return guess_object_shape(search, text, shape);
    if (follow_path(search, &rows, &depth)) {
        int r = take_container(search->preview, &rows, shape);

        shape->depth = depth;
        *text = rows;
        return r;
    }

    /* Rows that stand alone, such as an export's, need no path. */
    if (read_envelope(search, *text).has_key || source_is_question(source))
        return guess_object_shape(search, text, shape);
    if (!search->preview->utmost)
        return READ_AGAIN;
    return error_set(search->error, -EBADMSG, "there is no array or object at `rows %s`%s",
                     source->reading.rows_path,
                     search->preview->whole ? "" : " within the limit of a row");
}

int json_shape_find(const struct source *source, struct preview *preview, struct json_shape *shape,
                    struct error *error)
{
    struct search search = {source, preview, {.grant = source->grant}, .error = error};
    struct span text = scan_past_space(preview->text);
    int r = 0;

    *shape = lines;
    if (text.size == 0 && (!preview->utmost || preview->paused))
        r = READ_AGAIN;
    else if (span_starts_with(text, SPAN("[")))
        r = take_container(preview, &text, shape);
    else if (span_starts_with(text, SPAN("{")))
        r = find_object_shape(&search, &text, shape);
    preview->used = (size_t)(text.data - preview->text.data);
    arena_free(&search.arena);
    return search.failure ? error_memory(error) : r;
}

/* ["a", "b"] is a file of keys, but several lines like it are cells of text. */
static bool is_one_array(const struct preview *preview, struct span text)
{
    struct span after = scan_past_space(span_from(text, json_extent(text, true)));
    bool closed = json_extent(text, true) < text.size;

    json_take_byte(&text, '[');
    return span_starts_with(text, SPAN("\"")) && after.size == 0 && (!closed || preview->whole) &&
           json_extent(text, false) < text.size &&
           !memchr(text.data, '\t', json_extent(text, false));
}

/* A key may itself be JSON, so a question is JSON only if its rows have the key's field. */
static bool asks_by_field(const struct source *source, const struct preview *preview,
                          struct span text)
{
    struct error unused;
    struct search search = {source, preview, {.grant = source->grant}, .error = &unused};
    struct envelope envelope = read_envelope(&search, text);

    if (!envelope.has_key && envelope.arrays > 0)
        envelope = read_envelope(&search, scan_past_space(envelope.elements));
    arena_free(&search.arena);
    return envelope.has_key || (source->on_count > 0 && !key_name_number(source, 0));
}

bool json_shape_is_likely(const struct source *source, const struct preview *preview)
{
    enum extension extension = source->name.extension;
    struct span text = scan_past_space(preview->text), object = text;

    if (extension == EXTENSION_JSON || extension == EXTENSION_JSON_LINES)
        return true;
    if (source->reading.delimiter_kind != DELIMITER_AUTO || source->reading.line_format)
        return false;
    if (json_take_byte(&object, '[') && source->purpose != PURPOSE_QUERY &&
        is_one_array(preview, text))
        return true;
    text = object;
    if (!json_take_byte(&text, '{') ||
        !(json_take_byte(&text, '"') ||
          (json_take_byte(&text, '}') && !json_take_byte(&text, '\t'))))
        return false;
    return !source_is_question(source) || asks_by_field(source, preview, object);
}
