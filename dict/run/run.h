/*
 * A run is an immutable set of rows with distinct keys, some perhaps marked deleted, cut into
 * shards by their keys' addresses. It is counted by reference.
 */
#pragma once

#include "dict/image/image.h"
#include "dict/shard/shard.h"

struct run;

/* Reads the list of shards in a sealed image, but none of them. Takes its own reference. */
int run_open(struct image *image, uint64_t seed, struct run **result, struct error *error);

struct run *run_ref(struct run *run);
void run_unref(struct run *run);
DEFINE_CLEANUP(struct run *, run_unref)

struct image *run_image(const struct run *run);
size_t run_shard_count(const struct run *run);

/* A shard, verified on its first use; -EIO if it is damaged. It lasts as long as the run. */
int run_shard(struct run *run, size_t index, const struct shard **shard, struct error *error);

/* The same, for a caller that will read it through: what has left memory comes back in one read. */
int run_whole_shard(struct run *run, size_t index, const struct shard **shard, struct error *error);

/* A shard's bytes and recorded checksum, without touching the bytes. */
struct span run_shard_bytes(const struct run *run, size_t index, uint64_t *checksum);

struct run_figures {
    uint64_t rows; /* deleted ones included */
    uint64_t bytes;
    uint64_t key_bytes;
    uint64_t value_bytes;
    uint64_t dead_bytes; /* roughly what its rows overwrite or delete in older runs */
};

struct run_figures run_figures(const struct run *run);
