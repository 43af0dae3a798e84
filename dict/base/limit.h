/* The limits that users meet. A refusal names the one that was passed. */
#pragma once

#include "dict/base/util.h"

#define LIMIT_KEY_SIZE (64 * KIB)
#define LIMIT_COLUMNS 1024
#define LIMIT_JSON_DEPTH 64
#define LIMIT_DICTIONARIES 10000
#define LIMIT_KEPT_VERSIONS 1000

/* The largest row, or merge state of one key. */
static inline size_t limit_row_size(size_t work_mem)
{
    return MIN(16 * MIB, work_mem / 16);
}
