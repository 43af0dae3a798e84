#include "dict/schema/order.h"

#include "dict/merge/merge.h"

static void put_big_endian(struct buffer *key, uint64_t number)
{
    number = htobe64(number);
    buffer_put(key, (struct span){(const char *)&number, sizeof(number)});
}

static void put_point(struct buffer *key, uint128_t point)
{
    put_big_endian(key, (uint64_t)(point >> 64));
    put_big_endian(key, (uint64_t)point);
}

/* The floor lies between -2^63 and 2^64, so its sign and low 64 bits tell it. */
static void put_exact(struct buffer *key, struct exact value)
{
    buffer_put_byte(key, value.whole >= 0 ? '\1' : '\0');
    put_big_endian(key, (uint64_t)value.whole);
    if (value.fraction)
        put_big_endian(key, value.fraction);
}

/* A mean or a median may lie between two cells of its column's type. */
static bool is_exact(const struct column *column)
{
    return column->type->to_exact && (column->totalled || !column->type->extent);
}

static void put_typed(const struct column *column, struct cell cell, struct buffer *key)
{
    const struct type *type = column->type;

    if (is_exact(column)) {
        put_exact(key, type->to_exact(column, cell));
    } else if (type->extent == type_number_extent) {
        put_big_endian(key, cell.number);
    } else {
        struct extent extent = type->extent(cell);

        put_point(key, extent.first);
        if (type->networks)
            put_point(key, ~extent.last);
    }
}

static struct span key_of_state(const struct column *column, struct cell cell, struct buffer *room)
{
    CLEANUP(buffer_free) struct buffer text = {.grant = room->grant};

    column_format(column, cell, &text);
    room->failed |= sort_key_of_text(column, buffer_span(&text), room) < 0 || text.failed;
    return buffer_span(room);
}

struct span sort_key_of_cell(const struct column *column, struct cell cell, struct buffer *room)
{
    const struct type *type = column->type;
    bool typed = type->extent || type->to_exact, listed = column->merge == &merge_list;

    if (!typed && !listed && cell_has_bytes(cell))
        return cell_span(cell);
    room->size = 0;
    if (!typed || listed)
        column_format(column, cell, room);
    else if (cell.kind == CELL_STATE)
        return key_of_state(column, cell, room);
    else if (cell.kind == CELL_NUMBER || type->holds(column, cell))
        put_typed(column, cell, room);
    return buffer_span(room);
}

int sort_key_of_text(const struct column *column, struct span text, struct buffer *key)
{
    const struct column any_number = {.type = &type_number};
    ARENA_ON_STACK(scratch, key->grant);
    struct cell cell = cell_bytes(CELL_STATE, text);

    if (column->merge != &merge_list) {
        column = is_exact(column) ? &any_number : column;

        const char *fault = type_parse(column, text, &scratch, &cell);

        if (fault || cell.kind == CELL_NULL)
            return fault == fault_memory ? -ENOMEM : 0;
    }
    key->size = 0;

    struct span bytes = sort_key_of_cell(column, cell, key);

    if (key->size == 0)
        buffer_put(key, bytes);
    return key->failed ? -ENOMEM : 1;
}

size_t sort_key_text_agrees(const struct column *column)
{
    const struct type *type = column->type;

    if (column->merge == &merge_list || type == &type_date || !(type->extent || type->to_exact))
        return SIZE_MAX;
    return type == &type_datetime ? strlen("2024-05-01T13:45:00") : 0;
}
