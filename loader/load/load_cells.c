/*
 * From rows of cells to records. Most delimited rows take the fast way, put_plain_rows. It stops at
 * any row that is out of the ordinary, and the format, which knows every rule, takes that one.
 */
#include "loader/load/load_table.h"

/* The hot loop. It writes records for as long as rows are plain and the buffer has room. */
ALWAYS_INLINE void put_plain_rows(const struct column_map *map, const struct plain_rules *given,
                                  size_t width, bool pair, struct chunk *chunk, struct span *cells)
{
    const struct plain_rules rules = *given;
    const char *row = chunk->rest.data, *next;
    char *out = chunk->output.data + chunk->output.size, *end;
    const char *out_end = chunk->output.data + chunk->output.capacity;
    ptrdiff_t overhead = (ptrdiff_t)column_map_overhead(map);
    uint64_t rows = 0;

    while ((next = plain_split(rules, row, cells, width)) &&
           next - row + overhead <= out_end - out &&
           (end = pair ? column_map_put_pair(map, cells, out)
                       : column_map_put_plain(map, cells, out))) {
        out = end;
        row = next;
        rows++;
    }
    chunk->rest = span_between(row, rules.end);
    chunk->output.size = (size_t)(out - chunk->output.data);
    chunk->rows += rows;
}

/* Out of line, so that the loop has the registers to itself and keeps both cells in them. */
static __attribute__((noinline)) void
put_pairs(const struct column_map *map, const struct plain_rules *rules, struct chunk *chunk)
{
    struct span cells[2];

    put_plain_rows(map, rules, ARRAY_SIZE(cells), true, chunk, cells);
}

static void parse_plain_rows(const struct column_map *map, const struct file_table *table,
                             struct chunk *chunk, struct span *cells)
{
    struct plain_rules rules = plain_rules(table, chunk);
    const char *start = chunk->rest.data;

    if (!chunk->output.data || *start == rules.special)
        return;
    if (table->width == 2 && column_map_is_pair(map))
        put_pairs(map, &rules, chunk);
    else
        put_plain_rows(map, &rules, table->width, false, chunk, cells);
    if (chunk->rest.data != start)
        chunk_took_rows(chunk, start);
}

int load_cells_parse(struct loading *loading, const struct file_table *table, struct chunk *chunk)
{
    const struct column_map *map = &loading->map;
    bool plain = table_is_plain(table) && map->plain;
    struct span cells[LIMIT_COLUMNS];
    struct row row = {.cells = cells};

    while (!chunk_is_full(chunk)) {
        if (plain)
            parse_plain_rows(map, table, chunk, cells);

        int r = table->format->take(table, chunk, &row);

        if (r <= 0 || (r = column_map_put(map, cells, row.bare, chunk)) < 0)
            return r;
    }
    return READ_AGAIN;
}
