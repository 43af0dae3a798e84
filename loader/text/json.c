/*
 * yajl checks the grammar and decodes strings. It does not check its allocations, so it gets its
 * memory from an arena, and a failure jumps out of it with nothing left to free.
 */
#include "loader/text/json.h"

#include <setjmp.h>
#include <yajl/yajl_parse.h>

#include "dict/base/limit.h"
#include "loader/text/scan.h"

struct parse {
    struct json_object *object;
    struct span text;
    struct error *error;
    yajl_handle yajl;
    jmp_buf out_of_memory;

    unsigned depth;
    struct span name;    /* of the member being read */
    size_t nested_start; /* of its value, if that is an object or array */
    size_t string_start; /* somewhere between the last string and the next */
    int result;          /* 1 once the object has closed */
};

static char *allocate(struct parse *parse, size_t size)
{
    char *block = arena_alloc(&parse->object->scratch, size);

    if (!block)
        longjmp(parse->out_of_memory, 1);
    return block;
}

/* A block is aligned, and has its size in front of it. */
static void *block_resize(void *context, void *old, size_t size)
{
    const size_t step = sizeof(uint64_t);
    char *block = allocate(context, size + 2 * step);

    block += 2 * step - (uintptr_t)block % step;
    store64(block - step, size);
    if (old)
        memcpy(block, old, MIN(size, load64((char *)old - step)));
    return block;
}

static void *block_new(void *context, size_t size)
{
    return block_resize(context, NULL, size);
}

static void block_free(UNUSED void *context, UNUSED void *block)
{
}

static size_t offset_of(const struct parse *parse)
{
    return yajl_get_bytes_consumed(parse->yajl);
}

/* Like every callback, returns whether to go on. */
static int refuse(struct parse *parse, const char *cause)
{
    parse->result = error_set(parse->error, -EBADMSG, "%s", cause);
    return false;
}

static int add_member(struct parse *parse, struct span text, bool bare)
{
    struct json_object *object = parse->object;

    if (parse->depth > 1)
        return true;
    if (object->count == LIMIT_COLUMNS)
        return refuse(parse, "an object has more fields than the limit of 1024 columns");

    struct json_member *member = buffer_extend(&object->list, sizeof(*member));

    if (!member)
        longjmp(parse->out_of_memory, 1);
    *member = (struct json_member){parse->name, text, bare};
    object->members = member - object->count++;
    return true;
}

/* yajl would turn half a surrogate pair into another character, without a word. */
static bool has_lone_surrogate(struct span text)
{
    bool wants_low = false;

    for (size_t i = 0; i < text.size; i++) {
        bool escape = text.data[i] == '\\';
        bool half = escape && text.data[i + 1] == 'u' && (text.data[i + 2] | ' ') == 'd' &&
                    text.data[i + 3] >= '8';
        bool low = half && (text.data[i + 3] | ' ') >= 'c';

        if (low != wants_low)
            return true;
        wants_low = half && !low;
        i += half ? strlen("uD800") : escape;
    }
    return false;
}

/* A string that had escapes is in yajl's buffer, which the next one will overwrite. */
static int keep_string(struct parse *parse, struct span *string)
{
    struct span written = {parse->text.data + parse->string_start,
                           offset_of(parse) - parse->string_start};

    parse->string_start += written.size;
    if (parse->depth > 1 || (uintptr_t)string->data - (uintptr_t)written.data < written.size)
        return true;
    if (has_lone_surrogate(written))
        return refuse(parse, "a \\u escape is half of a surrogate pair, and so no character");
    string->data = memcpy(allocate(parse, string->size), string->data, string->size);
    return true;
}

static int on_null(void *context)
{
    return add_member(context, (struct span){NULL, 0}, true);
}

static int on_boolean(void *context, int value)
{
    return add_member(context, value ? SPAN("true") : SPAN("false"), true);
}

static int on_number(void *context, const char *data, size_t size)
{
    return add_member(context, (struct span){data, size}, true);
}

static int on_string(void *context, const unsigned char *data, size_t size)
{
    struct span string = {(const char *)data, size};

    return keep_string(context, &string) && add_member(context, string, false);
}

