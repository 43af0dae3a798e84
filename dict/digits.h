/* Plain decimal integers, the texts that an untyped column holds as numbers. */
#pragma once

#include "dict/cell.h"

/* True for the one way to write each of 0 to 2^64-1: digits only, and no leading zero. */
static inline bool digits_parse(struct span text, uint64_t *result)
{
    uint64_t number = 0;

    if (text.size == 0 || (text.size > 1 && text.data[0] == '0'))
        return false;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = (unsigned)(uint8_t)text.data[i] - '0';

        if (digit > 9 || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, digit, &number))
            return false;
    }
    *result = number;
    return true;
}

/* The cell of a text in an untyped column. */
static inline struct cell cell_of_text(struct span text)
{
    uint64_t number;

    return digits_parse(text, &number) ? cell_number(number) : cell_bytes(CELL_BYTES, text);
}
