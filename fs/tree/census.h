/* The dictionaries that a caller may read. The root's reports tell nothing of any other. */
#pragma once

#include "fs/request.h"

struct census {
    struct dictionary **dictionaries; /* references, sorted by name */
    size_t count;
};

int census_take(struct census *census, struct request *request);
void census_free(struct census *census);
