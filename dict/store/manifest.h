/*
 * A manifest is the whole state of one dictionary: its name and access, its current version, and
 * the earlier ones that it keeps. It is immutable once shared, and counted by reference; a change
 * makes a new one, which shares what stays the same.
 *
 * It names each version by a schema's text and a list of images. So a dictionary whose files are
 * damaged still has a manifest, and can be renamed, carried into the next journal, and dropped.
 */
#pragma once

#include <sys/types.h>

#include "dict/base/buffer.h"
#include "dict/version/version.h"

struct access {
    uid_t owner;
    gid_t group;
    mode_t mode; /* permission bits only */
};

struct load_figures {
    uint64_t time; /* Unix seconds */
    uint64_t rows; /* read, duplicates included */
    uint64_t duplicates;
    uint64_t skipped;
    uint64_t nanoseconds;
    uint64_t spilled_bytes;
};

/* Stands for a run's own image among the kinds of attachment. This value is stored. */
#define MANIFEST_RUN 0

/* A version as manifests name it. Counted by reference. */
struct manifest_version {
    _Atomic unsigned references;
    uint64_t number;
    uint64_t rows;
    uint64_t loads;
    struct load_figures last_load;
    struct buffer schema;

    /* For one that was read from a store, manifest_open sets one of these. */
    struct version *opened;
    char *failure; /* why it cannot be served */

    size_t image_count;
    struct attachment images[]; /* each run, the newest first, followed by its attachments */
};

struct manifest {
    _Atomic unsigned references;
    uint64_t id;
    uint64_t seed;
    char name[NAME_MAX + 1];
    struct access access;
    size_t count;
    struct manifest_version *versions[]; /* the current one, then the kept ones, newest first */
};

/* Each is zeroed but for its count, or NULL. It may be released before it has been filled in. */
struct manifest *manifest_allocate(size_t count);
struct manifest_version *manifest_version_allocate(size_t image_count);

struct manifest *manifest_ref(const struct manifest *manifest);
void manifest_unref(struct manifest *manifest);
DEFINE_CLEANUP(struct manifest *, manifest_unref)

struct manifest_version *manifest_version_ref(struct manifest_version *version);

/* One that is not shared yet, or NULL. */
struct manifest *manifest_copy(const struct manifest *manifest);

/* The manifest of a new dictionary, without a name or access, or NULL. */
struct manifest *manifest_first(uint64_t id, struct version *version);

/* What makes the next manifest of one. */
struct manifest_step {
    struct version *version;         /* becomes the current one */
    const struct load_figures *load; /* NULL unless a load made it */
    bool keeps_current;              /* the version that it supersedes joins the kept ones */
};

/* The oldest kept versions are let go, as far as the new schema's `keep` asks. */
int manifest_advance(const struct manifest *manifest, const struct manifest_step *step,
                     struct manifest **result, struct error *error);

/* In a manifest that is not shared yet, puts the same rows in other runs at a position. */
int manifest_replace(struct manifest *manifest, size_t position, struct version *version,
                     struct error *error);

/* Has a manifest that was just read share the versions that `previous` has open already. */
void manifest_inherit(struct manifest *manifest, const struct manifest *previous);

/* Visits each image of the versions from `first` up to `end`; some more than once. */
#define FOR_EACH_IMAGE(at, manifest, first, end)                                                 \
    for (size_t version_ = (first); version_ < (end); version_++)                                \
        for (const struct attachment *(at) = (manifest)->versions[version_]->images,             \
                                     *end_ = (at) + (manifest)->versions[version_]->image_count; \
             (at) < end_; (at)++)

/* The bytes of the images that only kept versions hold, or -ENOMEM. */
int64_t manifest_kept_bytes(const struct manifest *manifest);

/* Lends the version at a position, or fails with -EIO and the reason why it cannot be served. */
int manifest_version_at(const struct manifest *manifest, size_t position, struct version **result,
                        struct error *error);

/* How a store's manifests are opened. */
struct manifest_origin {
    const char *name; /* of the file that holds them, for messages */

    /* Makes an image's bytes readable. Fails with -EIO if it finds damage. */
    int (*fetch)(struct image *image, struct error *error);

    const struct manifest *previous; /* of the dictionary, whose open runs are shared; or NULL */
};

/*
 * Opens the versions of a manifest that a store has read, before it is shared. Reads no rows.
 * Damage, or something that only a newer dictfs knows, fails the versions that have it and not this
 * call.
 */
int manifest_open(const struct manifest *manifest, const struct manifest_origin *origin,
                  struct error *error);

/* Opens the run whose image is at a position of one of the manifest's versions. */
int manifest_open_run(const struct manifest *manifest, const struct manifest_version *version,
                      size_t position, const struct manifest_origin *origin, struct run **result,
                      struct error *error);
