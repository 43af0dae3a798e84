/*
 * A manifest is all that a store keeps of one dictionary: its facts, and its version as a schema's
 * text and a list of images. A dictionary whose files are damaged still has one, so it can be
 * renamed, carried into the next journal, and dropped.
 */
#pragma once

#include "dict/base/bits.h"
#include "dict/catalog/dictionary.h"
#include "dict/store/folder.h"

struct manifest {
    uint64_t id;
    uint64_t seed;
    uint64_t number;
    uint64_t rows;
    struct dictionary_facts facts;
    struct buffer schema;
    size_t run_count;
    size_t image_count;
    struct image *images[]; /* the runs, newest first, then the range index if there is one */
};

/* Takes its own references to the version's images. */
int manifest_new(uint64_t id, const struct dictionary_facts *facts, const struct version *version,
                 struct manifest **result, struct error *error);
int manifest_copy(const struct manifest *manifest, struct manifest **result, struct error *error);

void manifest_free(struct manifest *manifest);
DEFINE_CLEANUP(struct manifest *, manifest_free)

/* Appends all but the id, leaving out what `previous`, which may be NULL, already holds. */
void manifest_write(const struct manifest *manifest, const struct manifest *previous,
                    struct buffer *out);

/* Undoes manifest_write, and touches no file. Fails with -EBADMSG (no message) or -ENOMEM. */
int manifest_read(struct engine *engine, struct unpacker *in, uint64_t id,
                  const struct manifest *previous, struct manifest **result, struct error *error);

/* Roughly what manifest_write appends without a previous one. */
uint64_t manifest_weight(const struct manifest *manifest);

/* Says whether the files of its images must outlive their references. */
void manifest_keep_files(const struct manifest *manifest, bool kept);

/* Maps and opens one of its runs. */
int manifest_open_run(const struct manifest *manifest, struct image *image, struct run **result,
                      struct error *error);

/* Maps the images and makes the version. Reads no rows. Fails with -EIO if it finds damage. */
int manifest_open(const struct manifest *manifest, const struct folder *folder,
                  struct version **result, struct error *error);
