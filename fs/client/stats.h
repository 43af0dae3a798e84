/* Figures from a `stats` file, and how they are shown to a person. */
#pragma once

#include <time.h>

#include "dict/base/buffer.h"

struct word {
    char text[32];
};

/* `stats` comes from client_read. A figure that it lacks is 0. */
uint64_t stats_figure(const struct buffer *stats, const char *name);

struct word size_word(uint64_t bytes);
struct word time_word(time_t seconds);
