/*
 * A format turns text into rows. It is opened on the start of the file, then cuts the text into
 * chunks of whole rows on one thread, and takes the rows off the chunks on many.
 */
#pragma once

#include "loader/detect/json_shape.h"
#include "loader/detect/sniff.h"
#include "loader/read/chunk.h"

/* How one file holds its rows. It does not change once the first chunk has been cut. */
struct file_table {
    const struct format *format;
    const struct source *source;
    size_t width; /* the cells of a row; 0 if its rows are objects, or it has none */

    /* Of delimited text. A handler may change these and `width` when it opens the table. */
    struct dialect dialect;
    bool pads, cuts;    /* rows of other widths are taken too */
    bool keeps_blanks;  /* an empty line is a row */
    const char *advice; /* on lines that were not split, or NULL */

    struct json_shape shape;
};

/* What opening a table has found out besides, for the handler's `open`. */
struct heading {
    const struct preview *preview;
    struct arena *arena;    /* which lasts as long */
    struct sniffed sniffed; /* of delimited text */
    uint64_t line;          /* of the first row, if a fault of the handler's would lie there */
};

struct row {
    struct span text; /* as written */
    struct span
        *cells;       /* set by the caller: room for the table's width, and 2. NULL data is null. */
    size_t count;     /* the cells that the text has, before any padding or cutting */
    const bool *bare; /* which of them JSON gave without quotes, or NULL */
    const struct json_object *object; /* in place of cells, or NULL */
};

struct format {
    bool (*claims)(const struct source *source,
                   const struct preview *preview); /* NULL in the last */

    /* Fills in the table and sets preview->used, or returns READ_AGAIN. */
    int (*open)(struct file_table *table, struct preview *preview, struct heading *heading,
                struct error *error);

    /* The size of the whole rows at the start of a text that may go on. */
    size_t (*cut)(const struct file_table *table, struct span text);

    /* Takes the next row off a chunk, even a bad one. Returns 1, 0 at its end, or an errno. */
    int (*take)(const struct file_table *table, struct chunk *chunk, struct row *row);
};

extern const struct format format_json, format_lines, format_delimited;

/*
 * Most delimited rows need no `take`. A handler's loop may split them with this, which returns
 * where the next row starts; or NULL to leave a row to `take`, as it could be blank or too long.
 * The rules are passed by value, so that no store in that loop can be thought to change them.
 */
struct plain_rules {
    char delimiter, special;
    size_t row_most;
    const char *end;
};

ALWAYS_INLINE const char *plain_split(struct plain_rules rules, const char *row, struct span *cells,
                                      size_t width)
{
    const char *next =
        delimited_split_plain(row, rules.end, rules.delimiter, rules.special, cells, width);

    if (UNLIKELY(!next || *row == rules.delimiter || (width == 1 && is_space(*row))))
        return NULL;
    return LIKELY((size_t)(next - row) <= rules.row_most) ? next : NULL;
}

/* Whether plain_split suits a table at all. */
static inline bool table_is_plain(const struct file_table *table)
{
    return table->format == &format_delimited && table->width > 0 &&
           dialect_is_plain(&table->dialect) &&
           (table->dialect.kind == DELIMITER_BYTE || table->width == 1);
}

static inline struct plain_rules plain_rules(const struct file_table *table,
                                             const struct chunk *chunk)
{
    const struct dialect *dialect = &table->dialect;

    return (struct plain_rules){
        .delimiter = (char)(dialect->kind == DELIMITER_BYTE ? dialect->delimiter : '\n'),
        .special = dialect_special(dialect),
        .row_most = MIN(LIMIT_KEY_SIZE, table->source->row_limit),
        .end = chunk->rest.data + chunk->rest.size,
    };
}
