/* Memory that one process writes and others map. */
#pragma once

#include <sys/mman.h>

#include "dict/base/util.h"

#define HUGE_PAGE (2 * MIB)

/* Maps part of a file to read, where its huge pages can be mapped whole. NULL sets errno. */
char *shared_map(int fd, size_t offset, size_t size);

/* From now on nobody can change a memfd, but through a mapping that is already there. */
int shared_seal(int fd);
