#include "dict/shard/list.h"

/* Keeps index * mean within 64 bits. */
#define MOST_HEAP_SIZE (UINT64_MAX >> (LIST_MEAN_BITS + 1))

static uint64_t mean_of(uint64_t heap_size, uint64_t count)
{
    return count ? (heap_size << LIST_MEAN_BITS) / count : 0;
}

static size_t entry_size(const struct list *list, struct cell cell)
{
    return list_cell_size(cell) + (list->kind == LIST_MIXED);
}

static struct list measure(const struct selection *cells)
{
    struct list list = {.count = (uint32_t)cells->count,
                        .kind = (uint8_t)selection_at(cells, 0)->kind};
    int64_t offset = 0, least = 0, most = 0;

    for (size_t i = 0; i < cells->count; i++) {
        struct cell cell = *selection_at(cells, i);

        list.heap_size += list_cell_size(cell);
        if (cell.kind != list.kind)
            list.kind = LIST_MIXED;
    }
    if (list.kind == LIST_MIXED)
        list.heap_size += cells->count;
    list.mean = mean_of(list.heap_size, list.count);

    for (size_t i = 0; i < cells->count; i++) {
        offset += (int64_t)entry_size(&list, *selection_at(cells, i));

        int64_t distance = offset - (int64_t)((i + 1) * list.mean >> LIST_MEAN_BITS);

        least = MIN(least, distance);
        most = MAX(most, distance);
    }
    list.bias = (uint64_t)-least;
    list.distance_bits = (uint8_t)bit_width((uint64_t)(most - least));
    return list;
}

static uint64_t distances_size(const struct list *list)
{
    return bits_size((list->count + UINT64_C(1)) * list->distance_bits);
}

static void write_distances(const struct list *list, const struct selection *cells, char *stream)
{
    uint64_t offset = list->bias;

    bits_set(stream, 0, offset);
    for (size_t i = 1; i <= cells->count; i++) {
        offset += entry_size(list, *selection_at(cells, i - 1));
        bits_set(stream, i * list->distance_bits, offset - (i * list->mean >> LIST_MEAN_BITS));
    }
}

static void write_heap(const struct list *list, const struct selection *cells, char *out)
{
    for (size_t i = 0; i < cells->count; i++) {
        struct cell cell = *selection_at(cells, i);

        if (list->kind == LIST_MIXED)
            *out++ = (char)cell.kind;
        if (cell_has_bytes(cell))
            copy_short(out, cell_span(cell));
        else
            store64(out, cell.number);
        out += list_cell_size(cell);
    }
}

void list_write(const struct selection *cells, struct buffer *out)
{
    varint_put(out, cells->count);
    if (cells->count == 0)
        return;

    struct list list = measure(cells);

    varint_put(out, list.kind);
    varint_put(out, list.heap_size);
    varint_put(out, list.bias);
    varint_put(out, list.distance_bits);

    char *distances = bits_append(out, 8 * distances_size(&list));

    if (distances && list.distance_bits > 0)
        write_distances(&list, cells, distances);

    char *heap = buffer_extend(out, list.heap_size);

    if (heap)
        write_heap(&list, cells, heap);
}

void list_read(struct unpacker *in, struct list *list)
{
    *list = (struct list){.count = (uint32_t)unpack_varint(in, UINT32_MAX)};
    if (list->count == 0)
        return;
    list->kind = (uint8_t)unpack_varint(in, LIST_MIXED);
    list->heap_size = unpack_varint(in, MOST_HEAP_SIZE);
    list->bias = unpack_varint(in, MOST_HEAP_SIZE);
    list->distance_bits = (uint8_t)unpack_varint(in, BITS_PER_LOAD);
    list->mean = mean_of(list->heap_size, list->count);
    list->distances = unpack_bytes(in, distances_size(list));
    list->heap = unpack_bytes(in, list->heap_size);
}
