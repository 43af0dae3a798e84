/* Of two cells with one fingerprint only the later can be found, which costs a little room. */
#include "dict/coding/cell_set.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void cell_set_init(struct cell_set *set, struct grant *grant)
{
    *set = (struct cell_set){.cells.grant = grant};
    table_init(&set->numbers, sizeof(uint32_t), 0.5, grant);
}

void cell_set_free(struct cell_set *set)
{
    table_free(&set->numbers);
    buffer_free(&set->cells);
}

int cell_set_reset(struct cell_set *set, size_t count)
{
    buffer_clear(&set->cells);
    return table_reset(&set->numbers, count);
}

ALWAYS_INLINE uint64_t fingerprint(const struct cell_set *set, struct cell cell)
{
    return cell.kind + (cell_has_bytes(cell)
                            ? XXH3_64bits_withSeed(cell.data, cell.size, set->numbers.seed)
                            : cell.number * (2 * CELL_CODED + 1));
}

uint32_t cell_set_add(struct cell_set *set, struct cell cell)
{
    size_t count = cell_set_count(set);
    bool fresh;

    if (!buffer_reserve(&set->cells, sizeof(cell)))
        return NO_CELL;

    void *number = table_claim(&set->numbers, fingerprint(set, cell), &fresh);

    if (!number)
        return NO_CELL;
    if (fresh || !cell_equal(cell_set_cells(set)[load32(number)], cell)) {
        store32(number, (uint32_t)count);
        cell_set_cells(set)[count] = cell;
        set->cells.size += sizeof(cell);
    }
    return load32(number);
}

uint32_t cell_set_find(const struct cell_set *set, struct cell cell)
{
    const void *number = table_find(&set->numbers, fingerprint(set, cell));

    return number && cell_equal(cell_set_cells(set)[load32(number)], cell) ? load32(number)
                                                                           : NO_CELL;
}
