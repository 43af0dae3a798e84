/* Streams of bits, least significant first, and of variable-length integers. */
#pragma once

#include "dict/base/buffer.h"

/* The low `width` bits, for 0 to 64. */
ALWAYS_INLINE uint64_t bits_mask(unsigned width)
{
    return ((UINT64_C(1) << width / 2) << (width - width / 2)) - 1;
}

/* What one 8-byte load is sure to yield, wherever in a byte it starts. */
#define BITS_PER_LOAD 57

/* Reads `width` bits, and may touch 9 bytes. */
ALWAYS_INLINE uint64_t bits_get(const char *stream, uint64_t bit, unsigned width)
{
    const char *at = stream + bit / 8;
    unsigned skip = bit % 8;
    uint64_t value = load64(at) >> skip;

    if (LIKELY(width <= BITS_PER_LOAD))
        return value & ((UINT64_C(1) << width) - 1);
    return (value | (uint64_t)(uint8_t)at[8] << 1 << (63 - skip)) & bits_mask(width);
}

static inline uint64_t bits_size(uint64_t bits)
{
    return (bits + 7) / 8;
}

/* Sets bits that were zero, and may touch 9 bytes. */
ALWAYS_INLINE void bits_set(char *stream, uint64_t bit, uint64_t value)
{
    char *at = stream + bit / 8;
    unsigned skip = bit % 8;

    store64(at, load64(at) | value << skip);
    if (UNLIKELY(value >> BITS_PER_LOAD))
        at[8] = (char)((uint8_t)at[8] | value >> 1 >> (63 - skip));
}

/* Appends a stream of zeros for bits_set, with the buffer's slack to touch; or NULL. */
static inline char *bits_append(struct buffer *out, uint64_t bits)
{
    char *stream = buffer_extend(out, bits_size(bits));

    return stream ? memset(stream, 0, bits_size(bits) + sizeof(uint64_t)) : NULL;
}

/* Seven bits a byte, the low ones first; the top bit says that more follow. */
static inline void varint_put(struct buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_put_byte(out, (char)(value | 0x80));
    buffer_put_byte(out, (char)value);
}

/* Takes untrusted bytes apart. Failure is sticky, and yields zeros. */
struct unpacker {
    struct span rest;
    bool failed;
};

static inline const char *unpack_bytes(struct unpacker *in, uint64_t size)
{
    const char *bytes = in->rest.data;

    if (size > in->rest.size)
        in->failed = true;
    else
        in->rest = span_from(in->rest, size);
    return bytes;
}

static inline uint64_t unpack_varint(struct unpacker *in, uint64_t most)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64 && in->rest.size > 0; shift += 7) {
        uint8_t byte = (uint8_t)*unpack_bytes(in, 1);

        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80 && value <= most)
            return value;
        if (byte < 0x80)
            break;
    }
    in->failed = true;
    return 0;
}
