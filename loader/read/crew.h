/* A crew parses the chunks of one file on all cores, and adds their rows to the batch in order. */
#pragma once

#include "loader/read/format.h"

struct crew;

/* How much text to give it at a time. */
size_t crew_chunk_size(const struct intake *intake);

/* Borrows the format's state. */
int crew_new(struct intake *intake, const struct format *format, void *state, struct crew **result,
             struct error *error);
void crew_free(struct crew *crew);

/* Takes the first `size` bytes off `text`: whole rows, from line number `line` on. */
int crew_submit(struct crew *crew, struct buffer *text, size_t size, uint64_t line, bool last,
                struct error *error);

/* Returns when all that was submitted is in the batch. */
int crew_drain(struct crew *crew, struct error *error);
