/*
 * The check recovers the store as a daemon would, but read-only, and then uses every image once.
 *
 * It takes no lock, so a daemon may remove a file between the reading of the journal and the
 * mapping of that file. Mapped files stay readable, so the check maps them all first, and starts
 * again a few times before it believes that one is missing.
 */
#include "dict/store/check.h"

#include "dict/store/folder_store.h"
#include "dict/version/verify.h"

#define ATTEMPTS 5

/* Reports and counts what cannot be served, and passes other failures on. */
static int note(struct check *check, int code, const struct manifest *manifest, struct error *error)
{
    if (code != -EIO && (code != -EPROTO || !manifest))
        return code;
    if (manifest)
        error_prefix(error, code, "dictionary %s: ", excerpt(span_of(manifest->name)).text);
    check->damaged++;
    check->report(check->context, error->message);
    return 0;
}

/* Whether an image has come before this position, in this version or a newer one. */
static bool is_repeated(const struct manifest *manifest, size_t index, size_t position)
{
    const struct image *image = manifest->versions[index]->images[position].image;

    for (size_t i = index + 1; i-- > 0;)
        for (size_t j = 0; j < (i == index ? position : manifest->versions[i]->image_count); j++)
            if (manifest->versions[i]->images[j].image == image)
                return true;
    return false;
}

static int check_run(const struct manifest *manifest, const struct manifest_version *version,
                     size_t position, const struct manifest_origin *origin, struct error *error)
{
    CLEANUP(run_unrefp) struct run *run = NULL;
    const struct shard *shard;
    int r = manifest_open_run(manifest, version, position, origin, &run, error);

    for (size_t i = 0; r == 0 && i < run_shard_count(run); i++)
        r = run_whole_shard(run, i, &shard, error);
    return r < 0 ? r : run_check(run, error);
}

static int check_runs(struct check *check, const struct manifest *manifest, size_t index,
                      const struct manifest_origin *origin, struct error *error)
{
    const struct manifest_version *version = manifest->versions[index];
    int r = 0; /* of the run that the image in hand belongs to */

    for (size_t i = 0; i < version->image_count; i++) {
        if (is_repeated(manifest, index, i))
            continue;
        if (version->images[i].kind == MANIFEST_RUN) {
            r = check_run(manifest, version, i, origin, error);
            if (note(check, r, manifest, error) < 0)
                return r;
        }
        if (r == 0)
            check->bytes += image_bytes(version->images[i].image).size;
    }
    return 0;
}

/* What the runs alone do not show: the schema, and the indexes. */
static int check_version(const struct manifest *manifest, size_t index, struct error *error)
{
    struct version *version;
    int r = manifest_version_at(manifest, index, &version, error);

    return r < 0 ? r : version_verify_indexes(version, error);
}

int check_dictionary(struct check *check, const struct manifest *manifest,
                     const struct manifest_origin *origin, struct error *error)
{
    uint64_t damaged_before = check->damaged;
    int r = 0;

    check->dictionaries++;
    for (size_t i = 0; r == 0 && i < manifest->count; i++)
        r = check_runs(check, manifest, i, origin, error);
    if (r == 0)
        r = manifest_open(manifest, origin, error);
    for (size_t i = 0; r == 0 && i < manifest->count && check->damaged == damaged_before; i++)
        r = note(check, check_version(manifest, i, error), manifest, error);
    return r;
}

static bool map_images(const struct manifest *manifest, const struct manifest_origin *origin)
{
    struct error ignored;
    bool whole = true;

    FOR_EACH_IMAGE (at, manifest, 0, manifest->count)
        whole &= origin->fetch(at->image, &ignored) == 0;
    return whole;
}

/* Unless it is the `last`, an attempt gives up with -EAGAIN if a file is amiss. */
static int attempt(const char *path, struct check *check, bool last, struct error *error)
{
    struct budget size = BUDGET(SIZE_MAX);
    CLEANUP(store_closep) struct store *store = NULL;
    int r =
        folder_store_open(&(struct store_options){path, &size, .read_only = true}, &store, error);

    if (r < 0)
        return note(check, r, NULL, error);

    size_t count;
    struct manifest *const *manifests = folder_store_manifests(store, &count);
    struct manifest_origin origin = folder_store_origin(store);
    bool whole = folder_store_check_watermarks(store, error) == 0;

    for (size_t i = 0; i < count; i++)
        whole &= map_images(manifests[i], &origin);
    if (!whole && !last)
        return -EAGAIN;
    r = note(check, folder_store_check_watermarks(store, error), NULL, error);
    for (size_t i = 0; r == 0 && i < count; i++)
        r = check_dictionary(check, manifests[i], &origin, error);
    return r;
}

int store_check(const char *path, struct check *check, struct error *error)
{
    int r = -EAGAIN;

    for (unsigned i = 1; r == -EAGAIN && i <= ATTEMPTS; i++)
        r = attempt(path, check, i == ATTEMPTS, error);
    return r;
}
