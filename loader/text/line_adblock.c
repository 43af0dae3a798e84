/* A filter list. Only ||domain^ blocks a whole domain; every other rule has conditions. */
#include <ctype.h>

#include "loader/text/line_format.h"

static bool is_name_byte(char byte)
{
    return (uint8_t)byte >= 0x80 || isalnum(byte) || byte == '.' || byte == '-' || byte == '_';
}

static int take(struct line_cursor *cursor, UNUSED struct error *error)
{
    struct span line = line_cursor_next(cursor);

    if (line_is_comment(line, "![") || span_starts_with(line, SPAN("# ")))
        return LINE_COMMENT;

    bool anchored = span_starts_with(line, SPAN("||"));
    struct span rule = span_from(line, anchored ? strlen("||") : 0), domain = {rule.data, 0};

    while (domain.size < rule.size && is_name_byte(rule.data[domain.size]))
        domain.size++;

    struct span end = span_from(rule, domain.size);

    cursor->cells[0] = domain;

    bool whole = anchored ? span_equal(end, SPAN("^")) || span_equal(end, SPAN("^|"))
                          : cursor->bare_keys && end.size == 0;

    return domain.size > 0 && whole ? LINE_ROW : LINE_SKIPPED;
}

const struct line_format line_adblock = {"adblock", 1, {"domain"}, .take = take};
