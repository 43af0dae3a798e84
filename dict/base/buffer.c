#include "dict/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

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

#define EIGHT_DIGITS 100000000U
#define ASCII_ZEROS UINT64_C(0x3030303030303030)

/*
 * The digits of a number below 10^8, one a byte and the first lowest. Each step splits every lane
 * in two: 10486 / 2^20 divides by 100 exactly up to 9999, and 103 / 2^10 by 10 up to 99.
 */
static uint64_t spread_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);

    return tens | (twos - 10 * tens) << 8;
}

void buffer_put_number(struct buffer *buffer, uint64_t number)
{
    uint64_t groups[2];
    size_t count = 0;

    for (; number >= EIGHT_DIGITS; number /= EIGHT_DIGITS)
        groups[count++] = number % EIGHT_DIGITS;

    uint64_t first = spread_digits(number);
    size_t zeros = (size_t)__builtin_ctzll(first | UINT64_C(1) << 56) / 8;
    char *room = buffer_extend(buffer, 8 - zeros + 8 * count);

    if (!room)
        return;
    store64(room, (first | ASCII_ZEROS) >> 8 * zeros); /* the slack absorbs the excess */
    for (room += 8 - zeros; count > 0; room += 8)
        store64(room, spread_digits(groups[--count]) | ASCII_ZEROS);
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    if (size == 0)
        return;
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
}
