/*
 * One walk over a row serves both to find where it ends and to split it, so the two always agree.
 * A quote is special only at the start of a cell; anywhere else it is data.
 */
#include "loader/text/delimited.h"

#include <ctype.h>

struct walk {
    const struct dialect *dialect;
    const char *row, *at, *end;
    size_t cells, spaced, tight, hugged;
    bool kept_marker;
    bool open;         /* ended inside quotes */
    const char *stray; /* the first cell with text after its closing quote */
};

/* A cell as it is written, less any quotes around it. */
struct raw_cell {
    struct span text;
    bool quoted;
    bool coded; /* has doubled quotes or escapes */
};

static bool is_delimiter(const struct dialect *dialect, char byte)
{
    return dialect->kind == DELIMITER_BYTE && byte == dialect->delimiter;
}

static bool is_padding(const struct dialect *dialect, char byte)
{
    return is_blank(byte) && !is_delimiter(dialect, byte);
}

static void walk_padding(struct walk *walk)
{
    while (walk->at < walk->end && is_padding(walk->dialect, *walk->at))
        walk->at++;
}

/* Whether the comment's marker is here, at the start of the row or after a blank. */
static bool at_marker(const struct walk *walk)
{
    const char *comment = walk->dialect->comment;

    return comment && (walk->at == walk->row || is_padding(walk->dialect, walk->at[-1])) &&
           span_starts_with(span_between(walk->at, walk->end), span_of(comment));
}

/*
 * Within a row, `Bolt #4` and `red #f00` are values. So between delimiters a marker must stand
 * alone to start a comment, and in other text it must not be the sign of a number.
 */
static bool marker_starts_comment(const struct walk *walk)
{
    const struct dialect *dialect = walk->dialect;
    const char *after = walk->at + strlen(dialect->comment);

    if (walk->cells <= 1 && scan_past_space(span_between(walk->row, walk->at)).size == 0)
        return true;
    if (dialect->comment_splits)
        return false;
    if (after == walk->end || is_space(*after) || *after == dialect->comment[0])
        return true;
    return dialect->kind != DELIMITER_BYTE && !is_digit(*after);
}

ALWAYS_INLINE bool at_comment(const struct walk *walk)
{
    return walk->dialect->comment && at_marker(walk) && marker_starts_comment(walk);
}

ALWAYS_INLINE bool at_row_end(const struct walk *walk)
{
    return walk->at == walk->end || is_line_end(*walk->at) || at_comment(walk);
}

ALWAYS_INLINE bool at_cell_end(const struct walk *walk)
{
    const struct dialect *dialect = walk->dialect;

    if (at_row_end(walk))
        return true;
    if (dialect->kind == DELIMITER_BLANKS)
        return is_blank(*walk->at) && walk->cells != dialect->width;
    return is_delimiter(dialect, *walk->at);
}

/* Steps over one byte, or an escape and its byte. Returns whether it was an escape. */
static bool walk_byte(struct walk *walk)
{
    bool escape = *walk->at++ == '\\' && walk->dialect->escapes && walk->at < walk->end;

    walk->at += escape;
    return escape;
}

/* Leaps towards the first `a`, `b` or line end. Near the end of the text it stops short. */
ALWAYS_INLINE void walk_towards(struct walk *walk, char a, char b)
{
    uint32_t stops = 0;

    while (walk->end - walk->at >= SCAN_WIDTH && !(stops = scan_stops(walk->at, a, b)))
        walk->at += SCAN_WIDTH;
    walk->at += stops ? __builtin_ctz(stops) : 0;
}

static struct raw_cell walk_bare(struct walk *walk)
{
    const struct dialect *dialect = walk->dialect;
    const char *start = walk->at, *solid = start;
    bool coded = false;

    if (dialect->kind != DELIMITER_BLANKS && !dialect->trim && !dialect->comment)
        walk_towards(walk, dialect->delimiter, '\\');

    while (!at_cell_end(walk)) {
        bool padding = is_padding(dialect, *walk->at);

        walk->kept_marker |= dialect->comment && at_marker(walk);
        coded |= walk_byte(walk);
        if (!padding)
            solid = walk->at;
    }

    bool trims = dialect->trim || at_comment(walk);

