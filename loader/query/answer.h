/*
 * An answer is a query's output, waiting to be read. Its head lies in borrowed memory, so it never
 * takes what a load needs; once the budget lends no more, the rest goes to a spill file.
 */
#pragma once

#include "dict/base/buffer.h"
#include "dict/base/spill.h"
#include "dict/catalog/engine.h"

struct answer {
    struct grant grant;
    char *head; /* a mapping of its own, which grows without copying and is really given back */
    size_t head_size;
    size_t head_capacity;
    struct spill rest;
    _Atomic uint64_t size;
};

void answer_init(struct answer *answer, struct engine *engine);
void answer_free(struct answer *answer);

/* One thread at a time. */
int answer_append(struct answer *answer, struct span bytes, struct error *error);

/* Gives back the room that was taken for further appends. */
void answer_trim(struct answer *answer);

/* Appends up to `size` bytes to `out`. Any number of threads may read, once none appends. */
int answer_read(const struct answer *answer, uint64_t offset, size_t size, struct buffer *out,
                struct error *error);
