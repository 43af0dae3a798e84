#include "dict/shard/rows.h"

void rows_free(struct rows *rows)
{
    buffer_free(&rows->memory);
    *rows = (struct rows){.memory = rows->memory};
}

int rows_reset(struct rows *rows, size_t width, size_t capacity)
{
    rows->count = rows->capacity = 0;
    rows->width = width;
    capacity = MAX(capacity, 1);
    rows->keys = buffer_array(&rows->memory, capacity, rows_row_size(width));
    if (!rows->keys)
        return -ENOMEM;
    rows->capacity = capacity;
    rows->values = rows->keys + capacity;
    rows->words = (uint64_t *)(rows->values + capacity * width);
    rows->lines = rows->words + capacity;
    rows->marks = (uint8_t *)(rows->lines + capacity);
    return 0;
}

static void copy_rows(struct rows *to, size_t at, const struct rows *from, size_t first,
                      size_t count)
{
    memmove(to->keys + at, from->keys + first, count * sizeof(*to->keys));
    memmove(rows_values(to, at), rows_values(from, first), count * to->width * sizeof(*to->values));
    memmove(to->words + at, from->words + first, count * sizeof(*to->words));
    memmove(to->lines + at, from->lines + first, count * sizeof(*to->lines));
    memmove(to->marks + at, from->marks + first, count * sizeof(*to->marks));
}

int rows_grow(struct rows *rows)
{
    struct rows larger = {.memory.grant = rows->memory.grant};

    if (rows_reset(&larger, rows->width, 2 * rows->capacity) < 0)
        return -ENOMEM;
    copy_rows(&larger, 0, rows, 0, rows->count);
    larger.count = rows->count;
    rows_free(rows);
    *rows = larger;
    return 0;
}

void rows_remove(struct rows *rows, size_t row)
{
    copy_rows(rows, row, rows, --rows->count, 1);
}

void rows_remove_deleted(struct rows *rows)
{
    for (size_t row = rows->count; row-- > 0;)
        if (rows->marks[row] & MARK_DELETED)
            rows_remove(rows, row);
}
