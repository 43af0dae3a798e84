/*
 * The check recovers the store as a daemon would, but read-only, and then uses every image once.
 *
 * It takes no lock, so a daemon may remove a file between the reading of the journal and the
 * mapping of that file. Mapped files stay readable, so the check maps them all first, and starts
 * again a few times before it believes that one is missing.
 */
#include "dict/store/check.h"

#include "dict/index/range.h"
#include "dict/store/store.h"
#include "dict/store/stored_image.h"

#define ATTEMPTS 5

/* Reports and counts damage, and passes other failures on. */
static int note(struct check *check, int code, const struct manifest *manifest, struct error *error)
{
    if (code != -EIO)
        return code;
    if (manifest)
        error_prefix(error, code, "dictionary %s: ", excerpt(span_of(manifest->facts.name)).text);
    check->damaged++;
    check->report(check->context, error->message);
    return 0;
}

static int check_run(const struct manifest *manifest, struct image *image, struct error *error)
{
    CLEANUP(run_unrefp) struct run *run = NULL;
    const struct shard *shard;
    int r = manifest_open_run(manifest, image, &run, error);

    for (size_t i = 0; r == 0 && i < run_shard_count(run); i++)
        r = run_shard(run, i, &shard, error);
    return r < 0 ? r : image_check(image, error);
}

/* What the runs alone do not show: the schema, and the range index. */
static int check_version(struct check *check, const struct manifest *manifest, struct store *store,
                         struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    int r = manifest_open(manifest, store_folder(store), &version, error);

    if (r < 0 || !version->ranges)
        return r;
    r = range_index_find(version->ranges, NULL, 0, NULL, error); /* its first use verifies it */
    if (r == 0)
        check->bytes += image_bytes(run_attachment(version->runs[0], ATTACHMENT_RANGES)).size;
    return r;
}

static int check_dictionary(struct check *check, const struct manifest *manifest,
                            struct store *store, struct error *error)
{
    uint64_t damaged_before = check->damaged;

    check->dictionaries++;
    for (size_t i = 0; i < manifest->run_count; i++) {
        int r = check_run(manifest, manifest->images[i], error);

        if (r == 0)
            check->bytes += image_bytes(manifest->images[i]).size;
        if (note(check, r, manifest, error) < 0)
            return r;
    }
    if (check->damaged > damaged_before)
        return 0;
    return note(check, check_version(check, manifest, store, error), manifest, error);
}

static bool map_everything(struct store *store)
{
    size_t count;
    struct manifest *const *manifests = store_manifests(store, &count);
    struct error ignored;
    bool whole = store_check_marks(store, &ignored) == 0;

    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < manifests[i]->image_count; j++)
            whole &= image_map(manifests[i]->images[j], &ignored) == 0;
    return whole;
}

/* Unless it is the `last`, an attempt gives up with -EAGAIN if a file is amiss. */
static int attempt(const char *path, struct check *check, bool last, struct error *error)
{
    CLEANUP(engine_stop)
    struct engine engine = {.options.store = path, .size = BUDGET(SIZE_MAX), .work = BUDGET(0)};
    int r = store_open(&engine, true, error);
    size_t count;

    if (r < 0)
        return note(check, r, NULL, error);
    if (!map_everything(engine.store) && !last)
        return -EAGAIN;

    struct manifest *const *manifests = store_manifests(engine.store, &count);

    r = note(check, store_check_marks(engine.store, error), NULL, error);
    for (size_t i = 0; r == 0 && i < count; i++)
        r = check_dictionary(check, manifests[i], engine.store, error);
    return r;
}

int store_check(const char *path, struct check *check, struct error *error)
{
    int r = -EAGAIN;

    for (unsigned i = 1; r == -EAGAIN && i <= ATTEMPTS; i++)
        r = attempt(path, check, i == ATTEMPTS, error);
    return r;
}
