/* Reading the columns and cells of a row. */
#include "dict/merge/merge.h"
#include "fs/library/row.h"
#include "loader/write/render.h"

static const struct schema *schema_of(const struct dictfs_row *row)
{
    static const struct schema none;

    return row && row->view ? row->view->version->schema : &none;
}

static const struct column *column_at(const struct schema *schema, int column)
{
    size_t index = (size_t)column;

    return index < schema->part_count + schema->value_count ? schema_shown(schema, index) : NULL;
}

int dictfs_columns(const dictfs_row *row)
{
    return (int)(schema_of(row)->part_count + schema_of(row)->value_count);
}

int dictfs_key_columns(const dictfs_row *row)
{
    return (int)schema_of(row)->part_count;
}

const char *dictfs_column_name(const dictfs_row *row, int column)
{
    const struct column *found = column_at(schema_of(row), column);

    return found ? found->name : NULL;
}

int dictfs_column(const dictfs_row *row, const char *name)
{
    struct error error;

    for (int column = 0; column < dictfs_columns(row); column++)
        if (strcmp(column_at(schema_of(row), column)->name, name) == 0)
            return column;
    return library_fail(
        error_set(&error, -ENOENT, "there is no column %s", excerpt(span_of(name)).text), &error);
}

static int read_key_part(struct dictfs_row *row, size_t part, struct error *error)
{
    const struct schema *schema = schema_of(row);
    struct cell *parts = buffer_array(&row->keys, schema->part_count + 1, sizeof(*parts));
    struct cell key = hit_key(&row->hit, &row->scratch);

    if (!parts || row->scratch.failed)
        return error_memory(error);
    if (!key_split(schema, key, parts))
        return error_set(error, -EIO, "the dictionary is damaged: a key does not fit its schema");
    row->cell = parts[part];
    return 0;
}

/* Sets row->cell. Whoever uses that must call `vouch` afterwards. */
ALWAYS_INLINE int read_cell(struct dictfs_row *row, int index, const struct column **column,
                            struct error *error)
{
    if (UNLIKELY(!row || !row->hit.shard))
        return row_missing(error);

    const struct schema *schema = row->view->version->schema;
    int r = 0;

    *column = column_at(schema, index);
    if (UNLIKELY(!*column))
        return error_set(error, -EINVAL, "there is no column %d", index);
    if (row->column == index)
        return 0;
    if ((size_t)index < schema->part_count)
        r = read_key_part(row, (size_t)index, error);
    else
        row->cell = hit_value(&row->hit, (*column)->slot, &row->scratch);
    if (UNLIKELY(r == 0 && row->scratch.failed))
        r = error_memory(error);
    row->column = r == 0 ? index : NO_COLUMN;
    return r;
}

/* Passes on the result of reading, unless the images have changed under it. */
ALWAYS_INLINE int vouch(const struct dictfs_row *row, int r, struct error *error)
{
    return library_result(r < 0 ? r : version_check(row->view->version, error) ?: r, error);
}

/* The text of row->cell, which lasts until the next call. Its data is NULL for lack of memory. */
ALWAYS_INLINE struct span cell_text(struct dictfs_row *row, const struct column *column)
{
    if (row->cell.kind == CELL_BYTES && column->type->plain)
        return row->cell.size ? cell_span(row->cell) : SPAN("");
    buffer_clear(&row->text);
    if (row->cell.kind != CELL_NULL)
        column_format(column, row->cell, &row->text);
    return row->text.failed ? (struct span){NULL, 0} : buffer_span(&row->text);
}

ALWAYS_INLINE int give_text(struct dictfs_row *row, struct span from, const char **text,
                            size_t *size, struct error *error)
{
    char *copy = from.data ? arena_alloc(&row->scratch, from.size + 1) : NULL;

    if (UNLIKELY(!copy))
        return error_memory(error);
    copy_short(copy, from)[from.size] = '\0';
    *text = copy;
    if (size)
        *size = from.size;
    return 0;
}

int dictfs_text(dictfs_row *row, int column, const char **text, size_t *size)
{
    const struct column *described = NULL;
    struct error error;
    int r = read_cell(row, column, &described, &error);

    if (LIKELY(r == 0))
        r = give_text(row, cell_text(row, described), text, size, &error);
    return vouch(row, r < 0 ? r : row->cell.kind != CELL_NULL, &error);
}

