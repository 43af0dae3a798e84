/* What a query asks, and the answers to its lines. */
#pragma once

#include "loader/query/query_format.h"

/* The name chooses the format and which lines are kept. Borrows the schema. */
int question_init(struct question *question, const struct schema *schema, const char *file_name,
                  struct grant *grant, struct error *error);
void question_free(struct question *question);

/*
 * Takes whatever precedes the first key off `text`, and answers any header. `text` is the first
 * lines, and need not end with a whole one. Returns 1, or 0 if it was blank and more is needed.
 */
int question_open(struct question *question, struct span *text, struct buffer *out,
                  struct error *error);

/*
 * Appends the answers to a sheet's lines from `next` on, until `out` holds `enough` bytes. Returns
 * the line to go on from.
 */
size_t question_answer(const struct question *question, const struct sheet *sheet, size_t next,
                       size_t enough, struct buffer *out);
