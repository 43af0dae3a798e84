/*
 * Adopting what the store holds: all of it at the start, and later what other hosts have committed.
 * The differences are worked out first, then announced, and then shown in one step.
 */
#include "dict/catalog/catalog_private.h"
#include "dict/catalog/compactor.h"

/* How one dictionary differs from the store's copy. It holds references. */
struct difference {
    struct dictionary *dictionary;
    struct manifest *manifest; /* the store's, or NULL if it is dropped; once shown, the old one */
    char old_name[NAME_MAX + 1];
    unsigned events; /* a bit for each kind */
};

struct refresh {
    struct catalog *catalog;
    struct store_listing listing;
    uint64_t generation; /* the catalog's, when the differences were worked out */
    size_t count;
    struct difference *differences;
};

static void refresh_free(struct refresh *refresh)
{
    for (size_t i = 0; i < refresh->count; i++) {
        manifest_unref(refresh->differences[i].manifest);
        dictionary_unref(refresh->differences[i].dictionary);
    }
    free(refresh->differences);
    store_listing_free(&refresh->listing);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct dictionary *const *)a)->facts.name,
                  (*(struct dictionary *const *)b)->facts.name);
}

static unsigned events_between(const struct manifest *old, const struct manifest *new)
{
    if (!new)
        return 1U << EVENT_DROPPED;

    bool same_access = old->access.owner == new->access.owner &&
                       old->access.group == new->access.group &&
                       old->access.mode == new->access.mode;

    /* Where rows expire on this host alone, the number stays. */
    bool same_rows = old->versions[0]->number == new->versions[0]->number &&
                     old->versions[0]->rows == new->versions[0]->rows;

    unsigned events = (strcmp(old->name, new->name) != 0 ? 1U << EVENT_RENAMED : 0) |
                      (same_access ? 0 : 1U << EVENT_ACCESS) | (same_rows ? 0 : 1U << EVENT_ROWS);

    return events ?: 1U << EVENT_COMPACTED;
}

/* Marks in `matched` the store's manifests that belong to a listed dictionary. */
static void compare_listed(struct refresh *refresh, bool *matched)
{
    const struct store_listing *listing = &refresh->listing;

    for (size_t i = 0; i < refresh->catalog->count; i++) {
        struct dictionary *dictionary = refresh->catalog->list[i];
        size_t at = store_listing_find(listing, dictionary->id);
        const struct manifest *found = at < listing->count ? listing->manifests[at] : NULL;

        if (found)
            matched[at] = true;
        if (found == dictionary->manifest)
            continue;

        struct difference *difference = &refresh->differences[refresh->count++];

        difference->dictionary = dictionary_ref(dictionary);
        difference->manifest = found ? manifest_ref(found) : NULL;
        difference->events = events_between(dictionary->manifest, difference->manifest);
        memcpy(difference->old_name, dictionary->facts.name, sizeof(difference->old_name));
    }
}

static int find_differences(struct refresh *refresh, struct error *error)
{
    struct catalog *catalog = refresh->catalog;
    struct store *store = catalog->engine.store;
    struct store_listing *listing = &refresh->listing;
    HOLD(&catalog->changing);
    int r = store->ops->list(store, listing, error);

    refresh->generation = catalog->generation;
    if (r < 0 || listing->generation == catalog->generation)
        return r;

    CLEANUP(freep) bool *matched = calloc(listing->count + 1, sizeof(*matched));

    refresh->differences = calloc(catalog->count + listing->count + 1, sizeof(struct difference));
    if (!matched || !refresh->differences)
        return error_memory(error);
    refresh->count = 0;
    store_listing_sort(listing);
    compare_listed(refresh, matched);
    for (size_t i = 0; i < listing->count; i++) {
        if (matched[i])
            continue;

        struct dictionary *dictionary = dictionary_new(catalog, listing->manifests[i]);

        if (!dictionary)
            return error_memory(error);
        refresh->differences[refresh->count++] = (struct difference){
            dictionary, manifest_ref(listing->manifests[i]), .events = 1U << EVENT_CREATED};
    }
    return 0;
}

