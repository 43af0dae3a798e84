/* The header of a snapshot, for its writer and its reader. docs/store.md has the bytes. */
#pragma once

#include <xxhash.h>

#include "loader/snapshot/snapshot.h"

#define SNAPSHOT_VERSION 1

/* Where each field starts. All but the schema's text take 8 bytes. */
enum snapshot_field {
    SNAPSHOT_AT_VERSION = 8,
    SNAPSHOT_AT_CHECKSUM = 16, /* of the rest of the header */
    SNAPSHOT_AT_HEADER_SIZE = 24,
    SNAPSHOT_AT_FILE_SIZE = 32,
    SNAPSHOT_AT_SEED = 40,
    SNAPSHOT_AT_SHARDS = 48,
    SNAPSHOT_AT_DIGEST = 56,
    SNAPSHOT_AT_SCHEMA = 64,
};

static inline uint64_t snapshot_header_checksum(struct span header)
{
    return XXH3_64bits(header.data + SNAPSHOT_AT_HEADER_SIZE,
                       header.size - SNAPSHOT_AT_HEADER_SIZE);
}

/* Adds the next shard to a digest that starts at 0. Order counts, as later rows win. */
static inline uint64_t snapshot_digest(uint64_t digest, uint64_t shard_checksum)
{
    char bytes[sizeof(shard_checksum)];

    store64(bytes, shard_checksum);
    return XXH3_64bits_withSeed(bytes, sizeof(bytes), digest);
}
