/*
 * What the kinds of shard of format 2 share. docs/shards.md has the bytes.
 *
 *     | head | columns | body: the keys, and each row's mark and codes, as the kind lays them out |
 *
 * All is read in place. An open shard costs one cache line, however many columns it has.
 */
#pragma once

#include "dict/coding/codebook.h"
#include "dict/shard/kind.h"

/* Where each field of the head starts, after the checksum and the size. */
enum head_field {
    HEAD_ZERO = SHARD_PREFIX, /* a byte that format 1 never has here */
    HEAD_KIND = 17,
    HEAD_SLOTS = 18,
    HEAD_REGION = 20,
    HEAD_ROWS = 24,
    HEAD_CODEBOOK = 28, /* its id, or 0 */
    HEAD_LEAST = 32,
    HEAD_ROW_BITS = 40,
    HEAD_BODY = 44, /* its offset */
    HEAD_BUCKET_BITS = 48,
    HEAD_SHIFT = 49,
    HEAD_KEY_BITS = 50,
    HEAD_MARK_BITS = 51,
    HEAD_EXTRA = 52, /* means what the kind makes of it */
    HEAD_SIZE = 56,
};

/*
 * A column gives each row a code of a few bits, which means one of these. Each column has a head;
 * all but a plain window have details too, and those end in a list. These values are stored.
 */
enum column_form {
    FORM_WINDOW = 0, /* the number base + code */
    FORM_CODED = 1,  /* base + code * step below `first_entry`; from there on, a cell of the list */
    FORM_BY_ROW = 2, /* no code: the list has each row's cell */
    FORM_SPARSE = 3, /* no code: a bitmap's rows have the list's later cells, others its first */
};

enum column_field {
    COLUMN_BASE = 0,
    COLUMN_LAYOUT = 8, /* from the low bits up: position, bits, kind, form */
    COLUMN_DETAILS = 12,
    COLUMN_HEAD_SIZE = 16,
};

#define CODED_DETAILS_SIZE 16 /* step and first_entry */

struct column_layout {
    uint32_t position; /* of the code, counted from the row's mark */
    uint8_t bits;
    uint8_t kind; /* of the window's numbers */
    uint8_t form;
};

static inline uint32_t column_layout_pack(struct column_layout layout)
{
    return layout.position | (uint32_t)layout.bits << 18 | (uint32_t)layout.kind << 25 |
           (uint32_t)layout.form << 29;
}

ALWAYS_INLINE struct column_layout column_layout_unpack(uint32_t packed)
{
    return (struct column_layout){packed & 0x3ffff, (uint8_t)MIN(packed >> 18 & 0x7f, 64),
                                  packed >> 25 & 0xf, packed >> 29 & 3};
}

/* In place of a kind, for a first column that is more than a window. */
#define NO_WINDOW UINT8_MAX

/* A hit's `bit` is where its row's mark starts, counted from the shard's start. */
struct format2 {
    struct shard shard;
    uint64_t least;
    uint64_t first_base; /* the first column is at hand if it is a plain window */
    uint32_t size;       /* without the padding */
    uint32_t body;       /* it starts with the directory, or with a dense shard's bitmap */
    uint32_t rows_start; /* of the groups, or of a dense shard's rows */
    uint32_t row_bits;
    uint8_t bucket_bits;
    uint8_t shift;
    uint8_t key_bits;
    uint8_t mark_bits;
    uint8_t first_bits;
    uint8_t first_kind;
    uint8_t entry_size; /* in the directory */
    bool text;
};

_Static_assert(sizeof(struct format2) <= CACHE_LINE, "a lookup reads one line of a descriptor");

ALWAYS_INLINE const struct format2 *format2_of(const struct shard *shard)
{
    return (const struct format2 *)shard;
}

/* Reads the head. Returns false if it cannot be true, or needs another codebook. */
bool format2_read(struct span bytes, const struct shard_context *context, struct format2 *shard,
                  struct region *region);

/* Moves a descriptor that its kind has completed into the pool. */
int format2_keep(const struct format2 *shard, struct shard_pool *pool, const struct shard **result);

/* For working out numbers from their places. */
struct spread format2_spread(const struct format2 *shard);

/* Reads bits of a row. Any position is safe. */
ALWAYS_INLINE uint64_t format2_bits(const struct format2 *shard, uint64_t bit, unsigned width)
{
    return bits_get(shard->shard.bytes, MIN(bit, 8 * (uint64_t)shard->size), width);
}

uint8_t format2_mark(const struct hit *hit);
struct cell format2_value(const struct hit *hit, size_t slot);
size_t format2_values(const struct hit *hits, size_t count, size_t slot, struct cell *cells,
                      size_t stride);
