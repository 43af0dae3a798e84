/* For the fuzzers of stored bytes: getting past a shard's checksum, and using what opened. */
#pragma once

#include "dict/version/version.h"
#include "loader/write/export.h"

/* Gives the shard at `bytes`, of `size` bytes, the checksum it should have, and returns that. */
static inline uint64_t repair_shard(char *bytes, size_t size)
{
    uint64_t checksum = shard_checksum((struct span){bytes, size});

    store64(bytes, checksum);
    return checksum;
}

/* Reads the start of every export, and looks some rows up. Returns the first failure. */
static inline int use_version(struct version *version)
{
    struct budget work = BUDGET(64 * MIB);
    struct version_cursor cursor = {.version = version};
    struct cell keys[64];
    struct hit hits[ARRAY_SIZE(keys)];
    struct error error;
    ARENA_ON_STACK(scratch, NULL);
    int r = version_next(&cursor, keys, hits, ARRAY_SIZE(keys), &scratch, &error);

    if (r > 0)
        r = version_find(version, keys, (size_t)r, hits, &error);
    for (size_t file = 0; r == 0 && export_name(file); file++) {
        CLEANUP(export_freep) struct export *export = NULL;
        struct span bytes;

        r = export_new(version, file, &work, &export, &error);
        if (r == 0)
            r = export_read(export, 0, 4 * KIB, &bytes, &error);
    }
    return r;
}
