/*
 * A file for what does not fit in work_mem. It never has a name, so it vanishes with its
 * descriptor however the daemon ends. The first append creates it; reads may run side by side.
 */
#pragma once

#include "dict/base/error.h"

/* Where a filesystem has no nameless files, one has a name that starts so, for a moment. */
#define SPILL_PREFIX "dictfs-spill-"

struct spill {
    const char *directory; /* borrowed */
    int fd;
    uint64_t size;
};

// clang-format off
#define SPILL(in) {.directory = (in), .fd = -1}
// clang-format on

/* Checks that spill files can be made in a folder that the user has named. */
int spill_check_folder(const char *path, struct error *error);

/* Leaves the spill empty and ready for use. */
void spill_close(struct spill *spill);

int spill_append(struct spill *spill, struct span bytes, struct error *error);
int spill_read(const struct spill *spill, uint64_t offset, void *to, size_t size,
               struct error *error);
