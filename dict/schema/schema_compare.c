/* Which settings differ between two schemas, in words for the log. */
#include <stdio.h>

#include "dict/schema/schema.h"

/* Of a longer setting, such as a thousand columns, only the start is quoted. */
#define LONGEST_QUOTED 80

static struct span take_line(struct span *text)
{
    const char *end = memchr(text->data, '\n', text->size);
    struct span line = {text->data, (size_t)(end - text->data)};

    *text = span_from(*text, line.size + 1);
    return line;
}

static bool has_line(struct span text, struct span line)
{
    while (text.size > 0)
        if (span_equal(take_line(&text), line))
            return true;
    return false;
}

/* Appends `label` and the settings of `text` that `other` lacks, if there are any. */
static void put_missing(const char *label, struct span text, struct span other, struct buffer *out)
{
    for (bool first = true; text.size > 0;) {
        struct span line = take_line(&text);

        if (line.data[0] == '#' || has_line(other, line))
            continue;
        buffer_printf(out, "%s%s `%.*s%s`",
                      !first      ? ","
                      : out->size ? "; "
                                  : "",
                      first ? label : "", (int)MIN(line.size, LONGEST_QUOTED), line.data,
                      line.size > LONGEST_QUOTED ? "..." : "");
        first = false;
    }
}

int schema_compare(const struct schema *before, const struct schema *after,
                   struct schema_changes *changes, struct error *error)
{
    CLEANUP(buffer_free) struct buffer old = {0};
    CLEANUP(buffer_free) struct buffer new = {0};
    CLEANUP(buffer_free) struct buffer words = {0};

    schema_format(before, &old);
    schema_format(after, &new);
    if (old.failed || new.failed)
        return error_memory(error);
    put_missing("now", buffer_span(&new), buffer_span(&old), &words);
    put_missing("no longer", buffer_span(&old), buffer_span(&new), &words);
    buffer_put_byte(&words, '\0');
    if (words.failed)
        return error_memory(error);
    snprintf(changes->text, sizeof(changes->text), "%s", words.data);
    return 0;
}
