/* A snapshot of format 2, read where it lies. */
#pragma once

#include "dict/version/version.h"

/*
 * Opens the bytes of `file` as a version, whose images keep references to it. It reads the header
 * and the runs' lists of shards; a shard or an index is verified on its first use. Fails with
 * -EBADMSG or -EIO for damage, and with -ENOTSUP for format 1, which has to be loaded.
 */
int snapshot_view(struct image *file, struct version **result, struct error *error);
