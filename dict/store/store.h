/*
 * A store keeps a manifest for each dictionary through any crash. Every change is atomic, durable
 * on return, and without effect if it fails. One thread at a time may use it.
 */
#pragma once

#include "dict/store/manifest.h"

/*
 * Recovers options.store into engine->store, or makes it if the folder is missing or empty. With
 * `read_only` it changes nothing and takes no lock. Call store_close even after a failure.
 */
int store_open(struct engine *engine, bool read_only, struct error *error);
void store_close(struct store *store);

struct folder *store_folder(struct store *store);

/* Borrowed until the next change, and sorted by id. */
struct manifest *const *store_manifests(const struct store *store, size_t *count);

/* Fails with -EIO if the journal had damage that cost nothing, and that a daemon's start mends. */
int store_check_marks(const struct store *store, struct error *error);

/* Adds a dictionary, or gives one its next version. */
int store_publish(struct store *store, uint64_t id, const struct dictionary_facts *facts,
                  const struct version *version, struct error *error);

/* Changes a dictionary's facts and, unless `replaced` is 0, drops the one of that id. */
int store_amend(struct store *store, uint64_t id, const struct dictionary_facts *facts,
                uint64_t replaced, struct error *error);

int store_drop(struct store *store, uint64_t id, struct error *error);
