#include "fs/text/name.h"

#include <strings.h>

#define EMPTY_NAME SPAN("%-")
#define ESCAPE_SIZE 3

static const struct escape {
    char byte;
    char text[ESCAPE_SIZE + 1];
} escapes[] = {{'/', "%2F"}, {'%', "%25"}, {'.', "%2E"}, {'\0', "%00"}};

/* The escape that a text starts with, or NULL. */
static const struct escape *escape_at(struct span text)
{
    if (text.size < ESCAPE_SIZE || text.data[0] != '%')
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(escapes); i++)
        if (strncasecmp(text.data, escapes[i].text, ESCAPE_SIZE) == 0)
            return &escapes[i];
    return NULL;
}

struct span name_decode(struct span name, char *key)
{
    size_t size = 0;

    if (span_equal(name, EMPTY_NAME))
        return (struct span){key, 0};
    while (name.size) {
        const struct escape *escape = escape_at(name);

        key[size++] = *(escape ? &escape->byte : name.data);
        name = span_from(name, escape ? ESCAPE_SIZE : 1);
    }
    return (struct span){key, size};
}

static bool needs_escape(struct span key, size_t at)
{
    if (span_equal(key, SPAN(".")) || span_equal(key, SPAN("..")))
        return true;
    if (key.data[at] == '%')
        return escape_at(span_from(key, at)) || span_equal(key, EMPTY_NAME);
    return key.data[at] == '/' || key.data[at] == '\0';
}

void name_encode(struct span key, struct buffer *out)
{
    if (key.size == 0)
        buffer_put(out, EMPTY_NAME);
    for (size_t at = 0; at < key.size; at++) {
        if (!needs_escape(key, at)) {
            buffer_put_byte(out, key.data[at]);
            continue;
        }
        for (size_t i = 0; i < ARRAY_SIZE(escapes); i++)
            if (escapes[i].byte == key.data[at])
                buffer_put(out, span_of(escapes[i].text));
    }
}
