/*
 * A file mapped for reading that cannot kill the process. If a page of it cannot be read, because
 * the file was cut short or the disk failed, the whole mapping turns to zeros for good.
 */
#pragma once

#include "dict/base/util.h"

struct mapping;

/* Runs on a thread that has touched a closed page, and opens that. False blanks the mapping. */
typedef bool mapping_supplier(struct mapping *mapping, size_t offset);

struct mapping {
    char *data; /* NULL unless it is open */
    size_t size;
    mapping_supplier *supply;
    _Atomic bool is_blank; /* set before the first zero can be read */
    struct mapping *next, **link;
};

/*
 * With a supplier, every page starts closed, and its owner opens and closes them with mprotect. The
 * descriptor may be closed afterwards, but the struct must not move.
 */
int mapping_open(struct mapping *mapping, int fd, size_t size, mapping_supplier *supply);
void mapping_close(struct mapping *mapping);

/* Puts another file, with every page closed, at the same address. A failure blanks the mapping. */
void mapping_replace(struct mapping *mapping, int fd);

bool mapping_blank(struct mapping *mapping);

/* Has the kernel start to read a part of any mapping. */
void mapping_read_ahead(struct span part);
