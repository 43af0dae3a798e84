/*
 * Recursive descent, no deeper than LIMIT_JSON_DEPTH. Each step returns false at the first fault.
 */
#include "loader/text/json.h"

#include "dict/base/limit.h"
#include "loader/text/json_scan.h"

struct parser {
    const char *at, *end;
    struct arena *scratch;
    bool one_line; /* a line break is a fault */
    bool broken;   /* a line break has been passed */
    const char *fault;
};

static const char out_of_memory[] = "out of memory";

static bool fail(struct parser *parser, const char *fault)
{
    parser->fault = fault;
    return false;
}

/* The next byte that is not space, or 0 at the end. */
ALWAYS_INLINE char peek(struct parser *parser)
{
    for (; LIKELY(parser->at < parser->end); parser->at++) {
        char byte = *parser->at;

        if (LIKELY((uint8_t)byte > ' ') || !is_space(byte) ||
            (is_line_end(byte) && parser->one_line))
            return byte;
        parser->broken |= is_line_end(byte);
    }
    return 0;
}

/* Steps over the next token if it is this byte. */
ALWAYS_INLINE bool accept(struct parser *parser, char byte)
{
    bool found = peek(parser) == byte;

    parser->at += found;
    return found;
}

static bool take_utf16(struct span *text, uint32_t *unit)
{
    const size_t size = strlen("u0000");
    unsigned seen = 0;

    if (text->size < size || text->data[0] != 'u')
        return false;
    *unit = 0;
    for (size_t i = 1; i < size; i++) {
        seen |= spelling_hex_digit(text->data[i]);
        *unit = *unit << 4 | spelling_hex_digit(text->data[i]);
    }
    *text = span_from(*text, size);
    return seen <= 0xf;
}

bool json_take_unicode(struct span *text, uint32_t *code)
{
    const uint32_t high = 0xd800, low = 0xdc00, half = 0x400;
    uint32_t second;

    if (!take_utf16(text, code))
        return false;
    if (*code - high >= 2 * half)
        return true;
    if (*code >= low || !span_starts_with(*text, SPAN("\\")))
        return false;
    *text = span_from(*text, 1);
    if (!take_utf16(text, &second) || second - low >= half)
        return false;
    *code = 0x10000 + (*code - high) * half + (second - low);
    return true;
}

/* Takes what follows a backslash. */
static bool take_escape(struct span *text, uint32_t *code)
{
    static const char letters[] = "\"\\/bfnrt", bytes[] = "\"\\/\b\f\n\r\t";
    const char *letter = text->size > 0 && *text->data ? strchr(letters, *text->data) : NULL;

    if (!letter)
        return json_take_unicode(text, code);
    *code = (uint8_t)bytes[letter - letters];
    *text = span_from(*text, 1);
    return true;
}

/* The rest of a string, from its first special byte to its closing quote. */
static bool check_escapes(struct parser *parser)
{
    while (parser->at < parser->end && *parser->at == '\\') {
        struct span rest = span_between(parser->at + 1, parser->end);
        uint32_t code;

        if (!take_escape(&rest, &code))
            return fail(parser,
                        "an escape is unknown, or half of a surrogate pair and so no character");
        parser->at = json_find_special(rest.data, parser->end);
    }
    return (parser->at < parser->end && *parser->at == '"') ||
           fail(parser, "a control character in a string must be escaped");
}

static bool decode(struct parser *parser, struct span *string)
{
    struct span rest = *string;
    char *start = arena_alloc(parser->scratch, rest.size), *out = start;

    if (!start)
        return fail(parser, out_of_memory);
    for (const char *escape; (escape = memchr(rest.data, '\\', rest.size));) {
        uint32_t code = 0;

        out = mempcpy(out, rest.data, (size_t)(escape - rest.data));
        rest = span_between(escape + 1, rest.data + rest.size);
        take_escape(&rest, &code);
        out = utf8_encode(code, out);
    }
    *string = span_between(start, mempcpy(out, rest.data, rest.size));
    return true;
}

