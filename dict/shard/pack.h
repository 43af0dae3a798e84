/* Packing rows into a shard. */
#pragma once

#include "dict/coding/cell_set.h"
#include "dict/coding/encoder.h"
#include "dict/shard/address.h"
#include "dict/shard/rows.h"

/* Room to work in, kept from shard to shard. */
struct packer {
    struct buffer arrays;
    struct buffer layouts;
    struct cell_set distinct;
    struct buffer entries, codes;
    struct arena coded;
    struct buffer out;
};

struct packed {
    struct span bytes; /* lent until the next pack */
    struct region region;
    uint32_t rows;
    uint64_t key_bytes;
    uint64_t value_bytes;
};

void packer_init(struct packer *packer, struct grant *grant);
void packer_free(struct packer *packer);

/*
 * Takes one or more rows of the region, with distinct keys, and spoils their cells. The encoder may
 * be NULL. Fails with -ENOMEM.
 */
int pack(struct packer *packer, struct rows *rows, struct region region, uint64_t seed,
         const struct encoder *encoder, struct packed *packed);
