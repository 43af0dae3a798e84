/*
 * Records dealt out by address to the 2^bits parts of a region. Each partition keeps the order in
 * which its records came.
 *
 * A partition is a list of pages. When no more memory is to be had, all pages go to the spill file
 * as one segment, partition after partition, and are used again. So the number of partitions costs
 * no descriptors, and each is read back in a few long pieces.
 */
#pragma once

#include "dict/base/buffer.h"
#include "dict/base/spill.h"
#include "dict/shard/address.h"

struct partition {
    char *next, *end; /* the room left in the last page */
    struct page *first, *last;
    uint64_t rows;
    uint64_t bytes;   /* without those in the last page */
    uint64_t spilled; /* of those bytes */
};

struct partitions {
    struct grant *grant;
    uint64_t seed;
    size_t floor; /* how much to charge if it cannot be borrowed */
    struct region region;
    unsigned bits;
    struct buffer list; /* of struct partition */

    struct stock *stocks; /* the memory that pages are cut from */
    struct stock *stock;  /* the one in use; those after it are free */
    size_t stock_used;
    size_t charged, borrowed;

    struct spill spill;
    struct buffer segments; /* where each starts, as uint64_t */
};

void partitions_init(struct partitions *partitions, uint64_t seed, const char *spill_directory,
                     struct grant *grant, size_t floor);
void partitions_free(struct partitions *partitions);

/* Empties them, keeping their memory. Must come before the first use. */
int partitions_reset(struct partitions *partitions, struct region region, unsigned bits);

/* Copies whole records of the region, followed by SLACK. */
int partitions_add(struct partitions *partitions, struct span records, struct error *error);

/* Spills every page and frees their memory. */
int partitions_evict(struct partitions *partitions, struct error *error);

struct amount {
    uint64_t rows, bytes;
};

/* What they hold of a region, which must be made of whole partitions. */
struct amount partitions_amount(const struct partitions *partitions, struct region region);

/* Takes whole records, followed by SLACK. Anything but 0 ends the reading, and is its result. */
typedef int partitions_visit(void *context, struct span records, struct error *error);

/* Visits a region's records, those of each key in order. Threads may read side by side. */
int partitions_read(const struct partitions *partitions, struct region region,
                    struct buffer *scratch, partitions_visit *visit, void *context,
                    struct error *error);
