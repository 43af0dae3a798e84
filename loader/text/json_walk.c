/* Ways through JSON that do not check it: it has been checked already, or will be. */
#include "dict/base/limit.h"
#include "loader/text/json.h"
#include "loader/text/scan.h"

/* The offset of the quote that closes the string opened at `at`, or the text's size. */
static size_t string_end(struct span text, size_t at)
{
    for (at++; at < text.size && text.data[at] != '"'; at++)
        at += text.data[at] == '\\';
    return MIN(at, text.size);
}

struct span json_on_one_line(struct span text, struct arena *scratch)
{
    if (scan_whole_lines(text) == 0)
        return text;

    char *start = arena_alloc(scratch, text.size), *out = start;

    for (size_t at = 0, size; start && at < text.size; at += size) {
        size = text.data[at] == '"' ? string_end(text, at) + 1 - at : 1;
        if (!is_space(text.data[at]))
            out = mempcpy(out, text.data + at, size);
    }
    return span_between(start, out);
}

size_t json_extent(struct span text, bool one_value)
{
    size_t depth = 0;

    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        bool opens = byte == '{' || byte == '[', closes = byte == '}' || byte == ']';

        if (byte == '"')
            at = string_end(text, at);
        else if (opens && (one_value || depth < LIMIT_JSON_DEPTH))
            depth++;
        else if (opens || (depth == 0 && (closes || byte == ',')))
            return at;
        else if (closes && --depth == 0 && one_value)
            return at + 1;
    }
    return text.size;
}

bool json_path_step(struct span *path, struct span name)
{
    if (!span_starts_with(*path, name) || (path->size > name.size && path->data[name.size] != '.'))
        return false;
    *path = span_from(*path, MIN(name.size + 1, path->size));
    return true;
}

/* Follows a path down from a value, which it replaces. Returns as json_find_nested does. */
static int descend(struct json_member *value, struct span path, struct arena *scratch)
{
    struct error unused;

    while (path.size > 0) {
        struct span rest = value->text;

        if (!value->bare || !span_starts_with(rest, SPAN("{")))
            return 0;
        do {
            rest = span_from(scan_past_space(rest), 1); /* a brace or a comma */

            int r = json_take_member(&rest, value, scratch, &unused);

            if (r < 0)
                return r == -ENOMEM ? r : 0;
        } while (!json_path_step(&path, value->name));
    }
    return 1;
}

int json_find_nested(const struct json_object *object, struct span path, struct json_member *found,
                     struct arena *scratch)
{
    int r = 0;

    for (size_t i = 0; r == 0 && i < object->count; i++) {
        struct span rest = path;

        *found = object->members[i];
        if (json_path_step(&rest, found->name))
            r = descend(found, rest, scratch);
    }
    return r;
}
