/* Fills a sparse_hash_map, sized beforehand, and reads it. Its bytes are malloc's count. */
#include <malloc.h>

#include "tests/bench/tools/sparse_map.h"
#include "tests/bench/tools/tool.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: sparse_hash ROWS LOOKUPS");

    uint64_t rows = tool_number(argv[1]), count = tool_number(argv[2]), started = clock_now();
    struct sparse_map *map = sparse_map_new(rows);

    for (uint64_t row = 0; row < rows; row++)
        sparse_map_put(map, sample_key(row), sample_value(row));
    tool_print_rate("load", rows, started);

    struct mallinfo2 heap = mallinfo2();
    CLEANUP(freep) uint64_t *keys = tool_lookups(count, rows, 100);

    tool_print_size(heap.uordblks + heap.hblkhd, rows);
    started = clock_now();
    printf("hits_sum %" PRIu64 "\n", sparse_map_sum(map, keys, count));
    tool_print_rate("hits", count, started);
    sparse_map_free(map);
    return 0;
}
