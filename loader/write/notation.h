/*
 * A notation is a way to spell cells in output: TSV, CSV or JSON. A cell's raw text is appended
 * first and then rewritten where it lies, which for most cells is one scan and no change.
 */
#pragma once

#include "dict/schema/column.h"

struct notation {
    char separator;
    bool objects;     /* a row is in braces, and each cell follows its name */
    struct span null; /* what stands for one */

    /* These rewrite the end of `out`, from `start` on. Only JSON has bare cells. */
    void (*spell)(struct buffer *out, size_t start);
    void (*spell_bare)(struct buffer *out, size_t start);
};

extern const struct notation notation_raw;
extern const struct notation notation_tsv;
extern const struct notation notation_tsv_escapes; /* a backslash is doubled */
extern const struct notation notation_tsv_nulls;   /* and a null is \N */
extern const struct notation notation_csv;
extern const struct notation notation_csv_quoted; /* whether it needs it or not */
extern const struct notation notation_spreadsheet;
extern const struct notation notation_json;

void notation_put_text(const struct notation *notation, struct span text, struct buffer *out);

/* In an object, the name that goes before a cell. */
void notation_put_name(const struct notation *notation, const char *name, struct buffer *out);

/* With `bare`, JSON leaves the cell unquoted whatever its kind. */
void notation_put_cell(const struct notation *notation, const struct column *column,
                       struct cell cell, bool bare, struct buffer *out);

/* A cell in a row, after its name if it needs one. The usual cells go the short way. */
ALWAYS_INLINE void notation_put_field(const struct notation *notation, const struct column *column,
                                      struct cell cell, bool bare, struct buffer *out)
{
    bool simple = column->type == &type_text && !notation->objects;

    if (simple && cell.kind == CELL_NUMBER) {
        buffer_put_number(out, cell.number);
    } else if (simple && cell.kind == CELL_BYTES) {
        notation_put_text(notation, cell_span(cell), out);
    } else {
        if (notation->objects)
            notation_put_name(notation, column->name, out);
        notation_put_cell(notation, column, cell, bare, out);
    }
}
