/* Hands a column's cells to its type, and its merge states to its merge function. */
#include "dict/schema/column.h"

#include <math.h>

#include "dict/merge/merge.h"
#include "dict/type/type.h"

/* A network is its own range, so unlike a bound it cannot be left open. */
static bool may_be_null(const struct column *column)
{
    return column->role != ROLE_KEY && !(column->role == ROLE_START && column->type->networks);
}

int column_parse(const struct column *column, struct span text, struct arena *scratch,
                 struct cell *cell, struct error *error)
{
    const char *fault = type_parse(column, text, scratch, cell);

    if (LIKELY(!fault && (cell->kind != CELL_NULL || may_be_null(column))))
        return 0;
    if (fault == fault_memory)
        return error_memory(error);
    if (!fault)
        return error_set(error, -EBADMSG, "a key of type %s cannot be empty; text could be",
                         column->type->name);
    if (column->type == &type_number)
        return error_set(error, -EBADMSG, "%s %s", excerpt(text).text, fault);
    if (column->type->scaled)
        return error_set(error, -EBADMSG, "under type %s:%u, %s %s", column->type->name,
                         column->scale, excerpt(text).text, fault);
    return error_set(error, -EBADMSG, "under type %s, %s %s", column->type->name,
                     excerpt(text).text, fault);
}

void column_format(const struct column *column, struct cell cell, struct buffer *out)
{
    const struct type *type = column->type;

    if (cell_has_number(cell) && type->plain) {
        buffer_put_number(out, cell.number);
    } else if (cell.kind == CELL_STATE) {
        if (column->merge && column->merge->format)
            column->merge->format(column, cell_span(cell), out);
    } else if (cell_has_bytes(cell) && type->plain) {
        buffer_put(out, cell_span(cell));
    } else if (type->holds(column, cell)) {
        char *room = buffer_reserve(out, type_room(cell));

        if (LIKELY(room))
            out->size += (size_t)(type->format(column, cell, room) - room);
    }
}

enum json_form column_json_form(const struct column *column, struct cell cell)
{
    if (cell.kind == CELL_NULL)
        return JSON_NULL;
    if (column->merge == &merge_list)
        return JSON_STRING;
    if (column->type == &type_text)
        return cell.kind == CELL_JSON_NUMBER || cell.kind == CELL_JSON ? JSON_BARE : JSON_STRING;
    if (column->type == &type_float64 && cell.kind == CELL_NUMBER && !isfinite(float_of_cell(cell)))
        return JSON_STRING;
    return column->type->arithmetic ? JSON_BARE : JSON_STRING;
}

bool column_accepts(const struct column *column, struct cell cell)
{
    if (cell.kind == CELL_NULL)
        return may_be_null(column);
    if (cell.kind == CELL_STATE)
        return column->merge && column->merge->holds &&
               column->merge->holds(column, cell_span(cell));
    return column->type->holds(column, cell);
}
