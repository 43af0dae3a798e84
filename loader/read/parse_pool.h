/* Has the handler parse the chunks of one file on all cores, and deliver them in order. */
#pragma once

#include "loader/read/reader.h"

struct parse_pool;

/* How much text to give it at a time. */
size_t parse_pool_chunk_size(const struct reader *reader);

/* Borrows the table. */
int parse_pool_new(struct reader *reader, const struct file_table *table,
                   struct parse_pool **result, struct error *error);
void parse_pool_free(struct parse_pool *parsers);

/* Takes the first `size` bytes off `text`: whole rows, from line number `line` on. */
int parse_pool_submit(struct parse_pool *parsers, struct buffer *text, size_t size, uint64_t line,
                      bool last, struct error *error);

/* Returns when all that was submitted has been delivered. */
int parse_pool_drain(struct parse_pool *parsers, struct error *error);

/* Frees the chunks of a pool that has been drained. */
void parse_pool_trim(struct parse_pool *parsers);
