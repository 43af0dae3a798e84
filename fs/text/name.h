/*
 * A file name is the key itself, except that %2F, %25, %2E and %00, in either case, stand for
 * slash, percent, dot and NUL, and the whole name %- is the empty key.
 */
#pragma once

#include "dict/base/buffer.h"

/* Writes the key, which is never longer than its name, to `key`, and returns it. */
struct span name_decode(struct span name, char *key);

/* Appends the name of a key, with no more escapes than it needs. */
void name_encode(struct span key, struct buffer *out);
