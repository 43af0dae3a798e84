#include "dict/store/store.h"

int store_listing_start(struct store_listing *listing, uint64_t generation, size_t room,
                        struct error *error)
{
    *listing = (struct store_listing){generation,
                                      .manifests = calloc(room + 1, sizeof(struct manifest *))};
    return listing->manifests ? 0 : error_memory(error);
}

void store_listing_free(struct store_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        manifest_unref(listing->manifests[i]);
    free(listing->manifests);
    *listing = (struct store_listing){0};
}

static int compare_with_id(const void *id, const void *manifest)
{
    uint64_t first = *(const uint64_t *)id, second = (*(struct manifest *const *)manifest)->id;

    return (first > second) - (first < second);
}

static int compare_ids(const void *a, const void *b)
{
    return compare_with_id(&(*(struct manifest *const *)a)->id, b);
}

void store_listing_sort(struct store_listing *listing)
{
    if (listing->count > 0)
        qsort(listing->manifests, listing->count, sizeof(struct manifest *), compare_ids);
}

size_t store_listing_find(const struct store_listing *listing, uint64_t id)
{
    struct manifest **found = listing->count == 0
                                  ? NULL
                                  : bsearch(&id, listing->manifests, listing->count,
                                            sizeof(struct manifest *), compare_with_id);

    return found ? (size_t)(found - listing->manifests) : listing->count;
}

void store_close(struct store *store)
{
    if (store)
        store->ops->close(store);
}

int store_refuse_full(const struct budget *size, struct error *error)
{
    return error_set(
        error, -ENOSPC,
        "the mount is full at size=%zu: delete rows or dictionaries, lower a `keep`, or raise it",
        size->limit);
}
