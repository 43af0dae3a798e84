/*
 * A list is a stored array of cells of any size.
 *
 * The cells' bytes lie end to end in a heap. Cell i starts close to i times the mean size, so only
 * its distance from there is stored. That takes about 11 bits for words, and none for hashes.
 */
#pragma once

#include "dict/base/bits.h"
#include "dict/base/cell.h"

/* In place of a kind: each cell's first byte gives its own. This value is stored. */
#define LIST_MIXED 6

/* The mean size has this many bits after the point. The last 8 of them are not stored. */
#define LIST_MEAN_BITS 16

/* About what a list spends on each cell's distance when sizes vary. */
#define LIST_DISTANCE_BITS 10

/* Where each field of a list's head starts. The distances and then the heap follow it. */
enum list_field {
    LIST_AT_COUNT = 0,
    LIST_AT_HEAP_SIZE = 4,
    LIST_AT_MEAN = 8,
    LIST_AT_BIAS = 12,
    LIST_AT_KIND = 16,
    LIST_AT_DISTANCE_BITS = 17,
    LIST_HEAD_SIZE = 18,
};

struct list {
    uint32_t count;
    uint8_t distance_bits;
    uint8_t kind;
    const char *heap;
    const char *distances;
    uint64_t heap_size;
    uint64_t mean;
    uint64_t bias; /* added to each distance, so that none is negative */
};

/* A cell's size in the heap, less the byte for its kind. */
static inline size_t list_cell_size(struct cell cell)
{
    return cell_has_bytes(cell) ? cell.size : bits_size(bit_width(cell.number));
}

/* Appends a list. One of 4 GiB or more fails the buffer. */
void list_write(const struct cell *cells, size_t count, struct buffer *out);

static inline uint64_t list_distances_size(const struct list *list)
{
    return bits_size((list->count + UINT64_C(1)) * list->distance_bits);
}

/* The list at the start of `bytes`, after which 8 more must be readable. Empty unless it fits. */
ALWAYS_INLINE struct list list_at(struct span bytes)
{
    const struct list empty = {.heap = bytes.data, .distances = bytes.data};

    if (UNLIKELY(bytes.size < LIST_HEAD_SIZE))
        return empty;

    struct list list = {
        .count = load32(bytes.data + LIST_AT_COUNT),
        .distance_bits = (uint8_t)bytes.data[LIST_AT_DISTANCE_BITS] % 64,
        .kind = (uint8_t)bytes.data[LIST_AT_KIND],
        .distances = bytes.data + LIST_HEAD_SIZE,
        .heap_size = load32(bytes.data + LIST_AT_HEAP_SIZE),
        .mean = (uint64_t)load32(bytes.data + LIST_AT_MEAN) << 8,
        .bias = load32(bytes.data + LIST_AT_BIAS),
    };

    if (UNLIKELY(list_distances_size(&list) + list.heap_size > bytes.size - LIST_HEAD_SIZE))
        return empty;
    list.heap = list.distances + list_distances_size(&list);
    return list;
}

ALWAYS_INLINE uint64_t list_offset(const struct list *list, uint64_t index)
{
    uint64_t distance = bits_get(list->distances, index * list->distance_bits, list->distance_bits);

    return (index * list->mean >> LIST_MEAN_BITS) + distance - list->bias;
}

/* Safe on any bytes: what cannot be a cell reads as null. */
ALWAYS_INLINE struct cell list_get(const struct list *list, uint64_t index)
{
    if (UNLIKELY(index >= list->count))
        return CELL_EMPTY;

    uint64_t start = list_offset(list, index), end = list_offset(list, index + 1);
    unsigned kind = list->kind;

    if (UNLIKELY(start > end || end > list->heap_size))
        return CELL_EMPTY;
    if (kind == LIST_MIXED && start < end)
        kind = (uint8_t)list->heap[start++];
    if (kind % CELL_CODED == CELL_NULL || UNLIKELY((kind & ~CELL_CODED) >= CELL_KINDS))
        return CELL_EMPTY;
    if (kind % CELL_CODED >= CELL_BYTES)
        return cell_bytes(kind, (struct span){list->heap + start, end - start});

    uint64_t number = load64(list->heap + start) & bits_mask(8 * (unsigned)MIN(end - start, 8));

    return (struct cell){.number = number, .kind = kind};
}

/* Fetches a cell's distance, and the heap where the cell probably is. */
ALWAYS_INLINE void list_prefetch(const struct list *list, uint64_t index)
{
    uintptr_t near = (uintptr_t)list->heap + (index * list->mean >> LIST_MEAN_BITS);

    prefetch((uintptr_t)list->distances + index * list->distance_bits / 8);
    prefetch(near);
    prefetch(near + (list->mean >> LIST_MEAN_BITS));
}
