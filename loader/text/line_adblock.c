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
    if (!span_starts_with(line, SPAN("||")))
        return LINE_SKIPPED;

    struct span rule = span_from(line, strlen("||")), domain = {rule.data, 0};

    while (domain.size < rule.size && is_name_byte(rule.data[domain.size]))
        domain.size++;

    struct span end = span_from(rule, domain.size);

    cursor->cells[0] = domain;
    return domain.size > 0 && (span_equal(end, SPAN("^")) || span_equal(end, SPAN("^|")))
               ? LINE_ROW
               : LINE_SKIPPED;
}

const struct line_format line_adblock = {"adblock", 1, {"domain"}, .take = take};
