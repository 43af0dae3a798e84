/* Fills the fold table, sized so that it ends exactly at its load factor, and reads it. */
#include "dict/base/table.h"
#include "tests/bench/tools/tool.h"

#define PREFETCH_DISTANCE 16

static void measure_load(struct table *table, uint64_t rows)
{
    uint64_t started = clock_now();

    if (table_reset(table, rows) < 0)
        errx(1, "no memory");
    for (uint64_t row = 0; row < rows; row++) {
        bool fresh;

        table_prefetch(table, sample_key(row + PREFETCH_DISTANCE));

        void *value = table_claim(table, sample_key(row), &fresh);

        if (!value)
            errx(1, "no memory");
        store16(value, sample_value(row));
    }
    tool_print_rate("load", rows, started);
    tool_print_size(table->homes * table->cell_size, rows);
}

static void measure_hits(const struct table *table, uint64_t rows, size_t count)
{
    CLEANUP(freep) uint64_t *keys = tool_lookups(count + PREFETCH_DISTANCE, rows, 100);
    uint64_t started = clock_now(), sum = 0;

    for (size_t i = 0; i < count; i++) {
        table_prefetch(table, keys[i + PREFETCH_DISTANCE]);

        const void *value = table_find(table, keys[i]);

        sum += value ? load16(value) : 0;
    }
    tool_print_rate("hits", count, started);
    printf("hits_sum %" PRIu64 "\n", sum);
}

int main(int argc, char **argv)
{
    struct table table;

    if (argc != 4)
        errx(2, "usage: fold_table ROWS LOOKUPS LOAD_FACTOR");
    table_init(&table, sizeof(uint16_t), strtod(argv[3], NULL), NULL);
    measure_load(&table, tool_number(argv[1]));
    measure_hits(&table, tool_number(argv[1]), tool_number(argv[2]));
    table_free(&table);
    return 0;
}
