/* The files of export/: every row of one version, made as it is read. */
#pragma once

#include "dict/version/scan.h"
#include "loader/write/export_cache.h"

struct export;

/* The name of the file with this number, or NULL past the last. */
const char *export_name(size_t file);

/* The exact size. For text that takes a pass over the rows that the cache has not measured. */
int export_size(struct export_cache *cache, struct version *version, size_t file,
                const struct measuring *measuring, uint64_t *size, struct error *error);

/* Takes its own reference to the version, and charges its few buffers to `work`. */
int export_new(struct version *version, size_t file, struct budget *work, struct export **result,
               struct error *error);

/* The same for the lines of rows.tsv that a selection has, in its order. */
int export_select(struct version *version, const struct selection *selection, struct budget *work,
                  struct export **result, struct error *error);

/* The same for changes.tsv, which leads from one version to another. */
int export_changes(struct version *before, struct version *after, struct export_cache *cache,
                   struct budget *work, struct export **result, struct error *error);

/* export_size of an export that uses a cache. Measuring a selection takes a pass over its rows. */
int export_measure(struct export *export, const struct measuring *measuring, uint64_t *size,
                   struct error *error);

/* Makes reading at any offset fast, once export_size has measured the version. */
void export_use_cache(struct export *export, struct export_cache *cache);

uint64_t export_memory(const struct export *export); /* what it has charged to `work` */

void export_free(struct export *export);
DEFINE_CLEANUP(struct export *, export_free)

/*
 * Lends up to `size` bytes at `offset` until the next call; fewer only at the end. Any offset
 * works, and reading on, or from a little way back, is fast. One thread at a time.
 */
int export_read(struct export *export, uint64_t offset, size_t size, struct span *bytes,
                struct error *error);
