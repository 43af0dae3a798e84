/*
 * Rows go by the time up to which this host has every commit, and not by its clock. So a row that
 * another host keeps renewing is never missed, in an outage either.
 */
#include "dict/catalog/expiring_store.h"

#include "dict/catalog/unexpired.h"
#include "dict/store/stored_image.h"

struct expiring_store {
    struct store store;
    struct store *inner;
    struct budget memory; /* unlimited, or old deletions would crowd out their successors */
    struct stored_images images;
    struct hiding hiding;

    /* Held through a sync. */
    pthread_mutex_t syncing;
    struct store_listing stored;    /* sorted by id */
    struct unexpired *dictionaries; /* one for each of those */

    pthread_mutex_t lock;
    struct store_listing shown;
};

static struct expiring_store *expiring_of(struct store *store)
{
    return CONTAINER_OF(store, struct expiring_store, store);
}

static void forget_dictionaries(struct expiring_store *store)
{
    for (size_t i = 0; i < store->stored.count; i++)
        unexpired_free(&store->dictionaries[i]);
    free(store->dictionaries);
    store_listing_free(&store->stored);
}

static int follow_inner(struct expiring_store *store, struct error *error)
{
    CLEANUP(store_listing_free) struct store_listing listing = {0};
    int r = store->inner->ops->list(store->inner, &listing, error);

    if (r < 0 || listing.generation == store->stored.generation)
        return r;

    struct unexpired *dictionaries = calloc(listing.count + 1, sizeof(*dictionaries));

    if (!dictionaries)
        return error_memory(error);
    store_listing_sort(&listing);
    for (size_t i = 0; i < listing.count; i++) {
        size_t known = store_listing_find(&store->stored, listing.manifests[i]->id);

        dictionaries[i].hiding = &store->hiding;
        if (known < store->stored.count)
            SWAP(dictionaries[i], store->dictionaries[known]);
        unexpired_follow(&dictionaries[i], listing.manifests[i]);
    }
    forget_dictionaries(store);
    store->dictionaries = dictionaries;
    SWAP(store->stored, listing);
    return 0;
}

static bool is_shown(const struct expiring_store *store)
{
    bool is_same = store->shown.generation > 0 && store->shown.count == store->stored.count;

    for (size_t i = 0; is_same && i < store->stored.count; i++)
        is_same = store->shown.manifests[i] == store->dictionaries[i].shown;
    return is_same;
}

static int show(struct expiring_store *store, struct error *error)
{
    CLEANUP(store_listing_free) struct store_listing next = {0};
    int r = store_listing_start(&next, store->shown.generation + 1, store->stored.count, error);

    if (r < 0)
        return r;
    for (size_t i = 0; i < store->stored.count; i++)
        store_listing_add(&next, store->dictionaries[i].shown);

    HOLD(&store->lock);
    SWAP(store->shown, next);
    return 0;
}

static int update(struct expiring_store *store, struct error *error)
{
    uint64_t synced_time = store->inner->ops->traffic(store->inner).synced_time;
    int r = follow_inner(store, error);

    for (size_t i = 0; r == 0 && i < store->stored.count; i++)
        unexpired_advance(&store->dictionaries[i], synced_time);
    return r < 0 || store->hiding.is_stopping || is_shown(store) ? r : show(store, error);
}

static int expiring_sync(struct store *base, struct error *error)
{
    struct expiring_store *store = expiring_of(base);
    HOLD(&store->syncing);
    int synced = store->inner->ops->sync(store->inner, error);

    return update(store, error) ?: synced;
}

static int expiring_list(struct store *base, struct store_listing *listing, struct error *error)
{
    struct expiring_store *store = expiring_of(base);
    HOLD(&store->lock);
    int r = store_listing_start(listing, store->shown.generation, store->shown.count, error);

    for (size_t i = 0; r == 0 && i < store->shown.count; i++)
        store_listing_add(listing, store->shown.manifests[i]);
    return r;
}

static int expiring_check_room(struct store *base, size_t bytes, struct error *error)
{
    struct store *inner = expiring_of(base)->inner;

    return inner->ops->check_room(inner, bytes, error);
}

/* The inner store refuses it, in its own words. */
static int expiring_commit(struct store *base, uint64_t generation,
                           const struct store_change *changes, size_t count, struct error *error)
{
    struct store *inner = expiring_of(base)->inner;

    return inner->ops->commit(inner, generation, changes, count, error);
}

static void expiring_interrupt(struct store *base)
{
    struct expiring_store *store = expiring_of(base);

    store->hiding.is_stopping = true;
    store->inner->ops->interrupt(store->inner);
}

static struct store_traffic expiring_traffic(struct store *base)
{
    struct store *inner = expiring_of(base)->inner;

    return inner->ops->traffic(inner);
}

static void expiring_close(struct store *base)
{
    struct expiring_store *store = expiring_of(base);

    store_listing_free(&store->shown);
    forget_dictionaries(store);
    store_close(store->inner);
    free(store);
}

int expiring_store_wrap(struct engine *engine, struct error *error)
{
    static const struct store_ops ops = {expiring_list,   expiring_commit, expiring_check_room,
                                         expiring_close,  expiring_sync,   expiring_interrupt,
                                         expiring_traffic};
    struct expiring_store *store = malloc(sizeof(*store));

    if (!store)
        return error_memory(error);
    *store = (struct expiring_store){
        .store = *engine->store,
        .inner = engine->store,
        .memory = BUDGET(SIZE_MAX),
        .images = stored_images(&home_memory, &store->memory, NULL),
        .hiding = {engine, .build = engine->build},
        .syncing = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    store->store.ops = &ops;
    store->hiding.build.images = &store->images.factory;
    engine->store = &store->store;
    return update(store, error);
}
