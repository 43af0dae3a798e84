/* What a check or a test may ask of a store that folder_store_open has opened. */
#pragma once

#include "dict/store/folder.h"

struct folder *folder_store_folder(struct store *store);
struct manifest_origin folder_store_origin(struct store *store);

/* Borrowed until the next commit, sorted by id, and not opened before the first listing. */
struct manifest *const *folder_store_manifests(struct store *store, size_t *count);

/* Fails with -EIO if the journal had damage that cost nothing, and that a daemon's start mends. */
int folder_store_check_watermarks(struct store *store, struct error *error);
