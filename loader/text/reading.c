#include "loader/text/reading.h"

#include <iconv.h>

#include "loader/text/line_format.h"

static int read_choice(struct span word, enum choice *choice, struct error *error)
{
    int index = word_choose(word, WORDS("auto", "no", "yes"), error);

    *choice = (enum choice)MAX(index, 0);
    return MIN(index, 0);
}

static int read_flag(struct span word, const char *off, const char *on, bool *flag,
                     struct error *error)
{
    int index = word_choose(word, WORDS(off, on), error);

    *flag = index > 0;
    return MIN(index, 0);
}

int reading_set_delimiter(struct reading *reading, struct span word, struct error *error)
{
    if (span_equal(word, SPAN("\\t")))
        word = SPAN("\t");
    if (word.size == 1 && strchr("\"\r\n", word.data[0]))
        return error_set(error, -EBADMSG, "a quote or a line's end cannot be the delimiter");

    /* In the order of enum delimiter_kind. */
    int index = word.size == 1 ? DELIMITER_BYTE
                               : word_choose(word, WORDS("auto", "none", "space", "tab"), error);

    if (index < 0)
        return error_prefix(error, index, "a delimiter is one byte or a word, and ");
    reading->delimiter_kind = (enum delimiter_kind)index;
    reading->delimiter = (char)(word.size == 1 ? word.data[0] : index == DELIMITER_BYTE ? '\t' : 0);
    return 0;
}

static int read_format(struct span word, struct reading *reading, struct error *error)
{
    const char *names[16] = {"auto", DUMPS};
    const int first_line_format = 3;

    for (int i = 0; line_formats[i]; i++)
        names[first_line_format + i] = line_formats[i]->name;

    int index = word_choose(word, names, error);

    reading->line_format =
        index >= first_line_format ? line_formats[index - first_line_format] : NULL;
    if (index > 0 && index < first_line_format)
        reading->escapes = ESCAPES_USUAL + (unsigned)index;
    return MIN(index, 0);
}

static int read_escapes(struct span word, struct reading *reading, struct error *error)
{
    int index = word_choose(word, WORDS("no", "yes"), error);

    if (index > 0 && reading->escapes == ESCAPES_NONE)
        reading->escapes = ESCAPES_USUAL;
    return MIN(index, 0);
}

static int read_decimal_mark(struct span word, struct reading *reading, struct error *error)
{
    int index = word_choose(word, WORDS(".", ",", "auto"), error);

    reading->decimal_mark = ".,"[MAX(index, 0)];
    return MIN(index, 0);
}

static int apply(struct reading *reading, const struct statement *statement, struct error *error)
{
    struct span word = statement->word_count ? statement->words[0].text : SPAN("");

    switch (statement->id) {
    case SETTING_FORMAT:
        return read_format(word, reading, error);
    case SETTING_HEADER:
        return read_choice(word, &reading->header, error);
    case SETTING_DELIMITER:
        return reading_set_delimiter(reading, word, error);
    case SETTING_QUOTES:
        return read_choice(word, &reading->quotes, error);
    case SETTING_ESCAPES:
        return read_escapes(word, reading, error);
    case SETTING_COMMENT:
        reading->comment = word.size ? word.data : NULL;
        if (strpbrk(word.data, "\r\n"))
            return error_set(error, -EBADMSG, "a line's end cannot start a comment");
        return 0;
    case SETTING_SKIP:
        return word_number(word, &reading->skip, error);
    case SETTING_TRIM:
        return read_flag(word, "no", "yes", &reading->trim, error);
    case SETTING_ENCODING:
        reading->encoding = word.size && !spelling_alike(word, SPAN("auto")) ? word.data : NULL;
        return 0;
    case SETTING_NULL:
        reading->nulls = statement;
        return 0;
    case SETTING_DECIMAL_MARK:
        return read_decimal_mark(word, reading, error);
    case SETTING_ROWS:
        reading->rows_path = word.size ? word.data : NULL;
        return 0;
    case SETTING_SHORT_ROWS:
        return read_flag(word, "fail", "pad", &reading->pad_short_rows, error);
    case SETTING_LONG_ROWS:
        return read_flag(word, "fail", "cut", &reading->cut_long_rows, error);
    case SETTING_BAD_ROWS:
        return read_flag(word, "fail", "skip", &reading->skip_bad_rows, error);
    default:
        return 0;
    }
}

int reading_init(struct reading *reading, const struct schema *schema, struct error *error)
{
    *reading = (struct reading){0};
    for (enum setting_id id = 0; id < SETTINGS; id++) {
        int r = schema->given[id] ? apply(reading, schema->given[id], error) : 0;

        if (r < 0)
            return statement_blame(schema->given[id], r, error);
    }
    if (reading_is_dump(reading) && reading->delimiter_kind == DELIMITER_AUTO) {
        reading->delimiter_kind = DELIMITER_BYTE;
        reading->delimiter = '\t';
    }
    if (reading_is_dump(reading))
        reading->quotes = CHOICE_NO;
    return 0;
}

