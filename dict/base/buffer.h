/*
 * A growing array of bytes, charged to a grant. A zeroed buffer is empty and charges nothing.
 *
 * Failure is sticky: append freely, then ask buffer_status once.
 */
#pragma once

#include <errno.h>

#include "dict/base/budget.h"

/* Bytes past the end of every buffer and arena block that wide loads and stores may touch. */
#define SLACK 64

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
    struct grant *grant;
    bool failed;
};

/* Leaves the buffer empty and ready for use. */
void buffer_free(struct buffer *buffer);

/* The slow path of buffer_reserve. */
char *buffer_grow(struct buffer *buffer, size_t more);

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF(2, 3);
void buffer_put_number(struct buffer *buffer, uint64_t number);

/* Drops the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);

/* Returns room for `more` bytes at the end without counting them in, or NULL. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
    if (LIKELY(buffer->data && more <= buffer->capacity - buffer->size))
        return buffer->data + buffer->size;
    return buffer_grow(buffer, more);
}

/* Adds `more` uninitialised bytes and returns them, or NULL. */
static inline void *buffer_extend(struct buffer *buffer, size_t more)
{
    char *room = buffer_reserve(buffer, more);

    if (LIKELY(room))
        buffer->size += more;
    return room;
}

static inline void buffer_put(struct buffer *buffer, struct span bytes)
{
    char *room = buffer_extend(buffer, bytes.size);

    if (LIKELY(room && bytes.size))
        memcpy(room, bytes.data, bytes.size);
}

static inline void buffer_put_byte(struct buffer *buffer, char byte)
{
    char *room = buffer_extend(buffer, 1);

    if (LIKELY(room))
        *room = byte;
}

static inline void buffer_clear(struct buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

/* Empties the buffer and returns it as an uninitialised array, or NULL. */
static inline void *buffer_array(struct buffer *buffer, size_t count, size_t element_size)
{
    buffer_clear(buffer);
    return buffer_extend(buffer, count * element_size);
}

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data ? buffer->data : "", buffer->size};
}

static inline int buffer_status(const struct buffer *buffer)
{
    return buffer->failed ? -ENOMEM : 0;
}
