/*
 * What sha256sum and its kin write: `HASH  path`, `HASH *path`, or with --tag `SHA256 (path) =
 * HASH`. A backslash before the line says that the path has \\, \n or \r for those bytes.
 */
#include "loader/text/line_format.h"

static bool is_hash(struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (spelling_hex_digit(text.data[i]) > 0xf)
            return false;
    return text.size > 0;
}

static bool split_plain(struct span line, struct span *cells)
{
    struct span rest = line;

    cells[0] = scan_field(&rest);
    cells[1] = (struct span){NULL, 0};
    if (rest.size > 0) {
        rest = span_from(line, cells[0].size + 1);
        cells[1] = span_from(rest, rest.data[0] == ' ' || rest.data[0] == '*');
    }
    return is_hash(cells[0]);
}

static bool split_tagged(struct span line, struct span *cells)
{
    const char *open = memchr(line.data, '(', line.size);
    const char *close = memrchr(line.data, ')', line.size);

    if (!open || !close || close < open)
        return false;

    struct span after = spelling_trim(span_between(close + 1, line.data + line.size));

    if (!span_starts_with(after, SPAN("=")))
        return false;
    cells[0] = spelling_trim(span_from(after, 1));
    cells[1] = span_between(open + 1, close);
    return is_hash(cells[0]);
}

static bool unescape(struct span *path, struct arena *scratch)
{
    char *start = arena_alloc(scratch, path->size), *out = start;

    for (size_t i = 0; start && i < path->size; i++) {
        bool escape = path->data[i] == '\\' && i + 1 < path->size;
        char byte = path->data[i += escape];

        *out++ = (char)(escape && byte == 'n' ? '\n' : escape && byte == 'r' ? '\r' : byte);
    }
    *path = span_between(start, out);
    return start;
}

static int take(struct line_cursor *cursor, struct error *error)
{
    if (line_is_comment(line_cursor_next(cursor), "#"))
        return LINE_COMMENT;

    struct span line = scan_past_space(cursor->line);
    bool escaped = line.data[0] == '\\';

    line = span_from(line, escaped);
    if (!split_plain(line, cursor->cells) && !split_tagged(line, cursor->cells))
        return error_set(error, -EBADMSG, "%s is not a checksum and a path",
                         excerpt(cursor->line).text);
    if (escaped && cursor->cells[1].data && !unescape(&cursor->cells[1], cursor->scratch))
        return error_memory(error);
    return LINE_ROW;
}

const struct line_format line_checksums = {"checksums", 2, {"hash", "path"}, .take = take};
