#include "loader/read/doubt.h"

#include <inttypes.h>

static const char *const messages[DOUBTS] = {
    [DOUBT_NOT_UTF8] = "is not UTF-8. Its bytes are kept, but JSON shows them as U+FFFD; a setting "
                       "such as `encoding windows-1252` would convert them",
    [DOUBT_NULL_AS_TEXT] = "has a cell \\N, kept as text; `escapes yes` makes it null",
    [DOUBT_OCTAL] = "has \\0 before a digit, read as octal; if ClickHouse wrote it, that is a NUL "
                    "and a digit, and `format clickhouse` reads it so",
    [DOUBT_PADDED_KEY] = "has a key that starts or ends with a blank, which is kept; `trim yes` "
                         "drops such blanks",
    [DOUBT_KEPT_MARKER] = "has the comment's marker within a row, kept as text since no blank "
                          "follows it",
    [DOUBT_THOUSANDS] = "has a number like 1.234, read as thousands under `decimal_mark ,`. If the "
                        "file is an export of dictfs, that is wrong: load its rows.jsonl instead",
};

/* The first cell that is \N, or NULL. */
static const char *find_null(const struct dialect *dialect, struct span text)
{
    const char *end = text.data + text.size;

    for (const char *at = text.data; (at = memchr(at, '\\', (size_t)(end - at))); at++)
        if (end - at >= 2 && at[1] == 'N' &&
            (at == text.data || is_line_end(at[-1]) || at[-1] == dialect->delimiter) &&
            (end - at == 2 || is_line_end(at[2]) || at[2] == dialect->delimiter))
            return at;
    return NULL;
}

/* The first escape that PostgreSQL and ClickHouse would read differently, or NULL. */
static const char *find_octal(struct span text)
{
    const char *end = text.data + text.size;

    for (const char *at = text.data;
         end - at > 2 && (at = memchr(at, '\\', (size_t)(end - at - 2))); at += 2)
        if (at[1] == '0' && at[2] >= '0' && at[2] <= '7')
            return at;
    return NULL;
}

void doubts_find(const struct file_table *table, struct chunk *chunk, unsigned told)
{
    struct span text = chunk->rest;
    size_t valid = told & 1U << DOUBT_NOT_UTF8 ? text.size : utf8_valid_size(text);

    if (valid < text.size)
        chunk->doubts[DOUBT_NOT_UTF8] = text.data + valid;
    if (table->format != &format_delimited || source_is_question(table->source))
        return;
    if (table->dialect.escapes == ESCAPES_NONE && !(told & 1U << DOUBT_NULL_AS_TEXT) &&
        !reading_is_null(&table->source->reading, SPAN("\\N")))
        chunk->doubts[DOUBT_NULL_AS_TEXT] = find_null(&table->dialect, text);
    if (table->dialect.escapes == ESCAPES_USUAL && !(told & 1U << DOUBT_OCTAL))
        chunk->doubts[DOUBT_OCTAL] = find_octal(text);
}

unsigned doubts_tell(const struct source *source, struct chunk *chunk, unsigned told)
{
    for (enum doubt doubt = 0; doubt < DOUBTS; doubt++) {
        if (!chunk->doubts[doubt] || told & 1U << doubt)
            continue;
        told |= 1U << doubt;
        source_warn(source, "line %" PRIu64 " %s", chunk_line(chunk, chunk->doubts[doubt]),
                    messages[doubt]);
    }
    return told;
}
