/* Finds bytes in text, many at a time. A line ends with LF, CRLF or a CR alone. */
#pragma once

#include "dict/base/spelling.h"
#include "dict/base/utf8.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define SCAN_WIDTH 32

static inline bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static inline bool is_space(char byte)
{
    return is_blank(byte) || is_line_end(byte);
}

/* Bit i is set if bytes[i] is CR, LF, `a` or `b`. Reads SCAN_WIDTH bytes. */
static inline uint32_t scan_stops_portable(const char *bytes, char a, char b)
{
    uint32_t stops = 0;

    for (unsigned i = 0; i < SCAN_WIDTH; i++)
        stops |= (uint32_t)(is_line_end(bytes[i]) || bytes[i] == a || bytes[i] == b) << i;
    return stops;
}

/* Sixteen bytes that the compiler works on at once. A comparison gives -1 or 0 in each. */
typedef signed char lanes_t __attribute__((vector_size(16)));

ALWAYS_INLINE lanes_t lanes_load(const char *bytes)
{
    lanes_t lanes;

    memcpy(&lanes, bytes, sizeof(lanes));
    return lanes;
}

ALWAYS_INLINE uint32_t scan_stops(const char *bytes, char a, char b)
{
#ifdef __SSE2__
    lanes_t low = lanes_load(bytes), high = lanes_load(bytes + sizeof(low));

    low = (low == '\n') | (low == '\r') | (low == (signed char)a) | (low == (signed char)b);
    high = (high == '\n') | (high == '\r') | (high == (signed char)a) | (high == (signed char)b);
    return (uint32_t)_mm_movemask_epi8((__m128i)low) | (uint32_t)_mm_movemask_epi8((__m128i)high)
                                                           << sizeof(low);
#else
    return scan_stops_portable(bytes, a, b);
#endif
}

/* How many lines end in the text. */
uint64_t scan_count_lines(struct span text);

/* Takes the first line off `text`, and returns it without its end. */
struct span scan_line(struct span *text);

/* Takes the bytes up to the first blank off `text`, and the blanks after them. */
struct span scan_field(struct span *text);

/* The size of the text up to and including its last line end. */
size_t scan_whole_lines(struct span text);

/* The text without the blanks and line ends at its start; and at both its ends. */
struct span scan_past_space(struct span text);
struct span scan_trim(struct span text);
