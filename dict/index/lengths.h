/*
 * Where a key's last part matches by prefix or as a domain, a lookup tries the keys that could
 * match, longest first. Each run notes the lengths that its keys have, and no others are tried.
 *
 * The length of a prefix is its bytes. That of a domain is twice its labels, less one if the first
 * is `*`: so *.b.c ranks between b.c and a.b.c.
 */
#pragma once

#include "dict/index/row.h"

/* A set of lengths, as bits. It is empty when zeroed. */
struct lengths {
    struct buffer bits;
};

static inline bool lengths_has(const struct lengths *lengths, size_t length)
{
    return length / 8 < lengths->bits.size &&
           (uint8_t)lengths->bits.data[length / 8] >> length % 8 & 1;
}

/* No length reaches this. */
static inline size_t lengths_end(const struct lengths *lengths)
{
    return 8 * lengths->bits.size;
}

static inline void lengths_free(struct lengths *lengths)
{
    buffer_free(&lengths->bits);
}

/* Of a cell of the matching column. */
size_t length_of(const struct column *column, struct cell cell);

/* The status of `bits` tells of a failure. */
void lengths_add(struct lengths *lengths, size_t length);

/* Adds those that a run's image of them holds; -EIO if it is damaged. */
int lengths_read(struct lengths *lengths, const struct run *run, const struct image *image,
                 struct error *error);

/* Appends that image. */
void lengths_write(const struct lengths *lengths, const struct run *run, struct buffer *out);