    return (struct raw_cell){span_between(start, trims ? solid : walk->at), .coded = coded};
}

static struct raw_cell walk_quoted(struct walk *walk)
{
    const char *start = ++walk->at;
    bool coded = false;

    for (;; walk->at += 2, coded = true) {
        for (walk_towards(walk, '"', '\\'); walk->at < walk->end && *walk->at != '"';
             walk_towards(walk, '"', '\\'))
            coded |= walk_byte(walk);
        if (walk->end - walk->at < 2 || walk->at[1] != '"')
            break;
    }

    struct raw_cell cell = {span_between(start, walk->at), .quoted = true, .coded = coded};

    walk->open = walk->at == walk->end;
    walk->at += !walk->open;
    if (at_cell_end(walk))
        return cell;
    walk_padding(walk);
    if (!at_cell_end(walk)) {
        walk->stray = walk->stray ? walk->stray : start - 1;
        walk_bare(walk);
    }
    return cell;
}

/* Only a writer of quoted cells doubles quotes, so such a cell is its own evidence. */
static struct raw_cell unquote_if_doubled(struct raw_cell cell)
{
    struct span text = cell.text;
    size_t pairs = 0, at = 1;

    if (text.size < strlen("\"\"\"\"") || text.data[0] != '"')
        return cell;
    for (; at + 1 < text.size && (text.data[at] != '"' || text.data[at + 1] == '"'); at++) {
        pairs += text.data[at] == '"';
        at += text.data[at] == '"';
    }
    if (pairs == 0 || at + 1 != text.size || text.data[at] != '"')
        return cell;
    return (struct raw_cell){{text.data + 1, text.size - 2}, .quoted = true, .coded = true};
}

static struct raw_cell walk_cell(struct walk *walk)
{
    const struct dialect *dialect = walk->dialect;

    walk->cells++;
    if (dialect->trim || dialect->kind == DELIMITER_BLANKS)
        walk_padding(walk);
    if (dialect->quotes && walk->at < walk->end && *walk->at == '"')
        return walk_quoted(walk);
    return dialect->doubled ? unquote_if_doubled(walk_bare(walk)) : walk_bare(walk);
}

/* Steps over the delimiter after a cell. False at the end of the row. */
static bool walk_delimiter(struct walk *walk)
{
    if (at_row_end(walk))
        return false;
    walk->hugged += walk->at == walk->row || walk->at[-1] != ' ';
    walk->at++;
    if (walk->at == walk->end || is_line_end(*walk->at))
        return true;

    bool spaced = *walk->at == ' ';

    walk->spaced += spaced;
    walk->tight += !spaced && *walk->at != '"';
    walk->at += spaced && walk->dialect->padded;
    return true;
}

static struct walk walk_start(const struct dialect *dialect, struct span text)
{
    return (struct walk){dialect, text.data, text.data, .end = text.data + text.size};
}

/* The size of the first row with its line end, or 0 if it has none yet. */
static size_t row_size(const struct dialect *dialect, struct span text)
{
    struct walk walk = walk_start(dialect, text);

    do
        walk_cell(&walk);
    while (walk_delimiter(&walk));

    if (walk.at < walk.end && *walk.at == '\n')
        return (size_t)(walk.at + 1 - text.data);

    struct span rest = span_between(walk.at, walk.end);

    return scan_line(&rest).size < (size_t)(walk.end - walk.at) ? text.size - rest.size : 0;
}

size_t delimited_whole(const struct dialect *dialect, struct span text)
{
    size_t whole = 0;

    if (!dialect->quotes && !dialect->escapes)
        return scan_whole_lines(text);
    for (;;) {
        struct span rest = span_from(text, whole);

        /* Up to the next special byte, every line is a row. */
        if (!dialect->quotes || !dialect->escapes) {
            const char *special = memchr(rest.data, dialect_special(dialect), rest.size);

            if (!special)
                return whole + scan_whole_lines(rest);
            whole += scan_whole_lines(span_between(rest.data, special));
        }

        size_t size = row_size(dialect, span_from(text, whole));

        if (size == 0)
            return whole;
        whole += size;
    }
}

