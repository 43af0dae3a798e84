/* Fills Google's sparse_hash_map, sized beforehand, and reads it. Its bytes are malloc's count. */
#include <malloc.h>
#include <sparsehash/sparse_hash_map>

#include "tests/bench/tools/tool.h"

static void measure(uint64_t rows, size_t count)
{
    uint64_t started = clock_now(), sum = 0;
    google::sparse_hash_map<uint64_t, uint16_t> map(rows);

    for (uint64_t row = 0; row < rows; row++)
        map[sample_key(row)] = sample_value(row);
    tool_print_rate("load", rows, started);

    struct mallinfo2 heap = mallinfo2();
    uint64_t *keys = tool_lookups(count, rows, 100);

    tool_print_size(heap.uordblks + heap.hblkhd, rows);
    started = clock_now();
    for (size_t i = 0; i < count; i++) {
        auto found = map.find(keys[i]);

        sum += found == map.end() ? 0 : found->second;
    }
    tool_print_rate("hits", count, started);
    printf("hits_sum %" PRIu64 "\n", sum);
    free(keys);
}

int main(int argc, char **argv)
try {
    if (argc != 3)
        errx(2, "usage: sparse_map ROWS LOOKUPS");
    measure(tool_number(argv[1]), tool_number(argv[2]));
    return 0;
} catch (const std::exception &failure) {
    errx(1, "%s", failure.what());
}
