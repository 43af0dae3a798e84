/* Text, which comes back byte for byte. That plain integers become numbers never shows. */
#include "dict/base/digits.h"
#include "dict/type/type.h"

static const char *text_parse(UNUSED const struct column *column, struct span text,
                              UNUSED struct arena *scratch, struct cell *cell)
{
    *cell = cell_of_text(text);
    return NULL;
}

static bool text_holds(const struct column *column, struct cell cell)
{
    /* A second cell for one text would be a key that no lookup finds. */
    if (column->role == ROLE_KEY)
        return cell.kind == CELL_NUMBER ||
               (cell.kind == CELL_BYTES && cell_of_text(cell_span(cell)).kind == CELL_BYTES);
    return cell_has_number(cell) || cell.kind == CELL_BYTES ||
           (cell.kind == CELL_JSON && cell.size > 0);
}

static char *text_format(UNUSED const struct column *column, struct cell cell, char *out)
{
    if (cell_has_number(cell))
        return digits_write(cell.number, out);
    return cell.size ? mempcpy(out, cell.data, cell.size) : out;
}

const struct type type_text = {
    .name = "text",
    .plain = true,
    .keeps_blanks = true,
    .parse = text_parse,
    .holds = text_holds,
    .format = text_format,
};
