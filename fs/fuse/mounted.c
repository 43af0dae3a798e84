/*
 * A new epoch is the only way to be rid of all the names that a change may touch: each spelling of
 * a key, in each folder, and the misses. But it costs every dictionary its cached names. So none is
 * started if nothing of this one was cached, and nothing is while rows change one by one.
 *
 * The epoch starts before the change, and nothing is cached until that has ended. Otherwise a
 * reader could get one row of a new version from us, and then another of the old one from the
 * kernel.
 */
#include "fs/fuse/mounted.h"

#include <unistd.h>

#include "fs/fuse/mount.h"

#define UNCACHED_TIME SECOND

static void mounted_free(struct mounted_dictionary *mounted)
{
    log_clear(&mounted->mount->logs, &mounted->log);
    dictionary_unref(mounted->dictionary);
    free(mounted);
}

void mounted_table_init(struct mounted_table *mounted_table)
{
    *mounted_table = (struct mounted_table){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void mounted_table_free(struct mounted_table *mounted_table)
{
    for (size_t i = 0; i < ARRAY_SIZE(mounted_table->buckets); i++)
        for (struct mounted_dictionary *mounted = mounted_table->buckets[i], *next; mounted;
             mounted = next) {
            next = mounted->chain;
            mounted_free(mounted);
        }
}

static struct mounted_dictionary **place_of(struct mounted_table *mounted_table,
                                            const struct dictionary *dictionary)
{
    size_t bucket = dictionary_id(dictionary) % ARRAY_SIZE(mounted_table->buckets);
    struct mounted_dictionary **place = &mounted_table->buckets[bucket];

    while (*place && (*place)->dictionary != dictionary)
        place = &(*place)->chain;
    return place;
}

struct mounted_dictionary *mounted_of(struct mount *mount, struct dictionary *dictionary)
{
    HOLD(&mount->mounted_table.lock);
    struct mounted_dictionary **place = place_of(&mount->mounted_table, dictionary);

    if (!*place) {
        *place = malloc(sizeof(**place));
        if (!*place)
            return NULL;
        **place = (struct mounted_dictionary){
            .mount = mount,
            .dictionary = dictionary_ref(dictionary),
            .lock = PTHREAD_MUTEX_INITIALIZER,
        };
    }
    (*place)->references++;
    return *place;
}

int mounted_find(struct mount *mount, const char *name, struct mounted_dictionary **result)
{
    CLEANUP(dictionary_unrefp) struct dictionary *dictionary = catalog_find(mount->catalog, name);

    if (!dictionary)
        return -ENOENT;
    *result = mounted_of(mount, dictionary);
    return *result ? 0 : -ENOMEM;
}

struct mounted_dictionary *mounted_ref(struct mounted_dictionary *mounted)
{
    HOLD(&mounted->mount->mounted_table.lock);

    mounted->references++;
    return mounted;
}

void mounted_unref(struct mounted_dictionary *mounted)
{
    struct mounted_table *mounted_table = &mounted->mount->mounted_table;

    pthread_mutex_lock(&mounted_table->lock);

    bool unused = --mounted->references == 0 && !dictionary_is_listed(mounted->dictionary);

    if (unused)
        *place_of(mounted_table, mounted->dictionary) = mounted->chain;
    pthread_mutex_unlock(&mounted_table->lock);
    if (unused)
        mounted_free(mounted);
}

bool mounted_may_cache(struct mounted_dictionary *mounted)
{
    if (!mounted->mount->kernel.has_epochs || mounted->changes ||
        clock_now() < mounted->uncached_until)
        return false;
    if (!mounted->cached)
        mounted->cached = true;

    /* A change that began just now may have found nothing cached. */
    return !mounted->changes;
}

void mounted_begin_change(struct mount *mount, struct dictionary *dictionary, bool one_row)
{
    /* This reference lasts until the change ends. */
    struct mounted_dictionary *mounted;

    while (!(mounted = mounted_of(mount, dictionary)))
        usleep(10000); /* out of memory, and an announcement cannot fail */

    /* Without the lock, a second writer could commit while the first is yet to tell the kernel. */
    HOLD(&mounted->lock);

    mounted->changes++;
    if (one_row)
        mounted->uncached_until = clock_now() + UNCACHED_TIME;
    if (atomic_exchange(&mounted->cached, false))
        kernel_expire_names(&mount->kernel);
}

void mounted_end_change(struct mount *mount, struct dictionary *dictionary)
{
    CLEANUP(mounted_unrefp) struct mounted_dictionary *mounted = mounted_of(mount, dictionary);

    mounted->changes--;
    mounted_unref(mounted);
}
