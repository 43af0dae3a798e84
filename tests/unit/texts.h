/* Schemas and cells from text and back, for the tests of types, schemas, merges and ranges. */
#pragma once

#include "dict/schema/key.h"
#include "tests/unit/check.h"

static inline const struct schema *schema_of(const char *settings)
{
    const struct schema *schema = NULL;
    struct error error;

    if (schema_parse(span_of(settings), &schema, &error) < 0)
        fail_msg("%s: %s", settings, error.message);
    return schema;
}

static inline struct cell cell_of(const struct column *column, const char *text,
                                  struct arena *arena)
{
    struct cell cell = CELL_EMPTY;
    struct error error;

    if (column_parse(column, span_of(text), arena, &cell, &error) < 0)
        fail_msg("%s", error.message);
    return cell;
}

/* A buffer's text, terminated, for as long as the arena lasts. */
static inline const char *string_of(struct buffer *text, struct arena *arena)
{
    buffer_put_byte(text, '\0');

    const char *string = arena_copy(arena, buffer_span(text));

    buffer_free(text);
    return string;
}

static inline const char *text_of(const struct column *column, struct cell cell,
                                  struct arena *arena)
{
    struct buffer text = {0};

    column_format(column, cell, &text);
    return string_of(&text, arena);
}

static inline void assert_says(const struct error *error, const char *part)
{
    if (!strstr(error->message, part))
        fail_msg("expected '%s' in '%s'", part, error->message);
}
