/*
 * A file mapped for reading that cannot kill the process. If a page of it cannot be read, because
 * the file was cut short or the disk failed, the whole mapping turns to zeros for good.
 */
#pragma once

#include "dict/base/util.h"

struct mapping {
    char *data; /* NULL unless it is open */
    size_t size;
    struct mapping *next, **link;
};

/* The descriptor may be closed afterwards, but the struct must not move. */
int mapping_open(struct mapping *mapping, int fd, size_t size);
void mapping_close(struct mapping *mapping);