static int on_name(void *context, const unsigned char *data, size_t size)
{
    struct parse *parse = context;
    struct span string = {(const char *)data, size};
    int kept = keep_string(parse, &string);

    if (parse->depth == 1)
        parse->name = string;
    return kept;
}

static int on_open(void *context)
{
    struct parse *parse = context;

    if (++parse->depth == 2)
        parse->nested_start = offset_of(parse) - 1;
    return parse->depth <= LIMIT_JSON_DEPTH || refuse(parse, JSON_TOO_DEEP);
}

size_t json_string_end(struct span text, size_t at)
{
    for (at++; at < text.size && text.data[at] != '"'; at++)
        at += text.data[at] == '\\';
    return MIN(at, text.size);
}

static struct span on_one_line(struct parse *parse, struct span text)
{
    if (scan_whole_lines(text) == 0)
        return text;

    char *start = allocate(parse, text.size), *out = start;

    for (size_t at = 0, size; at < text.size; at += size) {
        size = text.data[at] == '"' ? json_string_end(text, at) + 1 - at : 1;
        if (!is_space(text.data[at]))
            out = mempcpy(out, text.data + at, size);
    }
    return span_between(start, out);
}

static int on_close(void *context)
{
    struct parse *parse = context;
    struct span nested = {parse->text.data + parse->nested_start,
                          offset_of(parse) - parse->nested_start};

    if (--parse->depth == 1)
        return add_member(parse, on_one_line(parse, nested), true);
    parse->result = parse->depth == 0;
    return !parse->result;
}

static int explain(const struct parse *parse, yajl_status status)
{
    struct span read = {parse->text.data, MIN(offset_of(parse), parse->text.size)};
    struct span near = span_from(parse->text, read.size - MIN(read.size, 20));

    if (status == yajl_status_ok)
        return error_set(parse->error, -EBADMSG, "a JSON object is cut off: %s",
                         excerpt(parse->text).text);

    struct span cause = scan_trim(span_of((char *)yajl_get_error(parse->yajl, 0, NULL, 0)));

    return error_set(parse->error, -EBADMSG, "bad JSON near %s: %.*s", excerpt(near).text,
                     (int)cause.size, cause.data);
}

static int run(struct parse *parse, struct span *text)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_open,
        .yajl_map_key = on_name,
        .yajl_end_map = on_close,
        .yajl_start_array = on_open,
        .yajl_end_array = on_close,
    };
    yajl_alloc_funcs memory = {block_new, block_resize, block_free, parse};

    if (setjmp(parse->out_of_memory))
        return error_memory(parse->error);
    parse->yajl = yajl_alloc(&callbacks, &memory, parse);
    yajl_config(parse->yajl, yajl_dont_validate_strings, 1);

    yajl_status status = yajl_parse(parse->yajl, (const unsigned char *)text->data, text->size);

    if (status != yajl_status_ok)
        *text = span_from(*text, MIN(offset_of(parse), text->size));
    return parse->result ? MIN(parse->result, 0) : explain(parse, status);
}

int json_object_read(struct json_object *object, struct span *text, struct error *error)
{
    struct parse parse = {.object = object, .text = scan_past_space(*text), .error = error};

    object->count = 0;
    buffer_clear(&object->list);
    arena_clear(&object->scratch);
    *text = parse.text;
    if (!span_starts_with(*text, SPAN("{")))
        return error_set(error, -EBADMSG, "a row must be a JSON object, not %s",
                         excerpt(*text).text);
    return run(&parse, text);
}

void json_object_free(struct json_object *object)
{
    buffer_free(&object->list);
    arena_free(&object->scratch);
    object->count = 0;
}

size_t json_extent(struct span text, bool one_value)
{
    size_t depth = 0;

    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        bool opens = byte == '{' || byte == '[', closes = byte == '}' || byte == ']';

        if (byte == '"')
            at = json_string_end(text, at);
        else if (opens && (one_value || depth < LIMIT_JSON_DEPTH))
            depth++;
        else if (opens || (depth == 0 && (closes || byte == ',')))
            return at;
        else if (closes && --depth == 0 && one_value)
            return at + 1;
    }
    return text.size;
}
