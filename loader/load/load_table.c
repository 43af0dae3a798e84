#include "loader/load/load_table.h"

static bool has_objects(const struct file_table *table)
{
    return table->format == &format_json && table->width == 0;
}

static int open_table(struct reader *reader, struct file_table *table,
                      const struct heading *heading, struct error *error)
{
    struct loading *loading = loading_of(reader);
    int r = loading_batch(loading, ORIGIN_FILE, error);

    if (r == 0)
        r = has_objects(table) ? load_objects_open(loading, table, heading, error)
                               : load_cells_open(loading, table, heading, error);
    if (r == 0 && table->format == &format_json)
        source_note(&reader->source, "read as JSON: %s", table->shape.description);
    return r;
}

static int parse(struct reader *reader, const struct file_table *table, struct chunk *chunk)
{
    return (has_objects(table) ? load_objects_parse : load_cells_parse)(loading_of(reader), table,
                                                                        chunk);
}

static int deliver(struct reader *reader, struct chunk *chunk, struct error *error)
{
    int r = loading_add(loading_of(reader), buffer_span(&chunk->output), chunk->rows, error);

    chunk->rows = 0;
    arena_clear(&chunk->scratch);
    return r;
}

static int end_table(struct reader *reader, const struct file_table *table, struct error *error)
{
    return has_objects(table) ? load_objects_end(loading_of(reader), error) : 0;
}

const struct row_handler load_handler = {
    .most_chunk = 256 * KIB, /* so that a chunk and its records stay in a core's own cache */
    .growth = 2,
    .open = open_table,
    .parse = parse,
    .deliver = deliver,
    .end = end_table,
    .open_snapshot = load_snapshot_open,
};
