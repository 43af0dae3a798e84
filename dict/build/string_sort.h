/* Sorts strings of bytes that lie end to end, each with a number that it carries along. */
#pragma once

#include "dict/base/util.h"

/* A string starts with eight bytes: its number << this, plus its size. */
#define STRING_SIZE_BITS 25
#define STRING_HEAD_SIZE 8

static inline char *string_put(char *to, uint64_t number, struct span bytes)
{
    store64(to, number << STRING_SIZE_BITS | bytes.size);
    return copy_short(to + STRING_HEAD_SIZE, bytes) + bytes.size;
}

static inline uint64_t string_number(const char *string)
{
    return load64(string) >> STRING_SIZE_BITS;
}

static inline struct span string_bytes(const char *string)
{
    return (struct span){string + STRING_HEAD_SIZE, load64(string) % (1U << STRING_SIZE_BITS)};
}

struct sorted_string {
    uint64_t word; /* the sort's own */
    const char *string;
};

/*
 * Sets `sorted` to the `count` strings from `strings` on, in order. Eight bytes after the last must
 * be readable. It needs no other memory.
 */
void strings_sort(const char *strings, size_t count, struct sorted_string *sorted);
