/* A shard: one self-contained, checksummed block of bit-packed rows. */
#pragma once

#include "dict/base/cell.h"
#include "dict/base/error.h"

struct shard;

/* Where a row lies. It lasts as long as the shard. */
struct hit {
    const struct shard *shard; /* NULL for a miss */
    uint64_t bit;
    uint32_t row;
};

/* This many bytes of a shard tell its size and checksum. */
#define SHARD_PREFIX 16

uint64_t shard_stated_size(const char *prefix);
uint64_t shard_stated_checksum(const char *prefix);

/* The checksum that a shard of these bytes should state. */
uint64_t shard_checksum(struct span bytes);

/* Verifies and borrows `bytes`. Fails with -EBADMSG or -ENOMEM. Release the shard with free(). */
int shard_open(struct span bytes, uint64_t seed, struct shard **result);

uint32_t shard_rows(const struct shard *shard);

/* The hit of a row by its number, which costs a binary search of the buckets. */
struct hit shard_row(const struct shard *shard, uint32_t row);

/* Visits a shard's rows in order. Set `shard` and zero the rest. */
struct shard_cursor {
    const struct shard *shard;
    uint32_t row, bucket;
};

bool shard_next(struct shard_cursor *cursor, struct cell *key, struct hit *hit);

struct cell hit_key(const struct hit *hit);
uint8_t hit_mark(const struct hit *hit);
struct cell hit_value(const struct hit *hit, size_t slot); /* null past the shard's last slot */

/* Roughly how many bytes the row takes. */
uint64_t hit_weight(const struct hit *hit);
