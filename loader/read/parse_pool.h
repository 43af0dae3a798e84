/* A parsers parses the chunks of one file on all cores, and adds their rows to the batch in order.
 */
#pragma once

#include "loader/read/format.h"

struct parse_pool;

/* How much text to give it at a time. */
size_t parse_pool_chunk_size(struct intake *intake);

/* Borrows the format's state. */
int parse_pool_new(struct intake *intake, const struct format *format, void *state,
                   struct parse_pool **result, struct error *error);
void parse_pool_free(struct parse_pool *parsers);

/* Takes the first `size` bytes off `text`: whole rows, from line number `line` on. */
int parse_pool_submit(struct parse_pool *parsers, struct buffer *text, size_t size, uint64_t line,
                      bool last, struct error *error);

/* Returns when all that was submitted is in the batch. */
int parse_pool_drain(struct parse_pool *parsers, struct error *error);
