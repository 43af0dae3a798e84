/*
 * A list is a shard's array of cells of any size: its text keys, or a column's texts.
 *
 * The cells' bytes lie end to end in a heap. Cell i starts close to i times the mean size, so only
 * its distance from there is stored. That takes about 11 bits for words, and none for hashes.
 */
#pragma once

#include "dict/base/bits.h"
#include "dict/base/cell.h"

/* In place of a kind: each cell's first byte gives its own. */
#define LIST_MIXED CELL_KINDS

/* The mean size has this many bits after the point. */
#define LIST_MEAN_BITS 16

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

/* Some of an array's cells: cells[picks[i] * stride], for i below count. */
struct selection {
    struct cell *cells;
    size_t stride;
    const uint32_t *picks;
    size_t count;
};

static inline struct cell *selection_at(const struct selection *selection, size_t i)
{
    return &selection->cells[selection->picks[i] * selection->stride];
}

/* A cell's size in the heap, less the byte for its kind. */
static inline size_t list_cell_size(struct cell cell)
{
    return cell_has_bytes(cell) ? cell.size : bits_size(bit_width(cell.number));
}

void list_write(const struct selection *cells, struct buffer *out);
void list_read(struct unpacker *in, struct list *list);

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
    if (kind == CELL_NULL || UNLIKELY(kind >= CELL_KINDS))
        return CELL_EMPTY;
    if (kind >= CELL_BYTES)
        return cell_bytes(kind, (struct span){list->heap + start, end - start});

    uint64_t number = load64(list->heap + start) & bits_mask(8 * (unsigned)MIN(end - start, 8));

    return (struct cell){.number = number, .kind = kind};
}

/* Fetches a cell's distance, and the heap where the cell probably is. */
ALWAYS_INLINE void list_prefetch(const struct list *list, uint64_t index)
{
    const char *near = list->heap + (index * list->mean >> LIST_MEAN_BITS);

    __builtin_prefetch(list->distances + index * list->distance_bits / 8);
    __builtin_prefetch(near);
    __builtin_prefetch(near + (list->mean >> LIST_MEAN_BITS));
}
