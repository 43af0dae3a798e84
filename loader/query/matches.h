/*
 * Under `by`, a row asks for a value of an indexed column, and is answered once for each row that
 * has it. Matches turn the rows that ask into lookups that have one hit each, a few at a time.
 */
#pragma once

#include "loader/query/lookups.h"

struct matches;

/* NULL if memory is short. */
struct matches *matches_new(const struct plan *plan, size_t capacity);
void matches_free(struct matches *matches);

/* Whether any row that it took has answers to come. */
bool matches_remain(const struct matches *matches);

/*
 * Takes over the rows that have just been read into `lookups`, and the failure that follows them.
 */
void matches_take(struct matches *matches, struct lookups *lookups);

/* Fills `lookups` with the next answers. The version must not change while any remain. */
int matches_next(struct matches *matches, struct lookups *lookups, const struct file_table *table,
                 const struct version *version, struct chunk *chunk);
