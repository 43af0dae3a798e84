#include "dict/coding/tokens.h"

/* A copy of this fixed size is two instructions, and most tokens need only one. */
#define STRIDE 32

/* How much of a text is decoded before it is compared. */
#define PIECE_SIZE 256

_Static_assert(STRIDE <= SLACK, "a copy may overshoot its text");

void tokens_read(struct unpacker *in, struct tokens *tokens)
{
    tokens->count = (uint32_t)unpack_varint(in, 1U << MOST_TOKEN_BITS);
    if (tokens->count == 0)
        return;
    in->failed |= tokens->count < BYTE_TOKENS;
    tokens->bits = bit_width(tokens->count - 1);
    tokens->heap_size = (uint32_t)unpack_varint(in, UINT32_MAX >> 8);
    tokens->entries = unpack_bytes(in, tokens->count * sizeof(uint32_t));
    tokens->heap = unpack_bytes(in, tokens->heap_size);
}

/* A code has at least 8 bits, so the spare ones in the last byte are never taken for one. */
ALWAYS_INLINE bool has_code(const struct tokens *tokens, struct span coded, size_t bit)
{
    return bit + tokens->bits <= 8 * coded.size;
}

ALWAYS_INLINE struct span token_of(const struct tokens *tokens, struct span coded, size_t bit)
{
    return token_at(tokens, load32(coded.data + bit / 8) >> bit % 8 & ((1U << tokens->bits) - 1));
}

ALWAYS_INLINE void copy_token(char *to, struct span token)
{
    size_t done = 0;

    do
        memcpy(to + done, token.data + done, STRIDE);
    while (UNLIKELY((done += STRIDE) < token.size));
}

struct span tokens_decode(const struct tokens *tokens, struct span coded, struct arena *scratch)
{
    const struct tokens copy = *tokens; /* which the compiler knows that no store changes */
    size_t size = 0, done = 0;

    for (size_t bit = 0; has_code(&copy, coded, bit); bit += copy.bits)
        size += token_of(&copy, coded, bit).size;

    char *text = arena_alloc(scratch, size);

    for (size_t bit = 0; text && has_code(&copy, coded, bit); bit += copy.bits) {
        struct span token = token_of(&copy, coded, bit);

        token.size = MIN(token.size, size - done);
        copy_token(text + done, token);
        done += token.size;
    }
    return (struct span){text, done};
}

bool tokens_spell(const struct tokens *tokens, struct span coded, struct span text)
{
    const struct tokens copy = *tokens;
    char piece[PIECE_SIZE + UINT8_MAX + STRIDE];
    size_t bit = 0;

    while (has_code(&copy, coded, bit)) {
        size_t size = 0;

        for (; size < PIECE_SIZE && has_code(&copy, coded, bit); bit += copy.bits) {
            struct span token = token_of(&copy, coded, bit);

            copy_token(piece + size, token);
            size += token.size;
        }
        if (!span_starts_with(text, (struct span){piece, size}))
            return false;
        text = span_from(text, size);
    }
    return text.size == 0;
}
