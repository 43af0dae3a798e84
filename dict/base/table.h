/*
 * A growing map from 64-bit keys to small values, with no padding and no status.
 *
 * A cell is a key's hash and then its value. The hash is a bijection, so it stands for the key. It
 * is Robin Hood probing in its simplest form: homes fall as hashes rise, and the cells stay sorted
 * by falling hash. An empty cell is 0, so one comparison ends a probe, hit or miss. Nothing wraps
 * around; a few spare cells follow the last home, and the key that hashes to 0 lives after them.
 *
 * No limit on a probe's length forces growth, so the table really fills to max_load_factor. Each
 * has its own seed, or keys that come in another table's order would pile up.
 */
#pragma once

#include "dict/base/buffer.h"

struct table {
    struct buffer memory;
    size_t cell_size;
    double max_load_factor;
    uint64_t seed;
    size_t homes;
    size_t count;
    size_t most; /* the count at which it grows */
    char *guard; /* the last spare cell, always empty */
    bool has_zero;
};

void table_init(struct table *table, size_t value_size, double max_load_factor,
                struct grant *grant);
void table_free(struct table *table);

/* Empties the table and makes room for `count` keys. Must come before the first use. */
int table_reset(struct table *table, size_t count);

/* The slow path of table_claim. */
void *table_insert(struct table *table, uint64_t hash, char *cell, bool *fresh);

ALWAYS_INLINE uint64_t table_hash(const struct table *table, uint64_t key)
{
    return scramble(key ^ table->seed);
}

ALWAYS_INLINE char *table_home(const struct table *table, uint64_t hash)
{
    return table->memory.data + (size_t)((uint128_t)~hash * table->homes >> 64) * table->cell_size;
}

/* The cell that has `hash`, or where it would go. */
ALWAYS_INLINE char *table_seek(const struct table *table, uint64_t hash)
{
    char *cell = table_home(table, hash);

    if (UNLIKELY(hash == 0))
        return table->guard + table->cell_size;
    while (load64(cell) > hash)
        cell += table->cell_size;
    return cell;
}

ALWAYS_INLINE void table_prefetch(const struct table *table, uint64_t key)
{
    __builtin_prefetch(table_home(table, table_hash(table, key)));
}

/* A key's value, at any alignment and good until the next claim; or NULL. */
ALWAYS_INLINE void *table_find(const struct table *table, uint64_t key)
{
    uint64_t hash = table_hash(table, key);
    char *cell = table_seek(table, hash);

    return load64(cell) == hash && (hash || table->has_zero) ? cell + 8 : NULL;
}

/* Finds or adds a key. The caller fills in a `fresh` value. NULL if there is no memory. */
ALWAYS_INLINE void *table_claim(struct table *table, uint64_t key, bool *fresh)
{
    uint64_t hash = table_hash(table, key);
    char *cell = table_seek(table, hash);

    *fresh = load64(cell) != hash;
    return *fresh || UNLIKELY(hash == 0) ? table_insert(table, hash, cell, fresh) : cell + 8;
}
