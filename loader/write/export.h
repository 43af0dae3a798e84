/* The files of export/: every row of one version, made as it is read. */
#pragma once

#include "dict/version/version.h"

struct export;

/* The name of the file with this number, or NULL past the last. */
const char *export_name(size_t file);

#define EXPORT_FILES 5

/* What export_size has learned of a dictionary, so only a new version costs time. Zero it. */
struct export_sizes {
    _Atomic uint64_t known[EXPORT_FILES];
};

/*
 * The size to report: exact for the snapshot and for text that takes a moment to make, and
 * otherwise never too small. Thread-safe.
 */
int export_size(struct export_sizes *sizes, struct version *version, size_t file, uint64_t *size,
                struct error *error);

/* Takes its own reference to the version, and charges its few buffers to `work`. */
int export_new(struct version *version, size_t file, struct budget *work, struct export **result,
               struct error *error);
void export_free(struct export *export);
DEFINE_CLEANUP(struct export *, export_free)

/*
 * Lends up to `size` bytes at `offset` until the next call; fewer only at the end. Any offset
 * works, and reading on, or from a little way back, is fast. One thread at a time.
 */
int export_read(struct export *export, uint64_t offset, size_t size, struct span *bytes,
                struct error *error);
