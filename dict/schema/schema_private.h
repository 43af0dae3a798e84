/*
 * Inside a schema. Its source is a list of statements, one for each setting given, from which
 * everything else is worked out. So writing it out and reading it back cannot lose anything.
 *
 *   schema_text.c      text to statements, and back
 *   schema_setting.c   the table of settings
 *   schema_shape.c     statements to columns, keys and values
 *   schema.c           one schema from another
 */
#pragma once

#include "dict/base/digits.h"
#include "dict/base/limit.h"
#include "dict/schema/schema.h"

/* A `min_share` of 100%. */
#define WHOLE_SHARE 10000

/* Which words of a setting refer to columns. */
enum references {
    REFERS_TO_NONE,
    REFERS_TO_FIRST, /* and each column has a statement of its own */
    REFERS_TO_ALL,
};

struct setting {
    const char *name;
    const char *usage;
    size_t least, most; /* words */
    enum references references;

    /* Checks the last word and puts it in force, for `column` if it refers to one. May be NULL. */
    int (*apply)(struct schema *schema, struct column *column, struct span word,
                 struct error *error);
    const char *preset; /* the word that is shown while no statement gives one, or NULL */
};

extern const struct setting settings[SETTINGS];

struct full_schema {
    struct schema schema;
    _Atomic unsigned references;
    statement_check *check; /* of each statement that is read, or NULL */
    void *check_context;
    struct arena texts;
    struct buffer statements;
    struct column *columns;       /* the files', then the count */
    const struct column **arrays; /* parts, values and slots */
};

static inline struct statement *schema_statements(const struct full_schema *full, size_t *count)
{
    *count = full->statements.size / sizeof(struct statement);
    return (struct statement *)full->statements.data;
}

/* How many words, from the first, refer to columns. */
static inline size_t statement_references(const struct statement *statement)
{
    enum references references = settings[statement->id].references;

    return references == REFERS_TO_ALL ? statement->word_count : references == REFERS_TO_FIRST;
}

/* Whether a word could be the number of a column, which 1960 cannot. */
static inline bool word_may_be_number(struct word word)
{
    uint64_t number;

    return !word.quoted && digits_parse(word.text, &number) && number <= LIMIT_COLUMNS;
}

/* The last statement of a setting, or NULL. */
struct statement *schema_statement(const struct full_schema *full, enum setting_id id);

/* Adds a statement in place of any that it overrules, and applies it. Takes over its words. */
int schema_add(struct full_schema *full, struct statement statement, struct error *error);

/* Drops the statements that later ones overrule, once their words name columns in one way. */
void schema_prune(struct full_schema *full);

/* Adds the statements of a text. */
int schema_read(struct full_schema *full, struct span text, struct error *error);

/* A terminated copy, or NULL data. */
struct span schema_keep(struct full_schema *full, struct span text);

/* Writes every statement and preset, and as comments the key and values that none gives. */
void schema_write(const struct full_schema *full, struct buffer *out);

/* Works out the columns, if a statement names them. Conflicts fail with `conflict`, an errno. */
int schema_shape(struct full_schema *full, int conflict, struct error *error);

/* The name of the column that holds each row's end, or NULL data. */
struct span schema_expiry_name(const struct full_schema *full);

/* These make statements of what `ttl` and `expires` imply. The second moves the statements. */
int schema_add_expiry_column(struct full_schema *full, struct error *error);
int schema_type_expiry_column(struct full_schema *full, struct column *column, struct error *error);

/* Reads a number and a unit: s, m, h or d. */
int word_duration(struct span word, uint64_t *seconds, struct error *error);

/* The name of a column without one: `key` and `value` if `pair`, else c1, c2, ... */
struct stand_in {
    char name[24];
};

struct stand_in stand_in(size_t index, bool pair);
