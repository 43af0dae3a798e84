/* The only C++ here. It includes nothing of dict/, whose headers are C. */
#include <sparsehash/sparse_hash_map>

extern "C" {
#include "tests/bench/tools/sparse_map.h"
}

struct sparse_map : google::sparse_hash_map<uint64_t, uint16_t> {
    using sparse_hash_map::sparse_hash_map;
};

sparse_map *sparse_map_new(size_t rows)
{
    return new sparse_map(rows);
}

void sparse_map_free(sparse_map *map)
{
    delete map;
}

void sparse_map_put(sparse_map *map, uint64_t key, uint16_t value)
{
    (*map)[key] = value;
}

uint64_t sparse_map_sum(const sparse_map *map, const uint64_t *keys, size_t count)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < count; i++) {
        auto found = map->find(keys[i]);

        sum += found == map->end() ? 0 : found->second;
    }
    return sum;
}
