/*
 * The inside of a run, for those who write, search and merge it.
 *
 * Its image is the shards in any order, an entry for each, and a footer. Each shard has a region of
 * its own depth, so a run needs no row count in advance and a crowded region is just cut finer.
 */
#pragma once

#include <stdatomic.h>

#include "dict/run/run.h"
#include "dict/shard/address.h"

/* offset, size and checksum in 8 bytes each; region and rows in 4 */
#define RUN_ENTRY_SIZE 32

/* key_bytes, value_bytes, dead_bytes, the number of shards and a checksum, in 8 bytes each */
#define RUN_FOOTER_SIZE 40

#define RUN_NO_ENTRY UINT32_MAX

struct run_entry {
    struct span bytes;
    uint64_t checksum;
    struct region region;
    uint32_t rows;
    struct shard *_Atomic shard; /* once it has been verified */
};

struct run {
    /* Both have a slot for each region of the deepest shard's depth. */
    const struct shard *_Atomic *slots; /* NULL until first asked for */
    uint32_t *slot_entries;
    uint32_t slot_mask;

    uint64_t seed;
    struct image *image;
    struct run_figures figures;
    _Atomic unsigned references;
    _Atomic bool claimed; /* by the compactor; set under the dictionary's writer lock */
    size_t entry_count;
    struct run_entry entries[];
};

/* The slow path of run_shard_at. */
int run_fill_slot(struct run *run, uint32_t slot, const struct shard **shard, struct error *error);

/* The shard for an address; where there is none, one without rows. */
ALWAYS_INLINE int run_shard_at(struct run *run, uint32_t address, const struct shard **shard,
                               struct error *error)
{
    uint32_t slot = address & run->slot_mask;

    *shard = atomic_load_explicit(&run->slots[slot], memory_order_acquire);
    return LIKELY(*shard) ? 0 : run_fill_slot(run, slot, shard, error);
}
