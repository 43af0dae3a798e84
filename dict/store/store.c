#include "dict/store/store.h"

void store_listing_free(struct store_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        manifest_unref(listing->manifests[i]);
    free(listing->manifests);
    *listing = (struct store_listing){0};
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
