/* Words as people type them: padded, in either letter case, or slightly wrong. */
#pragma once

#include "dict/base/util.h"

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline char spelling_lower(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

static inline struct span spelling_trim(struct span text)
{
    while (text.size > 0 && is_blank(text.data[0]))
        text = span_from(text, 1);
    while (text.size > 0 && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* The value of a hexadecimal digit, or 16. */
static inline unsigned spelling_hex_digit(char byte)
{
    unsigned digit = (unsigned)(uint8_t)byte - '0', letter = ((uint8_t)byte | 0x20U) - 'a';

    return digit < 10 ? digit : letter < 6 ? letter + 10 : 16;
}

/* Equal but for letter case and padding. */
bool spelling_alike(struct span a, struct span b);

/* Finds the valid word nearest to a wrong one. Set `wrong`, zero the rest, and offer each. */
struct suggestion {
    struct span wrong;
    const char *word;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);
