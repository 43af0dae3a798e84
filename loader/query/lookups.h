/*
 * Some rows of a chunk and their keys, which are looked up together to hide the memory's latency.
 */
#pragma once

#include "loader/query/plan.h"

struct lookups {
    size_t capacity, count;
    size_t answered;

    struct span *lines; /* up to where the values go; followed by SLACK */
    struct probe *probes;
    struct hit *hits;
    struct cell *firsts; /* the first value of each hit */
    struct span *texts;  /* room for those of a probe, and then for a row's cells */

    int failure;               /* of the row after the last, which waits until these are answered */
    uint64_t misses, unparsed; /* since the chunk was last delivered */
    size_t row_in_line; /* which one the second format is asked for, as a hosts file has several */
    bool more_in_line;  /* some line that was asked has a later one */
    struct matches *matches; /* under `by`, where a probe's key is just its text; otherwise NULL */
    struct buffer memory;
};

/* NULL if memory is short. */
struct lookups *lookups_new(const struct plan *plan, const struct file_table *table,
                            size_t capacity);
void lookups_free(struct lookups *lookups);

/* Takes the next rows off a chunk, and looks them up. None are left if the count is then 0. */
int lookups_refill(struct lookups *lookups, const struct plan *plan, const struct file_table *table,
                   const struct version *version, struct chunk *chunk);

/* Adds a row whose key is in `texts`. A text with NULL data makes it a miss. */
int lookups_add(struct lookups *lookups, const struct plan *plan, struct span line,
                struct chunk *chunk);

/* The probe that a line gives under the plan's second dialect. */
int lookups_second_probe(struct lookups *lookups, const struct plan *plan,
                         const struct file_table *table, struct span line, struct chunk *chunk,
                         struct probe *probe);

/* Each fills empty lookups from a chunk, until a bad row at the latest. */
int keys_of_list(struct lookups *lookups, const struct plan *plan, struct chunk *chunk);
int keys_of_table(struct lookups *lookups, const struct plan *plan, const struct file_table *table,
                  struct chunk *chunk);

/* Reads a line's key into `texts` by the plan's second dialect. */
int key_by_second_dialect(struct lookups *lookups, const struct plan *plan,
                          const struct file_table *table, struct span line, struct chunk *chunk);
