/*
 * Chooses among the candidates for a query or a join. Its columns are its own, so the only thing
 * that it must share with the dictionary is the key: a header is a row that names that.
 */
#pragma once

#include "loader/detect/sniff.h"
#include "loader/text/line_format.h"

/* Starts from the delimiter in `result`, which may be DELIMITER_AUTO. */
int question_choose(const struct evidence *evidence, struct sniffed *result, struct error *error);

/*
 * A key is first looked up as it is written. If that misses, its row is read once more as a load
 * would read it: trimmed, without a comment, split as the schema says. False if that is the same.
 */
bool question_second_dialect(const struct source *source, const struct sniffed *sniffed,
                             struct dialect *second);

/* The kind of line that is tried before that dialect, or NULL: the schema's, or sha256sum's. */
const struct line_format *question_second_format(const struct source *source,
                                                 const struct sniffed *sniffed);
