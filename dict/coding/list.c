#include "dict/coding/list.h"

static size_t entry_size(const struct list *list, struct cell cell)
{
    return list_cell_size(cell) + (list->kind == LIST_MIXED);
}

static struct list measure(const struct cell *cells, size_t count)
{
    struct list list = {.count = (uint32_t)count, .kind = count ? (uint8_t)cells[0].kind : 0};
    int64_t offset = 0, least = 0, most = 0;

    for (size_t i = 0; i < count; i++) {
        list.heap_size += list_cell_size(cells[i]);
        if (cells[i].kind != list.kind)
            list.kind = LIST_MIXED;
    }
    if (list.kind == LIST_MIXED)
        list.heap_size += count;
    list.mean = MIN(((list.heap_size << 8) + count / 2) / MAX(count, 1), UINT32_MAX) << 8;

    for (size_t i = 0; i < count; i++) {
        offset += (int64_t)entry_size(&list, cells[i]);

        int64_t distance = offset - (int64_t)((i + 1) * list.mean >> LIST_MEAN_BITS);

        least = MIN(least, distance);
        most = MAX(most, distance);
    }
    list.bias = (uint64_t)-least;
    list.distance_bits = (uint8_t)bit_width((uint64_t)(most - least));
    return list;
}

static void write_head(const struct list *list, char *head)
{
    store32(head + LIST_AT_COUNT, list->count);
    store32(head + LIST_AT_HEAP_SIZE, (uint32_t)list->heap_size);
    store32(head + LIST_AT_MEAN, (uint32_t)(list->mean >> 8));
    store32(head + LIST_AT_BIAS, (uint32_t)list->bias);
    head[LIST_AT_KIND] = (char)list->kind;
    head[LIST_AT_DISTANCE_BITS] = (char)list->distance_bits;
}

static void write_distances(const struct list *list, const struct cell *cells,
                            struct bit_writer writer)
{
    uint64_t offset = list->bias;

    bits_put(&writer, offset, list->distance_bits);
    for (size_t i = 1; i <= list->count; i++) {
        offset += entry_size(list, cells[i - 1]);
        bits_put(&writer, offset - (i * list->mean >> LIST_MEAN_BITS), list->distance_bits);
    }
}

static void write_heap(const struct list *list, const struct cell *cells, char *out)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->kind == LIST_MIXED)
            *out++ = (char)cells[i].kind;
        if (cell_has_bytes(cells[i]))
            copy_short(out, cell_span(cells[i]));
        else
            store64(out, cells[i].number);
        out += list_cell_size(cells[i]);
    }
}

void list_write(const struct cell *cells, size_t count, struct buffer *out)
{
    struct list list = measure(cells, count);
    size_t heap_at = LIST_HEAD_SIZE + list_distances_size(&list);

    out->failed |= MAX(count, MAX(list.heap_size, list.bias)) > UINT32_MAX;

    char *head = out->failed ? NULL : buffer_extend(out, heap_at + list.heap_size);

    if (!head)
        return;
    write_head(&list, head);
    if (list.distance_bits > 0)
        write_distances(&list, cells, (struct bit_writer){.next = head + LIST_HEAD_SIZE});
    write_heap(&list, cells, head + heap_at);
}