static void announce(const struct refresh *refresh, bool before)
{
    for (size_t i = 0; i < refresh->count; i++) {
        const struct difference *difference = &refresh->differences[i];

        for (unsigned left = difference->events; left; left &= left - 1) {
            struct catalog_event event = {(enum catalog_event_kind)__builtin_ctz(left),
                                          difference->dictionary, difference->old_name};

            if (before)
                announce_before(event);
            else
                announce_after(&event);
        }
    }
}

/* Brings the list in line with the dictionaries' new statuses and names. */
static void relist(struct refresh *refresh)
{
    struct catalog *catalog = refresh->catalog;
    size_t count = 0;

    for (size_t i = 0; i < catalog->count; i++) {
        if (dictionary_is_listed(catalog->list[i]))
            catalog->list[count++] = catalog->list[i];
        else
            dictionary_unref(catalog->list[i]);
    }
    for (size_t i = 0; i < refresh->count; i++) {
        struct dictionary *dictionary = refresh->differences[i].dictionary;

        if (dictionary->status == DICTIONARY_DRAFT) {
            dictionary->status = DICTIONARY_LISTED;
            catalog->list[count++] = dictionary_ref(dictionary);
        }
    }
    catalog->count = count;
    qsort(catalog->list, count, sizeof(*catalog->list), compare_names);
}

/*
 * No commit of this host can have touched these dictionaries or any name meanwhile, since the store
 * refuses those until the listing is adopted. Returns false if another refresh has come between.
 */
static bool show_differences(struct refresh *refresh)
{
    struct catalog *catalog = refresh->catalog;
    HOLD(&catalog->changing);

    if (catalog->generation != refresh->generation)
        return false;
    catalog->generation = refresh->listing.generation;
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; i < refresh->count; i++) {
        struct difference *difference = &refresh->differences[i];

        if (!difference->manifest) {
            difference->dictionary->status = DICTIONARY_DROPPED;
            compactor_forget(catalog->engine.compactor, difference->dictionary);
        }
        dictionary_swap(difference->dictionary, &difference->manifest);
    }
    relist(refresh);
    pthread_mutex_unlock(&catalog->lock);
    return true;
}

/* Rows that another host has loaded or restored may expire too. */
static void notice_expiry(const struct refresh *refresh)
{
    for (size_t i = 0; i < refresh->count; i++) {
        struct dictionary *dictionary = refresh->differences[i].dictionary;
        CLEANUP(dictionary_state_free) struct dictionary_state state = dictionary_state(dictionary);
        const struct manifest *old = refresh->differences[i].manifest;

        if (!state.version || !state.version->schema->expires)
            continue;
        if (old && expiry_suspects_restore(old, state.manifest))
            expiry_forget(dictionary);
        expirer_wake(refresh->catalog);
    }
}

int catalog_adopt(struct catalog *catalog, struct error *error)
{
    for (;;) {
        CLEANUP(refresh_free) struct refresh refresh = {.catalog = catalog};
        int r = find_differences(&refresh, error);

        if (r < 0 || refresh.listing.generation == refresh.generation)
            return r;

        /* Nobody can have cached anything of a catalog that is only just opening. */
        bool opening = refresh.generation == 0;

        if (!opening)
            announce(&refresh, true);

        bool shown = show_differences(&refresh);

        if (!opening)
            announce(&refresh, false);
        if (shown) {
            notice_expiry(&refresh);
            return 0;
        }
    }
}

int catalog_refresh(struct catalog *catalog, struct error *error)
{
    struct store *store = catalog->engine.store;
    struct error why;
    int synced = store->ops->sync ? store->ops->sync(store, &why) : 0;
    int r = catalog_adopt(catalog, error); /* even a failed sync may have mended something */

    return r < 0 || synced == 0 ? r : error_set(error, synced, "%s", why.message);
}
