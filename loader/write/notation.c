#include "loader/write/notation.h"

#include <stdio.h>

#include "loader/text/scan.h"

/* What stands in the output for the first `taken` bytes of a text. It is never shorter. */
struct spelling {
    size_t taken;
    size_t size; /* 0 if they stand for themselves */
    char text[8];
};

typedef struct spelling speller(struct span text);

static const struct spelling unchanged = {.taken = 1};

static struct spelling pair(char first, char second)
{
    return (struct spelling){.taken = 1, .size = 2, .text = {first, second}};
}

static struct span tail(const struct buffer *out, size_t start)
{
    return span_from(buffer_span(out), start);
}

/* Opens a gap of `size` bytes at `start`, and returns it or NULL. */
static char *open_gap(struct buffer *out, size_t start, size_t size)
{
    size_t moved = out->size - start;

    if (!buffer_extend(out, size))
        return NULL;
    memmove(out->data + start + size, out->data + start, moved);
    return out->data + start;
}

/* Of a byte or lanes: a control character, quote or backslash, or (being negative) not ASCII. */
#define IS_WILD(bytes) (((bytes) < ' ') | ((bytes) == '"') | ((bytes) == '\\'))

/* Whether no speller would change any byte. */
ALWAYS_INLINE bool is_tame(struct span text)
{
    uint64_t wild[2] = {0};

    if (text.size < sizeof(lanes_t)) {
        for (size_t i = 0; i < text.size; i++)
            wild[0] |= (unsigned)IS_WILD((signed char)text.data[i]);
        return !wild[0];
    }

    size_t last = text.size - sizeof(lanes_t);
    lanes_t lanes = IS_WILD(lanes_load(text.data + last));

    for (size_t at = 0; at < last; at += sizeof(lanes_t))
        lanes |= IS_WILD(lanes_load(text.data + at));
    memcpy(wild, &lanes, sizeof(wild));
    return !(wild[0] | wild[1]);
}

/* Moves the text up by as much as it will grow, so that writing never overtakes reading. */
ALWAYS_INLINE void respell(struct buffer *out, size_t start, speller *spell)
{
    size_t growth = 0;

    if (LIKELY(is_tame(tail(out, start))))
        return;
    for (struct span rest = tail(out, start); rest.size > 0;) {
        struct spelling spelling = spell(rest);

        growth += spelling.size ? spelling.size - spelling.taken : 0;
        rest = span_from(rest, spelling.taken);
    }

    char *to = growth ? open_gap(out, start, growth) : NULL;

    for (struct span rest = tail(out, start + growth); to && rest.size > 0;) {
        struct spelling spelling = spell(rest);
        size_t size = spelling.size ? spelling.size : spelling.taken;

        memmove(to, spelling.size ? spelling.text : rest.data, size);
        to += size;
        rest = span_from(rest, spelling.taken);
    }
}

static void insert(struct buffer *out, size_t start, char byte)
{
    char *gap = open_gap(out, start, 1);

    if (gap)
        *gap = byte;
}

static void enquote(struct buffer *out, size_t start)
{
    insert(out, start, '"');
    buffer_put_byte(out, '"');
}

static void spell_raw(UNUSED struct buffer *out, UNUSED size_t start)
{
}

ALWAYS_INLINE struct spelling tsv_byte(struct span text)
{
    static const char letters[] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    uint8_t byte = (uint8_t)*text.data;

    return byte < sizeof(letters) && letters[byte] ? pair('\\', letters[byte]) : unchanged;
}

static void spell_tsv(struct buffer *out, size_t start)
{
    respell(out, start, tsv_byte);
}

ALWAYS_INLINE struct spelling tsv_escapes_byte(struct span text)
{
    return *text.data == '\\' ? pair('\\', '\\') : tsv_byte(text);
}

static void spell_tsv_escapes(struct buffer *out, size_t start)
{
    respell(out, start, tsv_escapes_byte);
}

/* More than RFC 4180 asks: also what a reader might take for a delimiter, comment or padding. */
static bool csv_needs_quotes(struct span text)
{
    static const bool special[256] = {
        [','] = true,  ['"'] = true, ['\n'] = true, ['\r'] = true,
        ['\t'] = true, [';'] = true, ['|'] = true,  ['#'] = true,
    };
    bool found = text.size > 0 && (text.data[0] == ' ' || text.data[text.size - 1] == ' ');

    for (size_t i = 0; i < text.size; i++)
        found |= special[(uint8_t)text.data[i]];
    return found;
}