static int render(struct dictfs_row *row, const char **text, size_t *size, struct error *error)
{
    buffer_clear(&row->text);
    render_values(schema_of(row), &row->hit, &row->text);
    if (row->text.failed)
        return error_memory(error);

    struct span line = buffer_span(&row->text);

    line.size -= line.size > 0;
    return give_text(row, line, text, size, error);
}

int dictfs_value(dictfs_row *row, const char **text, size_t *size)
{
    const struct schema *schema = schema_of(row);
    struct error error;
    int r;

    if (schema->value_count == 1) {
        r = dictfs_text(row, (int)schema->part_count, text, size);
        return MIN(r, 0);
    }
    r = dictfs_found(row) ? render(row, text, size, &error) : row_missing(&error);
    return vouch(row, r, &error);
}

/* Whether row->cell is a whole number as it stands, and then which. */
ALWAYS_INLINE bool is_plain_integer(const struct dictfs_row *row, const struct column *column,
                                    uint64_t *number)
{
    *number = row->cell.number;
    return cell_has_number(row->cell) && column->type->plain;
}

static int type_of_cell(struct dictfs_row *row, const struct column *column, struct error *error)
{
    uint64_t number;

    if (row->cell.kind == CELL_NULL)
        return DICTFS_NULL;
    if (!column->type->arithmetic || column->merge == &merge_list)
        return DICTFS_TEXT;
    if (column->type == &type_float64)
        return DICTFS_FLOAT;
    if (is_plain_integer(row, column, &number))
        return DICTFS_INTEGER;

    /* A mean of integers may be neither whole nor of its column's type, so ask the text. */
    struct span text = cell_text(row, column);

    if (!text.data)
        return error_memory(error);
    for (size_t i = 0; i < text.size; i++)
        if ((text.data[i] < '0' || text.data[i] > '9') && (i > 0 || text.data[i] != '-'))
            return DICTFS_DECIMAL;
    return DICTFS_INTEGER;
}

int dictfs_type(dictfs_row *row, int column)
{
    const struct column *described = NULL;
    struct error error;
    int r = read_cell(row, column, &described, &error);

    return vouch(row, r != 0 ? r : type_of_cell(row, described, &error), &error);
}

/* Gives the cell that row->cell's text would have under `type`. Returns 0 if that is null. */
static int convert(struct dictfs_row *row, const struct column *from, const struct type *type,
                   struct cell *cell, struct error *error)
{
    const struct column to = {.name = from->name, .role = ROLE_VALUE, .type = type};

    if (from->type == type && row->cell.kind == CELL_NUMBER) {
        *cell = row->cell;
        return 1;
    }

    struct span text = cell_text(row, from);
    const char *fault = text.data ? type_parse(&to, text, &row->scratch, cell) : fault_memory;

    if (fault == fault_memory)
        return error_memory(error);
    if (fault)
        return error_set(error, -EDOM, "as %s, %s in column %s %s", type->name, excerpt(text).text,
                         excerpt(span_of(from->name)).text, fault);
    return cell->kind != CELL_NULL;
}

/* Reads a cell as an integer type, whose bias it takes off. */
ALWAYS_INLINE int read_integer(struct dictfs_row *row, int column, const struct type *type,
                               uint64_t *number)
{
    const struct column *described = NULL;
    struct cell cell = CELL_EMPTY;
    struct error error;
    int r = read_cell(row, column, &described, &error);

    if (LIKELY(r == 0 && is_plain_integer(row, described, number) &&
               *number <= type->most - type->bias))
        return vouch(row, 1, &error);
    if (r == 0)
        r = convert(row, described, type, &cell, &error);
    *number = r > 0 ? cell.number - type->bias : 0;
    return vouch(row, r, &error);
}

int dictfs_uint64(dictfs_row *row, int column, uint64_t *number)
{
    return read_integer(row, column, &type_uint64, number);
}

int dictfs_int64(dictfs_row *row, int column, int64_t *number)
{
    uint64_t bits;
    int r = read_integer(row, column, &type_int64, &bits);

    *number = (int64_t)bits;
    return r;
}

int dictfs_double(dictfs_row *row, int column, double *number)
{
    const struct column *described = NULL;
    struct cell cell = CELL_EMPTY;
    struct error error;
    int r = read_cell(row, column, &described, &error);

    if (r == 0)
        r = convert(row, described, &type_float64, &cell, &error);
    *number = r > 0 ? float_of_cell(cell) : 0;
    return vouch(row, r, &error);
}
