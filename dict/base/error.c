#include "dict/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "dict/base/utf8.h"

#define EXCERPT_BYTES 60

int(error_set)(struct error *error, int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
    return code;
}

int error_prefix(struct error *error, int code, const char *format, ...)
{
    struct error prefix, cause = *error;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(prefix.message, sizeof(prefix.message), format, arguments);
    va_end(arguments);
    return error_set(error, code, "%s%s", prefix.message, cause.message);
}

int error_append(struct error *error, int code, const char *format, ...)
{
    size_t size = strlen(error->message);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error->message + size, sizeof(error->message) - size, format, arguments);
    va_end(arguments);
    return code;
}

int(error_memory)(struct error *error)
{
    return error_set(error, -ENOMEM, "out of working memory: raise work_mem, or run less at once");
}

struct excerpt excerpt(struct span text)
{
    struct excerpt result;
    char *out = result.text;
    size_t size = MIN(text.size, EXCERPT_BYTES);

    _Static_assert(EXCERPT_BYTES * sizeof(char[4]) + sizeof("\"\"...") <= sizeof(result.text),
                   "every byte may need an escape");
    while (size < text.size && size > EXCERPT_BYTES - 3 && utf8_continues(text.data[size]))
        size--;

    *out++ = '"';
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text.data[i];

        if (byte == '\t' || byte == '\n' || byte == '\r')
            out += sprintf(out, "\\%c", byte == '\t' ? 't' : byte == '\n' ? 'n' : 'r');
        else if (byte < ' ' || byte == 0x7f)
            out += sprintf(out, "\\x%02x", byte);
        else
            *out++ = (char)byte;
    }
    sprintf(out, "\"%s", size < text.size ? "..." : "");
    return result;
}
