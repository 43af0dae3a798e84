/* A snapshot as a version, with no dictionary to load it into. */
#pragma once

#include "dict/version/version.h"

/*
 * Opens the bytes of `file` as a version, whose images keep references to it. It reads the header
 * and the runs' lists of shards; a shard or an index is verified on its first use. Fails with
 * -EBADMSG or -EIO for damage, and with -ENOTSUP for format 1, which has to be copied.
 */
int snapshot_view(struct image *file, struct version **result, struct error *error);

/* Copies a snapshot of format 1 to the heap. If it has ranges, their index is still to be built. */
int snapshot_copy(struct span file, struct version **result, struct error *error);
