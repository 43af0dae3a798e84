#include "dict/base/table.h"

/*
 * At a load of 0.99 the last cluster overhangs the last home by 50 cells on average, and by this
 * many about once in 10^17 tables. Then the table grows early.
 */
#define MOST_SPARE_CELLS 2048

void table_init(struct table *table, size_t value_size, double max_load_factor, struct grant *grant)
{
    *table = (struct table){
        .memory.grant = grant,
        .cell_size = 8 + value_size,
        .max_load_factor = max_load_factor,
        .seed = scramble(clock_now() ^ scramble((uintptr_t)table)),
    };
}

void table_free(struct table *table)
{
    buffer_free(&table->memory);
}

int table_reset(struct table *table, size_t count)
{
    size_t most = MAX(count, 8);
    size_t homes = (size_t)((double)most / table->max_load_factor) + 1;
    size_t spare = MIN(most, MOST_SPARE_CELLS);
    char *cells = buffer_array(&table->memory, homes + spare + 2, table->cell_size);

    if (!cells)
        return -ENOMEM;
    memset(cells, 0, table->memory.size);
    table->homes = homes;
    table->most = most;
    table->count = 0;
    table->guard = cells + (homes + spare) * table->cell_size;
    table->has_zero = false;
    return 0;
}

/* The cells are in order already, so each goes to its new home or just after the one before. */
static int grow(struct table *table)
{
    struct table larger = *table;
    size_t size = table->cell_size;

    larger.memory = (struct buffer){.grant = table->memory.grant};
    if (table_reset(&larger, 2 * table->most) < 0)
        return -ENOMEM;

    char *next = larger.memory.data;

    for (const char *cell = table->memory.data; cell < table->guard; cell += size) {
        if (load64(cell) == 0)
            continue;
        next = MAX(next, table_home(&larger, load64(cell)));
        memcpy(next, cell, size);
        next += size;
    }
    memcpy(larger.guard + size, table->guard + size, size);
    larger.count = table->count;
    larger.has_zero = table->has_zero;
    table_free(table);
    *table = larger;
    return 0;
}

void *table_insert(struct table *table, uint64_t hash, char *cell, bool *fresh)
{
    *fresh = hash != 0 || !table->has_zero;
    if (!*fresh)
        return cell + 8;

    for (;;) {
        char *gap = cell;

        while (load64(gap) != 0)
            gap += table->cell_size;
        if (LIKELY(table->count < table->most && gap != table->guard)) {
            if (gap != cell)
                memmove(cell + table->cell_size, cell, (size_t)(gap - cell));
            store64(cell, hash);
            table->has_zero |= hash == 0;
            table->count++;
            return cell + 8;
        }
        if (grow(table) < 0)
            return NULL;
        cell = table_seek(table, hash);
    }
}