ALWAYS_INLINE struct spelling csv_byte(struct span text)
{
    return *text.data == '"' ? pair('"', '"') : unchanged;
}

static void spell_csv_quoted(struct buffer *out, size_t start)
{
    respell(out, start, csv_byte);
    enquote(out, start);
}

static void spell_csv(struct buffer *out, size_t start)
{
    if (csv_needs_quotes(tail(out, start)))
        spell_csv_quoted(out, start);
}

static bool is_negative_number(struct span text)
{
    size_t digits = 0, points = 0;

    for (size_t i = 1; i < text.size; i++) {
        digits += is_digit(text.data[i]);
        points += text.data[i] == '.';
    }
    return text.data[0] == '-' && digits > 0 && points <= 1 && 1 + digits + points == text.size;
}

static bool could_be_formula(struct span text)
{
    while (text.size > 0 && *text.data == ' ')
        text = span_from(text, 1);
    return text.size > 0 && strchr("=+-@\t\r\n", *text.data) && !is_negative_number(text);
}

static void spell_spreadsheet(struct buffer *out, size_t start)
{
    if (could_be_formula(tail(out, start)))
        insert(out, start, '\'');
    spell_csv(out, start);
}

/* Takes as much of the next four bytes as is UTF-8, up to any ASCII, which may need an escape. */
static struct spelling beyond_ascii(struct span text)
{
    size_t size = 1;

    while (size < MIN(text.size, 4) && (uint8_t)text.data[size] >= 0x80)
        size++;
    size = utf8_valid_size((struct span){text.data, size});
    return size ? (struct spelling){.taken = size}
                : (struct spelling){.taken = 1, .size = 3, .text = "\xef\xbf\xbd"};
}

ALWAYS_INLINE struct spelling utf8_character(struct span text)
{
    return (uint8_t)*text.data < 0x80 ? unchanged : beyond_ascii(text);
}

ALWAYS_INLINE struct spelling json_character(struct span text)
{
    uint8_t byte = (uint8_t)*text.data;

    if (byte == '"' || byte == '\\')
        return pair('\\', (char)byte);
    if (byte >= ' ')
        return utf8_character(text);

    struct spelling spelling = tsv_byte(text);

    if (spelling.size == 0)
        spelling.size = (size_t)sprintf(spelling.text, "\\u%04x", byte);
    return spelling;
}

static void spell_json(struct buffer *out, size_t start)
{
    respell(out, start, json_character);
    enquote(out, start);
}

/* In valid JSON a line break can only be padding, and a row must stay on one line. */
static void spell_json_bare(struct buffer *out, size_t start)
{
    for (size_t i = start; i < out->size; i++)
        if (is_line_end(out->data[i]))
            out->data[i] = ' ';
    respell(out, start, utf8_character);
}

const struct notation notation_raw = {.separator = '\t', .spell = spell_raw};
const struct notation notation_tsv = {.separator = '\t', .spell = spell_tsv};
const struct notation notation_tsv_escapes = {.separator = '\t', .spell = spell_tsv_escapes};
const struct notation notation_csv = {.separator = ',', .spell = spell_csv};
const struct notation notation_csv_quoted = {.separator = ',', .spell = spell_csv_quoted};
const struct notation notation_spreadsheet = {.separator = ',', .spell = spell_spreadsheet};

const struct notation notation_tsv_nulls = {
    .separator = '\t',
    .null = {"\\N", 2},
    .spell = spell_tsv_escapes,
};

const struct notation notation_json = {
    .separator = ',',
    .objects = true,
    .null = {"null", 4},
    .spell = spell_json,
    .spell_bare = spell_json_bare,
};

void notation_put_text(const struct notation *notation, struct span text, struct buffer *out)
{
    size_t start = out->size;

    buffer_put(out, text);
    notation->spell(out, start);
}

void notation_put_name(const struct notation *notation, const char *name, struct buffer *out)
{
    notation_put_text(notation, span_of(name), out);
    buffer_put_byte(out, ':');
}

void notation_put_cell(const struct notation *notation, const struct column *column,
                       struct cell cell, bool bare, struct buffer *out)
{
    enum json_form form = notation->objects ? column_json_form(column, cell) : JSON_STRING;
    size_t start = out->size;

    if (cell.kind == CELL_NULL || form == JSON_NULL) {
        buffer_put(out, notation->null);
        return;
    }
    column_format(column, cell, out);
    if (notation->objects && (bare || form == JSON_BARE))
        notation->spell_bare(out, start);
    else
        notation->spell(out, start);
}
