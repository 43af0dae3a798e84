/* The table of types, and what they have in common. */
#include "dict/type/type.h"

#include "dict/base/spelling.h"

const struct type *const types[] = {
    &type_text,    &type_uint8, &type_uint16,   &type_uint32, &type_uint64,
    &type_int8,    &type_int16, &type_int32,    &type_int64,  &type_float64,
    &type_decimal, &type_date,  &type_datetime, &type_uuid,   &type_hex,
    &type_ip,      &type_cidr,  &type_nocase,   &type_domain, NULL,
};

const char fault_memory[] = "does not fit in memory";

const char *type_parse(const struct column *column, struct span text, struct arena *scratch,
                       struct cell *cell)
{
    if (!column->type->keeps_blanks) {
        text = spelling_trim(text);
        if (UNLIKELY(text.size == 0)) {
            *cell = CELL_EMPTY;
            return NULL;
        }
    }
    return column->type->parse(column, text, scratch, cell);
}

const char *type_keep(struct span bytes, struct arena *scratch, struct cell *cell)
{
    bytes.data = arena_copy(scratch, bytes);
    *cell = cell_bytes(CELL_BYTES, bytes);
    return bytes.data ? NULL : fault_memory;
}

struct extent type_number_extent(struct cell cell)
{
    return (struct extent){cell.number, cell.number};
}
