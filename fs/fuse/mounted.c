#include "fs/fuse/mounted.h"

#include "fs/fuse/mount.h"

static void mounted_free(struct mounted_dictionary *mounted)
{
    log_clear(&mounted->mount->logs, &mounted->log);
    export_cache_free(&mounted->exports);
    dictionary_unref(mounted->dictionary);
    free(mounted);
}

void mounted_table_init(struct mounted_table *table)
{
    *table = (struct mounted_table){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void mounted_table_free(struct mounted_table *table)
{
    for (size_t i = 0; i < ARRAY_SIZE(table->buckets); i++)
        for (struct mounted_dictionary *mounted = table->buckets[i], *next; mounted;
             mounted = next) {
            next = mounted->chain;
            mounted_free(mounted);
        }
}

static struct mounted_dictionary **place_of(struct mounted_table *table,
                                            const struct dictionary *dictionary)
{
    size_t bucket = dictionary_id(dictionary) % ARRAY_SIZE(table->buckets);
    struct mounted_dictionary **place = &table->buckets[bucket];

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
            .exports = EXPORT_CACHE,
        };
        name_cache_init(&(*place)->names, mount);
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
    struct mounted_table *table = &mounted->mount->mounted_table;

    pthread_mutex_lock(&table->lock);

    bool unused = --mounted->references == 0 && !dictionary_is_listed(mounted->dictionary);

    if (unused)
        *place_of(table, mounted->dictionary) = mounted->chain;
    pthread_mutex_unlock(&table->lock);
    if (unused)
        mounted_free(mounted);
}
