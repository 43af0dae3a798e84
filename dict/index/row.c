#include "dict/index/row.h"

uint64_t run_stamp(const struct run *run)
{
    uint64_t first = run_entry(run, 0).checksum;
    uint64_t last = run_entry(run, run_shard_count(run) - 1).checksum;

    return scramble(scramble(first ^ run_figures(run).rows) ^ last);
}

struct cell row_cell(const struct schema *schema, const struct column *column,
                     const struct hit *hit, struct arena *scratch)
{
    if (column_is_part(column))
        return key_part(schema, hit_key(hit, scratch), column);
    return hit_value(hit, column->slot, scratch);
}
