/* Google's sparse_hash_map from UInt64 to UInt16, for C. It aborts if it runs out of memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sparse_map;

struct sparse_map *sparse_map_new(size_t rows);
void sparse_map_free(struct sparse_map *map);
void sparse_map_put(struct sparse_map *map, uint64_t key, uint16_t value);

/* The sum of the values of those keys that it has. */
uint64_t sparse_map_sum(const struct sparse_map *map, const uint64_t *keys, size_t count);
