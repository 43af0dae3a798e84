/* Spells a join's answers. Each function appends to `out`, whose status tells of a failure. */
#pragma once

#include "loader/query/lookups.h"

/* A header's line, with the names of the values. */
void reply_header(const struct plan *plan, struct span header, struct buffer *out);

/* What follows a row that missed, up to the end of its line. */
void reply_miss(const struct plan *plan, struct buffer *out);

/* Answers the rows that are not yet answered, until `out` holds `enough` bytes. */
void reply_rows(const struct plan *plan, struct lookups *lookups, size_t enough,
                struct buffer *out);
