/*
 * A coding is how a shard of format 1 holds one column. Each row has a code of `bits` bits. The low
 * codes are a window of numbers, base + code * step. Those from `first_entry` up pick from a list
 * of all other cells. Where cells do not repeat, there are no codes and the list has one for each
 * row.
 */
#pragma once

#include "dict/coding/list.h"

/* Keeps index * mean within 64 bits. */
#define FORMAT1_MOST_HEAP_SIZE (UINT64_MAX >> (LIST_MEAN_BITS + 1))

struct coding {
    uint64_t base;
    uint64_t step;
    uint64_t first_entry;
    uint32_t position; /* of the code among a row's bits; set by the shard */
    uint8_t bits;
    uint8_t number_kind;
    bool by_row;
    struct list list;
};

static inline void format1_list_read(struct unpacker *in, struct list *list)
{
    *list = (struct list){.count = (uint32_t)unpack_varint(in, UINT32_MAX)};
    if (list->count == 0)
        return;
    list->kind = (uint8_t)unpack_varint(in, LIST_MIXED);
    list->heap_size = unpack_varint(in, FORMAT1_MOST_HEAP_SIZE);
    list->bias = unpack_varint(in, FORMAT1_MOST_HEAP_SIZE);
    list->distance_bits = (uint8_t)unpack_varint(in, BITS_PER_LOAD);
    list->mean = (list->heap_size << LIST_MEAN_BITS) / list->count;
    list->distances = unpack_bytes(in, list_distances_size(list));
    list->heap = unpack_bytes(in, list->heap_size);
}

static inline void coding_read(struct unpacker *in, struct coding *coding)
{
    coding->by_row = unpack_varint(in, 1);
    coding->bits = (uint8_t)unpack_varint(in, 64);
    coding->number_kind = (uint8_t)unpack_varint(in, CELL_JSON_NUMBER);
    coding->base = unpack_varint(in, coding->number_kind == CELL_NULL ? 0 : UINT64_MAX);
    coding->step = unpack_varint(in, coding->number_kind == CELL_NULL ? 0 : UINT64_MAX);
    coding->first_entry = unpack_varint(in, UINT64_MAX);
    format1_list_read(in, &coding->list);
}

ALWAYS_INLINE struct cell coding_get(const struct coding *coding, uint64_t code, uint32_t row)
{
    if (coding->list.count == 0 || code < coding->first_entry)
        return (struct cell){.number = coding->base + code * coding->step,
                             .kind = coding->number_kind};
    return list_get(&coding->list, coding->by_row ? row : code - coding->first_entry);
}
