#include "fs/daemon/storage.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "dict/bucket/bucket.h"

static int find_caches(char folder[PATH_MAX], struct error *error)
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

    if (base && *base == '/')
        snprintf(folder, PATH_MAX, "%s", base);
    else if (geteuid() == 0)
        snprintf(folder, PATH_MAX, "/var/cache");
    else if (home && *home == '/')
        snprintf(folder, PATH_MAX, "%s/.cache", home);
    else
        return error_set(error, -EINVAL,
                         "a bucket needs a folder to cache it in: give -o cache=DIR");
    return 0;
}

/* One for each mount point, since a cache serves one daemon at a time. */
static int make_default_cache(struct options *options, struct error *error)
{
    uint64_t place = XXH3_64bits(options->mountpoint, strlen(options->mountpoint));
    char caches[PATH_MAX], ours[PATH_MAX + sizeof("/dictfs")];
    int r = find_caches(caches, error);

    if (r < 0)
        return r;

    /* A failure shows when the cache itself is made. */
    snprintf(ours, sizeof(ours), "%s/dictfs", caches);
    mkdir(caches, 0700);
    mkdir(ours, 0700);
    if (asprintf(&options->cache, "%s/%016" PRIx64, ours, place) >= 0)
        return 0;
    options->cache = NULL;
    return error_memory(error);
}

int storage_choose(struct options *options, struct engine_options *wanted, struct error *error)
{
    wanted->store = options->bucket ?: options->store;
    if (!options->bucket)
        return 0;

    int r = options->cache ? 0 : make_default_cache(options, error);

    wanted->open_store = bucket_store_open;
    wanted->read_only = options->read_only;
    wanted->bucket = (struct bucket_options){
        .cache = options->cache,
        .cache_size = options->cache_size,
        .poll = options->poll,
        .grace = options->grace,
        .timeout = options->bucket_timeout,
    };
    return r;
}
