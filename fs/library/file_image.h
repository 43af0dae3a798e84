/* Images that are read from files. `name` is for messages, and is copied. */
#pragma once

#include "dict/image/image.h"

/* Maps the first `size` bytes of a file, and the `extra` after them. */
int file_image_map(int fd, size_t size, size_t extra, const char *name, struct image **result,
                   struct error *error);

/* Makes image_check of a mapped image fail unless the eight bytes at `offset` are `mark`. */
void file_image_watch(struct image *image, size_t offset, uint64_t mark);

/* Copies `size` bytes from `offset` into memory. */
int file_image_read(int fd, uint64_t offset, size_t size, const char *name, struct image **result,
                    struct error *error);

/* Copies all that is left, as of a pipe. */
int file_image_drain(int fd, const char *name, struct image **result, struct error *error);

/* Fails with "NAME: what errno says". */
static inline int file_error(const char *name, int code, struct error *error)
{
    char text[128];

    return error_set(error, code, "%s: %s", name, strerror_r(-code, text, sizeof(text)));
}
