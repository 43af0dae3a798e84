/*
 * key=value, split at the first `=`. Under `escapes yes` a backslash is as in Java: it starts an
 * escape such as \= or \u00e9, and at the end of a line it joins the next one on.
 */
#include "loader/text/json.h"
#include "loader/text/line_format.h"

static bool is_continued(struct span line)
{
    size_t backslashes = 0;

    while (backslashes < line.size && line.data[line.size - 1 - backslashes] == '\\')
        backslashes++;
    return backslashes % 2;
}

/* Takes what follows a backslash off the text, and writes what it stands for. NULL if it is bad. */
static char *unescape_one(struct span *text, char *out)
{
    static const char letters[] = "fnrt", bytes[] = "\f\n\r\t";
    char first = text->data[0];
    const char *letter = first ? strchr(letters, first) : NULL;
    uint32_t code;

    if (is_line_end(first)) {
        *text = scan_past_space(*text);
        return out;
    }
    if (first == 'u')
        return json_take_unicode(text, &code) ? utf8_encode(code, out) : NULL;
    *text = span_from(*text, 1);
    *out = (char)(letter ? bytes[letter - letters] : first);
    return out + 1;
}

static int unescape(struct span *cell, struct arena *scratch, struct error *error)
{
    struct span text = *cell;
    char *start = arena_alloc(scratch, text.size), *out = start;

    if (!start)
        return error_memory(error);
    while (out && text.size > 0) {
        char byte = text.data[0];

        text = span_from(text, 1);
        if (byte != '\\')
            *out++ = byte;
        else if (text.size > 0)
            out = unescape_one(&text, out);
    }
    if (!out)
        return error_set(error, -EBADMSG, "a \\u escape in %s is no character",
                         excerpt(*cell).text);
    *cell = span_between(start, out);
    return 0;
}

static int take(struct line_cursor *cursor, struct error *error)
{
    struct span row = line_cursor_next(cursor);
    size_t equals = 0;
    int r = 0;

    if (line_is_comment(row, "#!"))
        return LINE_COMMENT;
    while (cursor->escapes && is_continued(cursor->line) && cursor->rest.size > 0) {
        struct span next = scan_line(&cursor->rest);

        cursor->line = span_between(cursor->line.data, next.data + next.size);
        row = spelling_trim(cursor->line);
    }
    while (equals < row.size && row.data[equals] != '=')
        equals += cursor->escapes && row.data[equals] == '\\' ? 2 : 1;
    if (equals >= row.size && !cursor->bare_keys)
        return error_set(error, -EBADMSG, "there is no = in %s%s", excerpt(row).text,
                         cursor->escapes ? ""
                                         : "; `escapes yes` joins a line to one that ends in \\");
    cursor->cells[0] = spelling_trim((struct span){row.data, MIN(equals, row.size)});
    cursor->cells[1] = spelling_trim(span_from(row, MIN(equals + 1, row.size)));
    for (size_t i = 0; r == 0 && cursor->escapes && i < ARRAY_SIZE(cursor->cells); i++)
        r = unescape(&cursor->cells[i], cursor->scratch, error);
    return r < 0 ? r : LINE_ROW;
}

static size_t whole(struct span text, bool escapes)
{
    struct span rest = {text.data, scan_whole_lines(text)};
    size_t size = escapes ? 0 : rest.size;

    while (escapes && rest.size > 0)
        if (!is_continued(scan_line(&rest)))
            size = (size_t)(rest.data - text.data);
    return size;
}

const struct line_format line_properties = {
    "properties", 2, {"key", "value"}, .take = take, .whole = whole};
