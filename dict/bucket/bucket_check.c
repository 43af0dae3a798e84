/* The check opens the store as a host with an empty cache would, and then uses every image once. */
#include <ftw.h>

#include "dict/bucket/bucket_private.h"
#include "dict/bucket/download.h"

#define CACHE_SIZE (256 * MIB)

/* A bucket that cannot be reached is not damaged. */
struct watch {
    struct check *check;
    const struct s3_traffic *traffic;
    struct error outage;
};

static void report_unless_outage(void *context, const char *message)
{
    struct watch *watch = context;

    if (watch->traffic->failures > 0)
        error_set(&watch->outage, -EIO, "%s", message);
    else
        watch->check->report(watch->check->context, message);
}

static int check_all(struct bucket *bucket, struct check *check, struct error *error)
{
    struct manifest_origin origin = {bucket_name(bucket), .fetch = download_check};
    struct watch watch = {check, .traffic = s3_traffic(bucket->objects.s3)};
    struct check counts = {report_unless_outage, .context = &watch};
    int r = 0;

    FOR_EACH_ITEM (struct entry, entry, &bucket->table)
        if (r == 0 && !*watch.outage.message)
            r = check_dictionary(&counts, entry->manifest, &origin, error);
    check->dictionaries += counts.dictionaries;
    check->bytes += counts.bytes;
    check->damaged += counts.damaged;
    return *watch.outage.message ? error_set(error, -EHOSTUNREACH, "%s", watch.outage.message) : r;
}

static int check_through(const char *address, const char *cache, struct check *check,
                         struct error *error)
{
    struct budget size = BUDGET(SIZE_MAX);
    CLEANUP(store_closep) struct store *store = NULL;
    struct store_options options = {
        address, &size, .read_only = true,
        .bucket = {cache, CACHE_SIZE, .timeout = BUCKET_DEFAULT_TIMEOUT_SECONDS * SECOND}};
    int r = bucket_store_open(&options, &store, error);

    if (r != -EBADMSG && r != -EIO)
        return r ?: check_all(bucket_of(store), check, error);
    check->damaged++;
    check->report(check->context, error->message);
    return 0;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *place)
{
    return remove(path);
}

int bucket_check(const char *address, const char *scratch, struct check *check, struct error *error)
{
    char cache[PATH_MAX];

    snprintf(cache, sizeof(cache), "%s/dictfs-check-XXXXXX", scratch);
    if (!mkdtemp(cache))
        return error_set(error, -errno, "cannot make a folder in %s: %s", scratch, strerror(errno));

    int r = check_through(address, cache, check, error);

    nftw(cache, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    return r;
}
