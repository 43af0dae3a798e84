/* hosts(5): an address and then names, each of which is a row. Blocklists may omit the address. */
#include "loader/text/line_format.h"

static bool is_address(struct span field)
{
    size_t numeric = 0;

    while (numeric < field.size && (is_digit(field.data[numeric]) || field.data[numeric] == '.'))
        numeric++;
    return numeric == field.size || memchr(field.data, ':', field.size);
}

static int take(struct line_cursor *cursor, struct error *error)
{
    if (cursor->more.size == 0) {
        struct span line = line_cursor_next(cursor);
        const char *comment = memchr(line.data, '#', line.size);
        struct span names = comment ? spelling_trim(span_between(line.data, comment)) : line;
        struct span first = scan_field(&names);

        if (first.size == 0)
            return LINE_COMMENT;
        if (is_address(first) != (names.size > 0))
            return error_set(error, -EBADMSG, "%s is not an address followed by host names",
                             excerpt(line).text);
        cursor->cells[0] = names.size > 0 ? first : (struct span){NULL, 0};
        cursor->more = names.size > 0 ? names : first;
    }
    cursor->cells[1] = scan_field(&cursor->more);
    return LINE_ROW;
}

const struct line_format line_hosts = {"hosts", 2, {"address", "name"}, .key = 1, .take = take};
