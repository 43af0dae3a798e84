/* An open folder. Its names are gathered at the first read, and stand until a rewind. */
#pragma once

#include <sys/stat.h>

#include "fs/fuse/handle.h"

struct listing;

int listing_open(const struct request *request, struct node *folder, struct handle **result);

/* For a kind's `list`. The type is one of S_IFMT. An `inode` of 0 stands for that of the path. */
void listing_add(struct listing *listing, struct span name, mode_t type, uint64_t inode);

/* Appends up to `size` bytes of directory entries, from the one numbered `offset` on. */
int listing_read(struct handle *handle, struct request *request, uint64_t offset, size_t size,
                 struct buffer *out);