/* Starts after the opening quote. With a NULL `string` it is only checked. */
ALWAYS_INLINE bool parse_string(struct parser *parser, struct span *string)
{
    const char *start = parser->at;

    parser->at = json_find_special(start, parser->end);

    bool plain = LIKELY(parser->at < parser->end && *parser->at == '"');

    if (!plain && !check_escapes(parser))
        return false;
    if (string)
        *string = span_between(start, parser->at);
    parser->at++;
    return plain || !string || decode(parser, string);
}

/* Steps over one digit or more. */
ALWAYS_INLINE bool parse_digits(struct parser *parser)
{
    const char *start = parser->at;

    parser->at = json_past_digits(start, parser->end);
    return LIKELY(parser->at > start) || fail(parser, "a digit is missing from a number");
}

/* Steps over the very next byte if it is `a` or `b`. */
ALWAYS_INLINE bool accept_either(struct parser *parser, char a, char b)
{
    bool found = parser->at < parser->end && (*parser->at == a || *parser->at == b);

    parser->at += found;
    return found;
}

ALWAYS_INLINE bool parse_number(struct parser *parser)
{
    accept_either(parser, '-', '-');

    const char *first = parser->at;

    if (!parse_digits(parser))
        return false;
    if (UNLIKELY(*first == '0' && parser->at - first > 1))
        return fail(parser, "a number has a leading zero");
    if (accept_either(parser, '.', '.') && !parse_digits(parser))
        return false;
    if (!accept_either(parser, 'e', 'E'))
        return true;
    accept_either(parser, '+', '-');
    return parse_digits(parser);
}

static bool parse_literal(struct parser *parser)
{
    const struct span literals[] = {SPAN("null"), SPAN("true"), SPAN("false")};

    for (size_t i = 0; i < ARRAY_SIZE(literals); i++) {
        if (span_starts_with(span_between(parser->at, parser->end), literals[i])) {
            parser->at += literals[i].size;
            return true;
        }
    }
    return fail(parser, "a value was expected");
}

ALWAYS_INLINE bool parse_name(struct parser *parser, struct span *name)
{
    if (UNLIKELY(!accept(parser, '"')))
        return fail(parser, "a name in double quotes was expected");
    return parse_string(parser, name) &&
           (accept(parser, ':') || fail(parser, "a colon is missing"));
}

ALWAYS_INLINE bool parse_closing_bracket(struct parser *parser, char closing_bracket)
{
    return accept(parser, closing_bracket) ||
           fail(parser, "a comma or a closing bracket is missing");
}

/* Checks any value that lies within `depth` brackets. */
static bool skip_value(struct parser *parser, unsigned depth) // NOLINT(misc-no-recursion)
{
    char first = peek(parser), closing_bracket = first == '{' ? '}' : ']';

    if (accept(parser, '"'))
        return parse_string(parser, NULL);
    if (first != '{' && first != '[')
        return is_digit(first) || first == '-' ? parse_number(parser) : parse_literal(parser);
    if (depth == LIMIT_JSON_DEPTH)
        return fail(parser, JSON_TOO_DEEP);
    parser->at++;
    if (accept(parser, closing_bracket))
        return true;
    do {
        if ((first == '{' && !parse_name(parser, NULL)) || !skip_value(parser, depth + 1))
            return false;
    } while (accept(parser, ','));
    return parse_closing_bracket(parser, closing_bracket);
}

ALWAYS_INLINE bool parse_value(struct parser *parser, struct json_member *value)
{
    value->bare = !accept(parser, '"');
    if (!value->bare)
        return parse_string(parser, &value->text);

    const char *start = parser->at;

    parser->broken = false;
    if (!(start < parser->end && is_digit(*start) ? parse_number(parser) : skip_value(parser, 1)))
        return false;
    value->text = *start == 'n' ? (struct span){NULL, 0} : span_between(start, parser->at);
    if (UNLIKELY(parser->broken))
        value->text = json_on_one_line(value->text, parser->scratch);
    return !parser->broken || value->text.data || fail(parser, out_of_memory);
}

