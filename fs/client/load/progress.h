/* A bar on stderr, if that is a terminal. */
#pragma once

#include "dict/base/util.h"

struct progress {
    bool shown;
    uint64_t done, total; /* `total` is 0 if it cannot be known */
    uint64_t drawn_at;
};

void progress_advance(struct progress *progress, size_t bytes);

/* Makes room for a message. It leaves errno as it was. */
void progress_erase(const struct progress *progress);
