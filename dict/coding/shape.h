/*
 * Much text is numbers in disguise: digests, uuids, order numbers, dates, prices, addresses. A
 * shape is the template of such a text, a series of fields:
 *
 *     DE-000060000     2 symbols of "BDEGLP", the literal "-", 9 digits from 3 to 6e6
 *
 * A text that fits is packed as its fields' numbers, and comes back byte for byte. A column has a
 * few shapes, and a packed text starts with the number of its own.
 */
#pragma once

#include "dict/base/bits.h"
#include "dict/base/cell.h"

#define MOST_SHAPES 8
#define MOST_SHAPE_FIELDS 64
#define MOST_ALPHABETS 48
#define MOST_SYMBOLS 128
#define MOST_FIELD_DIGITS 18
#define MOST_LITERAL_SIZE 8

/* Room for any packed text, and for any unpacked one. */
#define SHAPE_PACKED_ROOM 144
#define SHAPE_TEXT_ROOM 272

/* These values are stored. */
enum field_kind {
    FIELD_LITERAL = 0, /* `width` bytes that never vary */
    FIELD_SYMBOLS = 1, /* `width` bytes of an alphabet, read as one number in its base */
    FIELD_DIGITS = 2,  /* a decimal number in `width` digits; if that is 0, in as few as it needs */
};

/* A set of bytes. */
struct byte_set {
    uint64_t words[4];
};

struct alphabet {
    uint8_t codes[256]; /* by byte; MOST_SYMBOLS or more if it is no symbol */
    char symbols[MOST_SYMBOLS];
    uint64_t reciprocal; /* 2^64 / size, rounded up */
    uint32_t size;
    struct byte_set set;
};

struct field {
    uint64_t least; /* a literal's bytes; or the number that is packed as 0 */
    uint64_t most;  /* as packed */
    uint8_t kind;
    uint8_t width;
    uint8_t bits;
    uint8_t alphabet;
};

struct shape {
    uint16_t first_field, field_count;
    uint16_t least_size, most_size; /* of its texts */
    uint16_t bits;                  /* its own number included */
};

struct shapes {
    size_t count;
    unsigned number_bits; /* that tell which shape a text has */
    unsigned most_bits;
    struct shape list[MOST_SHAPES];
    struct buffer fields;
    struct buffer alphabets;
};

void shapes_free(struct shapes *shapes);

/* Fills zeroed shapes, which the caller frees even if it fails, with -EBADMSG or -ENOMEM. */
int shapes_read(struct unpacker *in, struct shapes *shapes);

/* Whether every packed text fits in a number. */
static inline bool shapes_are_narrow(const struct shapes *shapes)
{
    return shapes->most_bits < 64;
}

/* Packs into SHAPE_PACKED_ROOM bytes. Returns the size, at least 1; or 0 if no shape fits. */
size_t shapes_pack(const struct shapes *shapes, struct span text, char *packed);

/* Unpacks into SHAPE_TEXT_ROOM bytes and returns the size. Reads up to 8 bytes past `packed`. */
size_t shapes_unpack(const struct shapes *shapes, struct span packed, char *text);