/* Starts after the opening brace. */
ALWAYS_INLINE bool parse_object(struct parser *parser, struct json_object *object)
{
    struct json_member *members = (struct json_member *)object->list.data;
    size_t count = 0, room = object->list.size / sizeof(*members);

    object->count = 0;
    if (accept(parser, '}'))
        return true;
    do {
        if (UNLIKELY(count == room)) {
            if (count == LIMIT_COLUMNS)
                return fail(parser, "an object has more fields than the limit of 1024 columns");
            if (!buffer_extend(&object->list, sizeof(*members)))
                return fail(parser, out_of_memory);
            members = (struct json_member *)object->list.data;
            room++;
        }
        if (!parse_name(parser, &members[count].name) || !parse_value(parser, &members[count]))
            return false;
        count++;
    } while (accept(parser, ','));
    object->members = members;
    object->count = count;
    return parse_closing_bracket(parser, '}');
}

static struct parser parser_of(struct span text, struct arena *scratch)
{
    return (struct parser){text.data, text.data + text.size, .scratch = scratch};
}

/* Takes what was read off the text, and explains any fault. */
static int conclude(const struct parser *parser, struct span *text, struct error *error)
{
    struct span whole = scan_past_space(*text), read = span_between(text->data, parser->at);
    struct span near = span_from(*text, read.size - MIN(read.size, 20));

    *text = span_from(*text, read.size);
    if (!parser->fault)
        return 0;
    if (parser->fault == out_of_memory)
        return error_memory(error);
    if (text->size > 0)
        return error_set(error, -EBADMSG, "bad JSON near %s: %s", excerpt(near).text,
                         parser->fault);
    *text = whole;
    return error_set(error, -EBADMSG, "a JSON %s is cut off: %s",
                     span_starts_with(whole, SPAN("{")) ? "object" : "value", excerpt(whole).text);
}

int json_take_object(struct span *text, struct json_object *object, struct arena *scratch,
                     struct error *error)
{
    struct parser parser = parser_of(*text, scratch);

    if (!accept(&parser, '{'))
        return error_set(error, -EBADMSG, "a row must be a JSON object, not %s",
                         excerpt(scan_trim(*text)).text);
    parse_object(&parser, object);
    return conclude(&parser, text, error);
}

bool json_take_line(struct span *text, struct json_object *object, struct arena *scratch)
{
    struct parser parser = parser_of(*text, scratch);

    parser.one_line = true;
    if (!accept(&parser, '{') || !parse_object(&parser, object))
        return false;
    *text = span_between(parser.at, parser.end);
    return true;
}

int json_take_name(struct span *text, struct span *name, struct arena *scratch, struct error *error)
{
    struct parser parser = parser_of(*text, scratch);

    parse_name(&parser, name);
    return conclude(&parser, text, error);
}

int json_take_value(struct span *text, struct json_member *value, struct arena *scratch,
                    struct error *error)
{
    struct parser parser = parser_of(*text, scratch);

    parse_value(&parser, value);
    return conclude(&parser, text, error);
}

bool json_take_value_in_line(struct span *text, struct json_member *value, struct arena *scratch)
{
    struct parser parser = parser_of(*text, scratch);

    parser.one_line = true;
    if (!parse_value(&parser, value))
        return false;
    *text = span_between(parser.at, parser.end);
    return true;
}

int json_take_member(struct span *text, struct json_member *member, struct arena *scratch,
                     struct error *error)
{
    int r = json_take_name(text, &member->name, scratch, error);

    return r < 0 ? r : json_take_value(text, member, scratch, error);
}

void json_object_free(struct json_object *object)
{
    buffer_free(&object->list);
    object->count = 0;
}
