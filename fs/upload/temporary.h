/*
 * The files that an editor makes beside the one that it edits: a swap file, a backup, or the new
 * text, to be renamed over the old. Each is its user's own, and commits nothing by itself.
 */
#pragma once

#include "fs/fuse/kind.h"
#include "fs/upload/upload.h"

extern const struct kind temporary_kind;

/* Whether a file created in this way is vim's swap file, its backup, or its test of the folder. */
bool temporary_is_vims(const char *name, int flags);

/* Whether it is created as mkstemp does it. `mode` is as the caller asked for it. */
bool temporary_is_mkstemps(int flags, mode_t mode);

/* The content of a temporary file that has been closed, valid while the upload is. */
int temporary_content(const struct upload *upload, struct span *content);
