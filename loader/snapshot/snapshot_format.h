/*
 * The bytes of a snapshot, for its writer and its readers. docs/store.md has them too.
 *
 *     format 1:  header | shard | shard | ...
 *     format 2:  header | attachment | run | run | ...
 *
 * In format 2 the header ends in a list of the images. The oldest run is first, and a run's
 * attachments come before it, so that whoever reads in order has what it takes to decode a shard.
 */
#pragma once

#include <xxhash.h>

#include "dict/version/version.h"
#include "loader/detect/snapshot_magic.h"

#define SNAPSHOT_VERSION 2

/* In format 2, zeros pad the header and each image to a multiple of this. */
#define SNAPSHOT_ALIGNMENT UINT64_C(64)

/* An attachment's checksum is chained over blocks of this size, so it can be checked in passing. */
#define SNAPSHOT_BLOCK (64 * KIB)

/* Where each field of the header starts. All but the schema's text take 8 bytes. */
enum snapshot_field {
    SNAPSHOT_AT_VERSION = 8,
    SNAPSHOT_AT_CHECKSUM = 16, /* of the rest of the header */
    SNAPSHOT_AT_HEADER_SIZE = 24,
    SNAPSHOT_AT_FILE_SIZE = 32,
    SNAPSHOT_AT_SEED = 40,
    SNAPSHOT_AT_SHARDS = 48, /* format 1 */
    SNAPSHOT_AT_DIGEST = 56,
    SNAPSHOT_AT_ROWS = 48, /* format 2 */
    SNAPSHOT_AT_ENTRIES = 56,
    SNAPSHOT_AT_SCHEMA = 64,
};

/* Where each field of an entry in the list starts. */
enum snapshot_entry_field {
    SNAPSHOT_ENTRY_KIND = 0,
    SNAPSHOT_ENTRY_FIRST = 4,
    SNAPSHOT_ENTRY_BYTES = 8,
    SNAPSHOT_ENTRY_SHARDS = 16,
    SNAPSHOT_ENTRY_CHECKSUM = 24,
    SNAPSHOT_ENTRY_SIZE = 32,
};

/* The kind of an entry that is no attachment. */
#define SNAPSHOT_RUN 0

struct snapshot_entry {
    uint32_t kind;  /* SNAPSHOT_RUN, or an attachment_kind of the next run */
    uint32_t first; /* the first entry of this image. Only that one has bytes in the file. */
    uint64_t size;
    uint64_t shards;   /* of a run */
    uint64_t checksum; /* of a run: the one that ends its image */
    uint64_t offset;   /* in the file; it follows from the entries before */
};

struct snapshot_header {
    uint64_t format, size, file_size, seed;
    const struct schema *schema;
    uint64_t shards, digest; /* format 1 */
    uint64_t rows;           /* format 2, as are the entries */
    size_t entry_count;
    struct snapshot_entry *entries;
};

/* Reads the format and the two sizes from a file's first SNAPSHOT_AT_SCHEMA bytes. */
int snapshot_header_start(struct snapshot_header *header, const char *bytes, struct error *error);

/* Reads the rest, given all `header->size` bytes. Free the header even if this fails. */
int snapshot_header_finish(struct snapshot_header *header, const char *bytes, struct error *error);

/* Both of those, for a file that is all there, and a check of its size. */
int snapshot_header_read(struct snapshot_header *header, struct span file, struct error *error);
void snapshot_header_free(struct snapshot_header *header);

/* Each returns -EBADMSG. */
int snapshot_damaged(uint64_t offset, const char *what, struct error *error);
int snapshot_cut_short(uint64_t size, struct error *error);

static inline uint64_t snapshot_header_checksum(struct span header)
{
    return XXH3_64bits(header.data + SNAPSHOT_AT_HEADER_SIZE,
                       header.size - SNAPSHOT_AT_HEADER_SIZE);
}

static inline uint64_t snapshot_align(uint64_t offset)
{
    return roundup(offset, SNAPSHOT_ALIGNMENT);
}

/* Where the next image starts. An attachment is followed by its checksum. */
static inline uint64_t snapshot_entry_end(const struct snapshot_entry *entry)
{
    return snapshot_align(entry->offset + entry->size +
                          (entry->kind == SNAPSHOT_RUN ? 0 : sizeof(uint64_t)));
}

/* Adds whole blocks of an attachment, or its last one, to a checksum that starts as its offset. */
static inline uint64_t snapshot_blocks_checksum(uint64_t checksum, struct span blocks)
{
    for (size_t at = 0; at < blocks.size; at += SNAPSHOT_BLOCK)
        checksum =
            XXH3_64bits_withSeed(blocks.data + at, MIN(blocks.size - at, SNAPSHOT_BLOCK), checksum);
    return checksum;
}

/* Adds the next shard to a digest that starts at 0. Order counts, as later rows win. */
static inline uint64_t snapshot_digest(uint64_t digest, uint64_t shard_checksum)
{
    char bytes[sizeof(shard_checksum)];

    store64(bytes, shard_checksum);
    return XXH3_64bits_withSeed(bytes, sizeof(bytes), digest);
}