/* Takes up to `most` digits in base 8 or 16 off the text, and returns their byte. */
static char take_code(struct span *text, int base, size_t most)
{
    char digits[4] = {0}, *end;

    for (size_t i = 0; i < MIN(most, text->size) && isxdigit((uint8_t)text->data[i]); i++)
        digits[i] = text->data[i];

    long code = strtol(digits, &end, base);

    *text = span_from(*text, (size_t)(end - digits));
    return (char)code;
}

/* Takes what follows a backslash off the text, and returns the byte that it stands for. */
static char take_escape(enum escapes escapes, struct span *text)
{
    static const char letters[] = "0eabfnrtv", bytes[] = "\0\033\a\b\f\n\r\t\v";

    /* ClickHouse has \0 and \e but no octal. PostgreSQL has no \a. */
    const char *known = letters + (escapes == ESCAPES_CLICKHOUSE ? 0
                                   : escapes == ESCAPES_USUAL    ? 2
                                                                 : 3);
    char first = text->data[0];
    const char *letter = first ? strchr(known, first) : NULL;

    if (first >= '0' && first <= '7' && escapes != ESCAPES_CLICKHOUSE)
        return take_code(text, 8, 3);
    *text = span_from(*text, 1);
    if (first == 'x' && text->size > 0 && isxdigit((uint8_t)text->data[0]))
        return take_code(text, 16, 2);
    return (char)(letter ? bytes[letter - letters] : first);
}

static int decode(const struct dialect *dialect, struct raw_cell raw, struct arena *scratch,
                  struct span *cell)
{
    struct span text = raw.text;

    if (!raw.quoted && span_equal(text, SPAN("\\N"))) {
        *cell = (struct span){NULL, 0};
        return 0;
    }

    char *start = arena_alloc(scratch, text.size), *out = start;

    if (!start)
        return -ENOMEM;
    while (text.size > 0) {
        char byte = text.data[0];

        text = span_from(text, 1);
        if (text.size > 0 && byte == '\\' && dialect->escapes)
            byte = take_escape(dialect->escapes, &text);
        else if (text.size > 0 && byte == '"' && raw.quoted)
            text = span_from(text, 1);
        *out++ = byte;
    }
    *cell = span_between(start, out);
    return 0;
}

static int check_quotes(const struct walk *walk, struct error *error)
{
    if (walk->open)
        return error_set(error, -EBADMSG, "a quote never closes in %s",
                         excerpt(span_between(walk->row, walk->at)).text);
    if (walk->stray)
        return error_set(error, -EBADMSG,
                         "text follows the closing quote in %s; a quote inside quotes must be "
                         "doubled",
                         excerpt(span_between(walk->stray, walk->at)).text);
    return 0;
}

int delimited_split(const struct dialect *dialect, struct span *text, struct delimited_row *row,
                    struct arena *scratch, struct error *error)
{
    struct walk walk = walk_start(dialect, *text);

    row->filled = row->quoted = row->doubled = 0;
    do {
        size_t index = walk.cells;
        struct raw_cell raw = walk_cell(&walk);

        row->quoted += raw.quoted;
        row->doubled += raw.quoted && raw.coded && memchr(raw.text.data, '"', raw.text.size);
        if (raw.quoted || raw.text.size > 0)
            row->filled = walk.cells;
        if (index >= row->capacity)
            continue;
        row->cells[index] = raw.text;
        if (raw.coded && decode(dialect, raw, scratch, &row->cells[index]) < 0)
            return error_memory(error);
    } while (walk_delimiter(&walk));

    row->count = walk.cells;
    row->spaced = walk.spaced;
    row->tight = walk.tight;
    row->hugged = walk.hugged;
    row->kept_marker = walk.kept_marker;
    row->open = walk.open;
    row->text = span_between(walk.row, walk.at);
    if (row->count == 1 && scan_past_space(row->text).size == 0)
        row->filled = 0;
    *text = span_between(walk.at, walk.end);
    scan_line(text);
    return check_quotes(&walk, error);
}

bool delimited_commas_are_decimal(struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == ',' && (i == 0 || i + 1 == text.size || !is_digit(text.data[i - 1]) ||
                                    !is_digit(text.data[i + 1])))
            return false;
    return true;
}