/* Only a new encoding is looked up: a stored schema must open on a host that knows fewer. */
static int check_encoding(const char *name, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", name);

    if ((intptr_t)converter != -1)
        return iconv_close(converter);
    return error_set(error, -EBADMSG,
                     "unknown encoding %s; `iconv -l` lists them, such as windows-1252",
                     excerpt(span_of(name)).text);
}

/* Which settings are in force, of those that not every `format` can go with. */
struct conflicts {
    bool line_format, dump;
    bool delimiter, quotes, rows;
};

static int check_statement(void *context, const struct statement *statement, struct error *error)
{
    struct conflicts *conflicts = context;
    struct reading reading = {0};
    int r = apply(&reading, statement, error);

    if (statement->id == SETTING_FORMAT) {
        conflicts->line_format = reading.line_format;
        conflicts->dump = reading_is_dump(&reading);
    } else if (statement->id == SETTING_DELIMITER) {
        conflicts->delimiter = reading.delimiter_kind != DELIMITER_AUTO;
    } else if (statement->id == SETTING_QUOTES) {
        conflicts->quotes = reading.quotes == CHOICE_YES;
    } else if (statement->id == SETTING_ROWS) {
        conflicts->rows = reading.rows_path;
    }
    return r == 0 && reading.encoding ? check_encoding(reading.encoding, error) : r;
}

int reading_check(const struct schema *current, struct span text, bool append, struct error *error)
{
    struct conflicts conflicts = {0};

    /* A fault of the old settings is not this write's, which may be about to mend it. */
    for (enum setting_id id = 0; append && id < SETTINGS; id++)
        if (current->given[id])
            check_statement(&conflicts, current->given[id], error);

    int r = statements_check(text, check_statement, &conflicts, error);
    const char *other = conflicts.line_format && conflicts.delimiter ? "delimiter"
                        : conflicts.quotes                           ? "quotes yes"
                        : conflicts.rows                             ? "rows"
                                                                     : NULL;

    if (r < 0 || !other || !(conflicts.line_format || conflicts.dump))
        return r;
    return error_set(error, -EBADMSG,
                     "`format` already says how rows are split, so it cannot go with `%s`", other);
}

bool reading_is_null(const struct reading *reading, struct span text)
{
    for (size_t i = 0; reading->nulls && i < reading->nulls->word_count; i++)
        if (span_equal(reading->nulls->words[i].text, text))
            return true;
    return false;
}

/* The size of what may stand between thousands: the other mark, an apostrophe or a space. */
static size_t separator_size(char decimal_mark, struct span text)
{
    const struct span separators[] = {
        decimal_mark == '.' ? SPAN(",") : SPAN("."),
        SPAN("'"),
        SPAN("\u2019"),
        SPAN(" "),
        SPAN("\u00a0"),
        SPAN("\u202f"),
    };

    for (size_t i = 0; i < ARRAY_SIZE(separators); i++)
        if (span_starts_with(text, separators[i]))
            return separators[i].size;
    return 0;
}

/* Moves the digits at the start of `text` to `out`, and counts them. */
static size_t move_digits(struct span *text, char **out)
{
    size_t count = 0;

    while (count < text->size && is_digit(text->data[count]))
        *(*out)++ = text->data[count++];
    *text = span_from(*text, count);
    return count;
}

int reading_plain_number(char decimal_mark, struct span *text, struct arena *scratch)
{
    struct span rest = spelling_trim(*text);
    char *start = arena_alloc(scratch, rest.size), *out = start;

    if (!start)
        return -ENOMEM;
    if (rest.size > 0 && (rest.data[0] == '-' || rest.data[0] == '+')) {
        *out++ = rest.data[0];
        rest = span_from(rest, 1);
    }

    bool zero = span_starts_with(rest, SPAN("0"));
    size_t group = move_digits(&rest, &out), groups = 1;

    /* The last group has three digits. Those before it may have two, as in India. */
    for (size_t size; (size = separator_size(decimal_mark, rest)) > 0; groups++) {
        if (zero || group < MIN(groups, 2) || group > 3)
            return 0;
        rest = span_from(rest, size);
        group = move_digits(&rest, &out);
    }
    if (groups > 1 && group != 3)
        return 0;
    for (size_t i = 0; i < rest.size; i++) {
        if ((rest.data[i] == '.' || rest.data[i] == ',') && rest.data[i] != decimal_mark)
            return 0;
        *out++ = (char)(rest.data[i] == decimal_mark ? '.' : rest.data[i]);
    }
    *text = span_between(start, out);
    return 1;
}
