/* Finds where the plain strings and the integers of JSON end, many bytes at a time. */
#pragma once

#include "loader/text/scan.h"

/* The first quote, backslash or control character, or `end`. */
ALWAYS_INLINE const char *json_find_special(const char *at, const char *end)
{
#ifdef __SSE2__
    for (; end - at >= (ptrdiff_t)sizeof(lanes_t); at += sizeof(lanes_t)) {
        lanes_t lanes = lanes_load(at);
        int found = _mm_movemask_epi8(
            (__m128i)((lanes == '"') | (lanes == '\\') | ((lanes & (signed char)-' ') == 0)));

        if (LIKELY(found))
            return at + __builtin_ctz((unsigned)found);
    }
#endif
    while (at < end && *at != '"' && *at != '\\' && (uint8_t)*at >= ' ')
        at++;
    return at;
}

ALWAYS_INLINE const char *json_past_digits(const char *at, const char *end)
{
#ifdef __SSE2__
    for (; end - at >= (ptrdiff_t)sizeof(lanes_t); at += sizeof(lanes_t)) {
        lanes_t lanes = lanes_load(at);
        int found = _mm_movemask_epi8((__m128i)((lanes < '0') | (lanes > '9')));

        if (found)
            return at + __builtin_ctz((unsigned)found);
    }
#endif
    while (at < end && is_digit(*at))
        at++;
    return at;
}
