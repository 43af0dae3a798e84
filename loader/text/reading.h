/* What a schema's settings say about how files are written. */
#pragma once

#include "dict/base/spelling.h"
#include "dict/schema/schema.h"

enum choice {
    CHOICE_AUTO,
    CHOICE_NO,
    CHOICE_YES,
};

enum delimiter_kind {
    DELIMITER_AUTO,
    DELIMITER_NONE,
    DELIMITER_BLANKS,
    DELIMITER_BYTE,
};

/* Whose rules a backslash follows. */
enum escapes {
    ESCAPES_NONE,
    ESCAPES_USUAL, /* `escapes yes`: what PostgreSQL and ClickHouse have between them */
    ESCAPES_POSTGRES,
    ESCAPES_CLICKHOUSE,
};

/* The names of the last two, which `format` takes. */
#define DUMPS "postgres", "clickhouse"

/* All zeros is the default of every setting. */
struct reading {
    enum choice header;
    enum choice quotes;
    enum delimiter_kind delimiter_kind;
    char delimiter;
    enum escapes escapes;
    bool trim;
    bool pad_short_rows, cut_long_rows, skip_bad_rows;
    char decimal_mark; /* or 0 */
    uint64_t skip;

    /* Each of these may be NULL. */
    const char *comment;
    const char *encoding;
    const char *rows_path;
    const struct statement *nulls;
    const struct line_format *line_format;
};

/* Whether a program dumped the text, so that it has no title, padding or quotes to look for. */
static inline bool reading_is_dump(const struct reading *reading)
{
    return reading->escapes > ESCAPES_USUAL;
}

/* Borrows from the schema. Fails with -EBADMSG for a statement that reading_check would refuse. */
int reading_init(struct reading *reading, const struct schema *schema, struct error *error);

/* Checks these settings in a write to `schema`, which adds to those of `current` if `append`. */
int reading_check(const struct schema *current, struct span text, bool append, struct error *error);

/* Takes a delimiter as the `delimiter` setting spells it. */
int reading_set_delimiter(struct reading *reading, struct span word, struct error *error);

/* Whether the dictionary's TSV has backslash escapes, in what is read and in what is shown. */
static inline bool reading_has_escapes(const struct schema *schema)
{
    return statement_says(schema->given[SETTING_ESCAPES], WORDS("yes")) ||
           statement_says(schema->given[SETTING_FORMAT], WORDS(DUMPS));
}

/* Whether `null` lists a cell's text. */
bool reading_is_null(const struct reading *reading, struct span text);

/*
 * Rewrites a number that follows `decimal_mark` with a point and no groups, in `scratch`. Returns
 * 1, or 0 if a mark is out of place, or -ENOMEM. Any other text is left for its type to judge.
 */
int reading_plain_number(char decimal_mark, struct span *text, struct arena *scratch);
