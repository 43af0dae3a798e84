/* Finding the shapes of a column. */
#pragma once

#include "dict/coding/shape.h"

/*
 * Leaves in `out`, as shapes_read takes them, the shapes under which the texts take least room,
 * and in *bits what a text then takes on average. Leaves it empty if none fit. With `as_numbers`,
 * narrow shapes are not rounded up to whole bytes.
 */
int shapes_learn(const struct span *texts, size_t count, bool as_numbers, struct buffer *out,
                 double *bits);
