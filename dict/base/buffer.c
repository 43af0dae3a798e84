#include "dict/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "dict/base/digits.h"

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    grant_release(buffer->grant, buffer->capacity);
    *buffer = (struct buffer){.grant = buffer->grant};
}

static bool resize(struct buffer *buffer, size_t capacity)
{
    size_t more = capacity - buffer->capacity;

    if (!grant_charge(buffer->grant, more))
        return false;

    char *data = realloc(buffer->data, capacity + SLACK);

    if (!data) {
        grant_release(buffer->grant, more);
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

char *buffer_grow(struct buffer *buffer, size_t more)
{
    size_t needed = buffer->size + more;
    size_t ample = MAX(buffer->capacity + buffer->capacity / 2, 64);

    if (more > SIZE_MAX / 4 || !resize(buffer, MAX(needed, ample))) {
        buffer->failed = true;
        return NULL;
    }
    return buffer->data + buffer->size;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *room = buffer_extend(buffer, size);

    if (!room)
        return;
    va_start(arguments, format);
    vsnprintf(room, size + 1, format, arguments); /* the terminator lands in the slack */
    va_end(arguments);
}

void buffer_put_number(struct buffer *buffer, uint64_t number)
{
    char *room = buffer_reserve(buffer, DIGITS_MOST);

    if (room)
        buffer->size += (size_t)(digits_write(number, room) - room);
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    if (size == 0)
        return;
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
}
