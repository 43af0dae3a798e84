/*
 * A new epoch is the only way to be rid of all the names that a change may touch: each spelling of
 * a key, in each folder, and the misses. But it costs every dictionary its cached names. So none is
 * started if nothing of this one was cached, and nothing is while rows change one by one.
 *
 * The epoch starts before the change, and nothing is cached until that has ended. Otherwise a
 * reader could get one row of a new version from us, and then another of the old one from the
 * kernel.
 */
#include "fs/annex.h"

#include "fs/mount.h"

#define RESTLESS_TIME SECOND

static void annex_free(struct annex *annex)
{
    log_clear(&annex->mount->logs, &annex->log);
    dictionary_unref(annex->dictionary);
    free(annex);
}

void annexes_init(struct annexes *annexes)
{
    *annexes = (struct annexes){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void annexes_free(struct annexes *annexes)
{
    for (size_t i = 0; i < ARRAY_SIZE(annexes->buckets); i++)
        for (struct annex *annex = annexes->buckets[i], *next; annex; annex = next) {
            next = annex->chain;
            annex_free(annex);
        }
}

static struct annex **place_of(struct annexes *annexes, const struct dictionary *dictionary)
{
    size_t bucket = dictionary_id(dictionary) % ARRAY_SIZE(annexes->buckets);
    struct annex **place = &annexes->buckets[bucket];

    while (*place && (*place)->dictionary != dictionary)
        place = &(*place)->chain;
    return place;
}

struct annex *annex_of(struct mount *mount, struct dictionary *dictionary)
{
    HOLD(&mount->annexes.lock);
    struct annex **place = place_of(&mount->annexes, dictionary);

    if (!*place) {
        *place = malloc(sizeof(**place));
        if (!*place)
            return NULL;
        **place = (struct annex){
            .mount = mount,
            .dictionary = dictionary_ref(dictionary),
            .lock = PTHREAD_MUTEX_INITIALIZER,
        };
    }
    (*place)->references++;
    return *place;
}

int annex_find(struct mount *mount, const char *name, struct annex **result)
{
    CLEANUP(dictionary_unrefp) struct dictionary *dictionary = catalog_find(mount->catalog, name);

    if (!dictionary)
        return -ENOENT;
    *result = annex_of(mount, dictionary);
    return *result ? 0 : -ENOMEM;
}

struct annex *annex_ref(struct annex *annex)
{
    HOLD(&annex->mount->annexes.lock);

    annex->references++;
    return annex;
}

void annex_unref(struct annex *annex)
{
    struct annexes *annexes = &annex->mount->annexes;

    pthread_mutex_lock(&annexes->lock);

    bool unused = --annex->references == 0 && !dictionary_is_listed(annex->dictionary);

    if (unused)
        *place_of(annexes, annex->dictionary) = annex->chain;
    pthread_mutex_unlock(&annexes->lock);
    if (unused)
        annex_free(annex);
}

bool annex_may_cache(struct annex *annex)
{
    if (!annex->mount->kernel.has_epochs || annex->changes || clock_now() < annex->restless_until)
        return false;
    if (!annex->cached)
        annex->cached = true;

    /* A change that began just now may have found nothing cached. */
    return !annex->changes;
}

struct annex *annex_begin_change(struct annex *annex)
{
    /* Without the lock, a second writer could commit while the first is yet to tell the kernel. */
    HOLD(&annex->lock);

    annex->changes++;
    if (atomic_exchange(&annex->cached, false))
        kernel_expire_names(&annex->mount->kernel);
    return annex;
}

void annex_end_change(struct annex **annex)
{
    (*annex)->changes--;
}

void annex_expect_changes(struct annex *annex)
{
    annex->restless_until = clock_now() + RESTLESS_TIME;
}
