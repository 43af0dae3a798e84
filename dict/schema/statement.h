/*
 * A schema's text is a list of statements: a setting's name, then its words. The schema itself
 * works out those that shape the rows. It only keeps those that say how files are read.
 */
#pragma once

#include "dict/base/error.h"

/* In the order in which they are written out. */
enum setting_id {
    SETTING_COLUMNS,
    SETTING_KEY,
    SETTING_VALUES,
    SETTING_TYPE,
    SETTING_RANGE,
    SETTING_MATCH,
    SETTING_DUPLICATES,
    SETTING_MERGE,
    SETTING_COUNT,
    SETTING_DEFAULT, /* the first that is no part of the shape */
    SETTING_INDEX,
    SETTING_PARENT,
    SETTING_EXPIRES,
    SETTING_TTL,
    SETTING_FORMAT,
    SETTING_HEADER,
    SETTING_DELIMITER,
    SETTING_QUOTES,
    SETTING_ESCAPES,
    SETTING_COMMENT,
    SETTING_SKIP,
    SETTING_TRIM,
    SETTING_ENCODING,
    SETTING_NULL,
    SETTING_DECIMAL_MARK,
    SETTING_DATE_ORDER,
    SETTING_ROWS,
    SETTING_SHORT_ROWS,
    SETTING_LONG_ROWS,
    SETTING_BAD_ROWS,
    SETTING_MIN_ROWS, /* the first of the safeguards: see schema_adopt */
    SETTING_KEEP,
    SETTINGS,
};

struct word {
    struct span text; /* also terminated */
    bool quoted;      /* so a name, even if it is all digits */
};

struct statement {
    enum setting_id id;
    size_t line; /* 0 unless it is from the text that the user has just written */
    size_t word_count;
    struct word *words; /* after the setting's name */
};

/* The choices for word_choose. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The index of a word among `choices`, in any letter case. Else -EBADMSG, naming the nearest. */
int word_choose(struct span word, const char *const *choices, struct error *error);
int word_number(struct span word, uint64_t *number, struct error *error);

/* Whether there is a statement, and its first word is one of these. */
bool statement_says(const struct statement *statement, const char *const *words);

typedef int statement_check(void *context, const struct statement *statement, struct error *error);

/* Has `check` look at each statement of a text. A failure names its line. */
int statements_check(struct span text, statement_check *check, void *context, struct error *error);

/* Puts a statement's place in front of the message. */
int statement_blame(const struct statement *statement, int code, struct error *error);
