/*
 * Tokens are the substrings that recur in a column. A text is coded as the numbers of the tokens
 * that spell it, each in the same number of bits. So any text can be decoded alone, by copying.
 *
 * The table is read in place: for each token 4 bytes, offset << 8 | size, and then a heap. The
 * first 256 tokens are the single bytes.
 */
#pragma once

#include "dict/base/arena.h"
#include "dict/base/bits.h"

#define BYTE_TOKENS 256
#define MOST_TOKEN_BITS 16
#define MOST_TOKEN_SIZE 128

/* This much after a table must be readable, since tokens are copied in strides. */
#define TOKENS_PADDING (2 * MOST_TOKEN_SIZE + 32)

struct tokens {
    const char *entries;
    const char *heap;
    uint32_t count; /* 0 if there is no table */
    uint32_t heap_size;
    unsigned bits;
};

void tokens_read(struct unpacker *in, struct tokens *tokens);

/* Safe on any bytes. */
ALWAYS_INLINE struct span token_at(const struct tokens *tokens, size_t number)
{
    uint32_t entry = load32(tokens->entries + MIN(number, tokens->count - 1) * sizeof(entry));

    return (struct span){tokens->heap + MIN(entry >> 8, tokens->heap_size), (uint8_t)entry};
}

/* These read up to 8 bytes past `coded`. */

/* The text's data is NULL if `scratch` has no room. */
struct span tokens_decode(const struct tokens *tokens, struct span coded, struct arena *scratch);

bool tokens_spell(const struct tokens *tokens, struct span coded, struct span text);
