/* Buffers as growing arrays, and sets of ids in them. */
#pragma once

#include "dict/base/buffer.h"

#define LIST_COUNT(type, buffer) ((buffer)->size / sizeof(type))
#define LIST_ITEMS(type, buffer) ((__typeof__(type) *)buffer_span(buffer).data)

/* Appends an lvalue. */
#define LIST_ADD(buffer, item) \
    buffer_put(buffer, (struct span){(const char *)&(item), sizeof(item)})

#define FOR_EACH_ITEM(type, at, buffer)                     \
    for (__typeof__(type) *(at) = LIST_ITEMS(type, buffer); \
         (at) < LIST_ITEMS(type, buffer) + LIST_COUNT(type, buffer); (at)++)

/* Compares ids, or structs that start with one. */
static inline int compare_by_id(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

    return (first > second) - (first < second);
}

/* These are for lists of such structs, of `size` bytes each, that are kept sorted. */

/* The offset of the item with an id, or of where it would go. */
static inline size_t list_place(const struct buffer *list, uint64_t id, size_t size)
{
    size_t low = 0;

    for (size_t high = list->size / size; low < high;) {
        size_t middle = (low + high) / 2;

        if (compare_by_id(buffer_span(list).data + middle * size, &id) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low * size;
}

/* NULL if there is none. */
static inline void *list_find(const struct buffer *list, uint64_t id, size_t size)
{
    size_t at = list_place(list, id, size);

    return at < list->size && compare_by_id(buffer_span(list).data + at, &id) == 0 ? list->data + at
                                                                                   : NULL;
}

/* Adds an item, or overwrites the one with its id. */
static inline void list_set(struct buffer *list, const void *item, size_t size)
{
    uint64_t id = *(const uint64_t *)item;
    size_t at = list_place(list, id, size);

    if (!list_find(list, id, size)) {
        if (!buffer_extend(list, size))
            return;
        memmove(list->data + at + size, list->data + at, list->size - size - at);
    }
    memcpy(list->data + at, item, size);
}

static inline void list_remove(struct buffer *list, uint64_t id, size_t size)
{
    char *item = list_find(list, id, size);

    if (!item)
        return;
    list->size -= size;
    memmove(item, item + size, list->size - (size_t)(item - list->data));
}

static inline void ids_add(struct buffer *ids, uint64_t id)
{
    LIST_ADD(ids, id);
}

/* Makes a set of them, which ids_have needs. Fails with -ENOMEM if any could not be added. */
static inline int ids_sort(struct buffer *ids, struct error *error)
{
    uint64_t *all = LIST_ITEMS(uint64_t, ids);
    size_t count = 0;

    qsort(all, LIST_COUNT(uint64_t, ids), sizeof(*all), compare_by_id);
    FOR_EACH_ITEM (uint64_t, id, ids)
        if (count == 0 || all[count - 1] != *id)
            all[count++] = *id;
    ids->size = count * sizeof(*all);
    return ids->failed ? error_memory(error) : 0;
}

static inline bool ids_have(const struct buffer *ids, uint64_t id)
{
    return list_find(ids, id, sizeof(id));
}
