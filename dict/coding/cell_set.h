/* Numbers the distinct cells among many, in the order in which they first come. */
#pragma once

#include "dict/base/cell.h"
#include "dict/base/table.h"

#define NO_CELL UINT32_MAX

struct cell_set {
    struct table numbers; /* by fingerprint */
    struct buffer cells;  /* their bytes are borrowed */
};

void cell_set_init(struct cell_set *set, struct grant *grant);
void cell_set_free(struct cell_set *set);

/* Empties the set and makes room for `count` cells. Must come before the first use. */
int cell_set_reset(struct cell_set *set, size_t count);

/* About what each cell costs. */
#define CELL_SET_ENTRY_SIZE 64

static inline struct cell *cell_set_cells(const struct cell_set *set)
{
    return (struct cell *)set->cells.data;
}

static inline size_t cell_set_count(const struct cell_set *set)
{
    return set->cells.size / sizeof(struct cell);
}

/* Returns the cell's number, or NO_CELL if there is no memory. */
uint32_t cell_set_add(struct cell_set *set, struct cell cell);

/* Returns the cell's number, or NO_CELL. */
uint32_t cell_set_find(const struct cell_set *set, struct cell cell);
