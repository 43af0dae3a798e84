/*
 * `expires` and `ttl` imply a column and its type. Those become statements of their own, so that
 * the shape of a dictionary stays when either setting is dropped.
 */
#include "dict/schema/schema_private.h"

#define DEFAULT_NAME SPAN("expires")

static int append_word(struct statement *statement, struct span text, struct error *error)
{
    for (size_t i = 0; i < statement->word_count; i++)
        if (span_equal(statement->words[i].text, text))
            return 0;
    if (statement->word_count == LIMIT_COLUMNS)
        return error_set(error, -EBADMSG, "`ttl` adds a column, and the limit is %d",
                         LIMIT_COLUMNS);

    struct word *words = reallocarray(statement->words, statement->word_count + 1, sizeof(*words));

    if (!words)
        return error_memory(error);
    statement->words = words;
    words[statement->word_count++] = (struct word){.text = text};
    return 0;
}

struct span schema_expiry_name(const struct full_schema *full)
{
    const struct statement *expires = schema_statement(full, SETTING_EXPIRES);

    if (expires)
        return expires->words[0].text;
    return schema_statement(full, SETTING_TTL) ? DEFAULT_NAME : (struct span){NULL, 0};
}

int schema_add_expiry_column(struct full_schema *full, struct error *error)
{
    struct statement *names = schema_statement(full, SETTING_COLUMNS);
    struct statement *values = schema_statement(full, SETTING_VALUES);

    if (!names || !schema_statement(full, SETTING_TTL) || schema_statement(full, SETTING_EXPIRES))
        return 0;
    return append_word(names, DEFAULT_NAME, error)
               ?: (values ? append_word(values, DEFAULT_NAME, error) : 0);
}

int schema_type_expiry_column(struct full_schema *full, struct column *column, struct error *error)
{
    if (column->type)
        return 0;

    struct word *words = calloc(2, sizeof(*words));

    if (!words)
        return error_memory(error);
    column->type = &type_datetime;
    words[0] = (struct word){span_of(column->name),
                             .quoted = digits_parse(span_of(column->name), &(uint64_t){0})};
    words[1] = (struct word){.text = span_of(column->type->name)};
    return schema_add(full, (struct statement){SETTING_TYPE, 0, 2, words}, error);
}

int word_duration(struct span word, uint64_t *seconds, struct error *error)
{
    static const char units[] = "smhd";
    static const uint64_t lengths[] = {1, 60, 3600, 86400}, longest = UINT64_C(36500) * 86400;
    const char *unit = word.size ? strchr(units, word.data[word.size - 1]) : NULL;

    if (!unit || !digits_parse((struct span){word.data, word.size - 1}, seconds) || *seconds == 0 ||
        *seconds > longest / lengths[unit - units])
        return error_set(error, -EBADMSG,
                         "%s is not a time from 1s to 36500d, such as 90s, 15m, 12h or 7d",
                         excerpt(word).text);
    *seconds *= lengths[unit - units];
    return 0;
}
