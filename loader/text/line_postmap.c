/*
 * Postfix's tables: a key, blanks and a value. A line that starts with a blank continues the last.
 */
#include "loader/text/line_format.h"

static bool is_ignored(struct span line)
{
    return line_is_comment(spelling_trim(line), "#");
}

/* Takes the next line off `text` if it continues a row, with any comments before it. */
static bool take_continuation(struct span *text, struct span *line)
{
    struct span rest = *text;

    do {
        if (rest.size == 0)
            return false;
        *line = scan_line(&rest);
    } while (is_ignored(*line));
    if (!is_blank(line->data[0]))
        return false;
    *text = rest;
    return true;
}

/* Puts a row's lines together, without their ends. NULL data if memory is short. */
static struct span unfold(struct span lines, struct arena *scratch)
{
    char *start = arena_alloc(scratch, lines.size), *out = start;

    while (start && lines.size > 0) {
        struct span line = scan_line(&lines);

        if (!is_ignored(line))
            out = mempcpy(out, line.data, line.size);
    }
    return span_between(start, out);
}

static int take(struct line_cursor *cursor, struct error *error)
{
    struct span row = line_cursor_next(cursor), next;
    bool folded = false;

    if (is_ignored(row))
        return LINE_COMMENT;
    for (; take_continuation(&cursor->rest, &next); folded = true)
        cursor->line = span_between(cursor->line.data, next.data + next.size);
    if (folded && !(row = unfold(cursor->line, cursor->scratch)).data)
        return error_memory(error);
    row = spelling_trim(row);
    cursor->cells[0] = scan_field(&row);
    cursor->cells[1] = row.size > 0 ? row : (struct span){NULL, 0};
    return LINE_ROW;
}

/* A row is whole once the next has begun. */
static size_t whole(struct span text, UNUSED bool escapes)
{
    size_t start = scan_whole_lines(text);

    while (start > 0 &&
           (start == text.size || is_space(text.data[start]) || text.data[start] == '#'))
        start = scan_whole_lines((struct span){text.data, start - 1});
    return start;
}

const struct line_format line_postmap = {
    "postmap", 2, {"key", "value"}, .take = take, .whole = whole};
