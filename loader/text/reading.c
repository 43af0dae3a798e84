#include "loader/text/reading.h"

#include <iconv.h>

#include "dict/base/spelling.h"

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

static int apply(struct reading *reading, const struct statement *statement, struct error *error)
{
    struct span word = statement->word_count ? statement->words[0].text : SPAN("");

    switch (statement->id) {
    case SETTING_HEADER:
        return read_choice(word, &reading->header, error);
    case SETTING_DELIMITER:
        return reading_set_delimiter(reading, word, error);
    case SETTING_QUOTES:
        return read_choice(word, &reading->quotes, error);
    case SETTING_ESCAPES:
        return read_flag(word, "no", "yes", &reading->escapes, error);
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
    return 0;
}

/* Only a new encoding is looked up: a stored schema must open on a host that knows fewer. */
static int check(const struct statement *statement, struct error *error)
{
    struct reading reading = {0};
    int r = apply(&reading, statement, error);

    if (r < 0 || !reading.encoding)
        return r;

    iconv_t converter = iconv_open("UTF-8", reading.encoding);

    if ((intptr_t)converter != -1)
        return iconv_close(converter);
    return error_set(error, -EBADMSG,
                     "unknown encoding %s; `iconv -l` lists them, such as windows-1252",
                     excerpt(span_of(reading.encoding)).text);
}

int reading_check(struct span text, struct error *error)
{
    return statements_check(text, check, error);
}

bool reading_has_escapes(const struct schema *schema)
{
    const struct statement *escapes = schema->given[SETTING_ESCAPES];

    return escapes && spelling_alike(escapes->words[0].text, SPAN("yes"));
}
