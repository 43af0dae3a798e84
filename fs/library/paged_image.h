/* An image that the daemon has only in part: it is mapped through the mount. */
#pragma once

#include "dict/image/image.h"

/*
 * The image of a serial number, of the dictionary at `folder`. Fails with -ESTALE if it has gone.
 */
int paged_image_open(const char *folder, uint64_t serial, size_t size, struct image **result,
                     struct error *error);
