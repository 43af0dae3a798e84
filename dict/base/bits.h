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

/* The most bytes that varint_write takes. */
#define VARINT_MOST 19

/* Writes a stream from its start, and may overwrite 8 bytes past its end. */
struct bit_writer {
    char *next;
    uint64_t pending;
    unsigned pending_bits; /* below 8 */
};

ALWAYS_INLINE void bits_put_short(struct bit_writer *writer, uint64_t value, unsigned width)
{
    unsigned bits = writer->pending_bits + width;

    writer->pending |= value << writer->pending_bits;
    store64(writer->next, writer->pending);
    writer->next += bits / 8;
    writer->pending >>= bits / 8 * 8;
    writer->pending_bits = bits % 8;
}

/* `value` must fit in `width` bits, of which there may be 0 to 64. */
ALWAYS_INLINE void bits_put(struct bit_writer *writer, uint64_t value, unsigned width)
{
    if (UNLIKELY(width >= BITS_PER_LOAD)) {
        bits_put_short(writer, (uint32_t)value, 32);
        value >>= 32;
        width -= 32;
    }
    bits_put_short(writer, value, width);
}

static inline char *bits_end(const struct bit_writer *writer)
{
    return writer->next + (writer->pending_bits > 0);
}

/* Seven bits a byte, the low ones first; the top bit says that more follow. Returns the end. */
static inline char *varint_write(char *out, uint128_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (char)(value | 0x80);
    *out = (char)value;
    return out + 1;
}

/* Takes a varint off untrusted bytes. False if it does not end. */
static inline bool varint_take(struct span *rest, uint128_t *value)
{
    *value = 0;
    for (size_t i = 0; i < MIN(rest->size, VARINT_MOST); i++) {
        uint8_t byte = (uint8_t)rest->data[i];

        *value |= (uint128_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80) {
            *rest = span_from(*rest, i + 1);
            return true;
        }
    }
    return false;
}

static inline void varint_put(struct buffer *out, uint64_t value)
{
    char bytes[VARINT_MOST];

    buffer_put(out, span_between(bytes, varint_write(bytes, value)));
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
    uint128_t value;

    if (varint_take(&in->rest, &value) && value <= most)
        return (uint64_t)value;
    in->failed = true;
    return 0;
}
