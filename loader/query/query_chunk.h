/*
 * Some whole lines of a query, and the room to answer them on one thread. A few short keys can ask
 * for any amount of output, so the work stops when the output is full, and can then go on.
 */
#pragma once

#include "loader/query/plan.h"

struct query_chunk {
    struct buffer input; /* the lines, which the sheet's `rest` must be set to */
    struct buffer output;
    struct buffer texts;
    struct sheet sheet;
    size_t answered; /* of the sheet's lines */

    uint64_t lookups, misses;
    uint64_t lines; /* once it is done, all of them; after a failure, those before the bad one */
    int failure;
    struct error error;
};

/* For a question that has been opened. NULL if memory is short. */
struct query_chunk *query_chunk_new(const struct question *question, struct grant *grant);
void query_chunk_free(struct query_chunk *chunk);

/* Answers lines until it is done, fails, or has `enough` bytes of output. */
void query_chunk_work(struct query_chunk *chunk, const struct question *question,
                      const struct version *version, size_t enough);

static inline bool query_chunk_is_done(const struct query_chunk *chunk)
{
    return chunk->answered == chunk->sheet.count && chunk->sheet.rest.size == 0;
}
