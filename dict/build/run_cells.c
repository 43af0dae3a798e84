#include "dict/build/run_cells.h"

static size_t fetch(struct run_cells *rows)
{
    const struct shard *shard = rows->cursor.shard;
    bool is_part = column_is_part(rows->column);
    size_t kept = 0;

    /* A shard of few rows may have long ones, and those come a few at a time. */
    size_t count = CLAMP(shard->rows / 16, 1, RUN_CELLS_AT_ONCE);

    if (is_part) {
        count = shard_next(&rows->cursor, rows->cells, rows->hits, count, &rows->scratch);
    } else {
        count = MIN(count, shard->rows - rows->cursor.row);
        for (size_t i = 0; i < count; i++)
            rows->hits[i] = shard_row(shard, rows->cursor.row++, 0);
        hits_values(rows->hits, count, rows->column->slot, rows->cells, 1, &rows->scratch);
    }
    for (size_t i = 0; i < count; i++) {
        if (hit_mark(&rows->hits[i]) & MARK_DELETED)
            continue;
        rows->hits[kept] = rows->hits[i];
        rows->cells[kept++] =
            is_part ? key_part(rows->schema, rows->cells[i], rows->column) : rows->cells[i];
    }
    return kept;
}

int run_cells_next(struct run_cells *rows, struct error *error)
{
    size_t count = 0;

    while (count == 0) {
        if (!rows->cursor.shard || rows->cursor.row == rows->cursor.shard->rows) {
            if (rows->next == rows->end)
                return 0;
            rows->cursor = (struct shard_cursor){.shard = NULL};

            int r = run_whole_shard(rows->run, rows->next++, &rows->cursor.shard, error);

            if (r < 0)
                return r;
        }
        arena_clear(&rows->scratch);
        count = fetch(rows);
        if (rows->scratch.failed)
            return error_memory(error);
    }
    return (int)count;
}
