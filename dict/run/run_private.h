/* The inside of an open run, for the files of this folder. */
#pragma once

#include "dict/run/run.h"

struct run {
    /* By an address's low bits: the shard, once a lookup has asked, if it spans the whole slot. */
    const struct shard *_Atomic *by_address;
    uint32_t address_mask;

    struct shard_context context;
    struct image *image;
    const char *entries;
    size_t shard_count;
    uint32_t *order;                     /* the entries by rank; NULL if they are stored so */
    const struct shard *_Atomic *shards; /* by entry, once verified */
    struct shard_pool descriptors;

    uint64_t serial;
    struct run_figures figures;
    _Atomic unsigned references;
    _Atomic bool claimed;
    size_t attachment_count;
    struct attachment attachments[];
};

/* The most shards that are fetched in one call. */
#define MOST_FETCHED_SHARDS 64

/* Fetches shards of a paged run: by their indexes, or those that hold up to so many keys' words. */
int run_fetch_shards(const struct run *run, const size_t *indexes, size_t count,
                     struct error *error);
int run_fetch_for_keys(const struct run *run, const uint64_t *words, size_t count, bool text,
                       struct error *error);
