/* Answering a query's lines, a sheet at a time, on any thread. */
#pragma once

#include "loader/query_format.h"

/* The name chooses the format and which lines are kept. Borrows the schema. */
int question_init(struct question *question, const struct schema *schema, const char *file_name,
                  struct grant *grant, struct error *error);
void question_free(struct question *question);

/* Appends the answers to a sheet's lines from `next` on, until `out` holds `enough` bytes. */
size_t question_answer(const struct question *question, const struct sheet *sheet, size_t next,
                       size_t enough, struct buffer *out);
