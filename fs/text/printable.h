/* Users choose names and the text of files. None of it may forge a line or steer a terminal. */
#pragma once

#include "dict/base/buffer.h"

/* The size of the character that starts `text` if it is valid UTF-8 and harmless, or else 0. */
size_t printable_size(struct span text);

/* Appends `text` with \xNN in place of each byte that is not printable. */
void printable_put(struct span text, struct buffer *out);
