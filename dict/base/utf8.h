/* UTF-8, strictly: no overlong forms, no surrogates, nothing past U+10FFFF. */
#pragma once

#include "dict/base/util.h"

#define UTF8_BOM SPAN("\xef\xbb\xbf")
#define UTF8_MOST 4 /* bytes of one character */

/* Whether a byte is one that cannot start a character. */
static inline bool utf8_continues(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* The size of the character that starts a text which is not empty, or 0 if it is malformed. */
size_t utf8_decode(struct span text, uint32_t *code);

/* Writes a character, and returns its end. */
char *utf8_encode(uint32_t code, char *out);

/* The size of the longest prefix that is valid. */
size_t utf8_valid_size(struct span text);
