/* The thread that keeps a catalog up with the other hosts of its store. */
#include "dict/catalog/catalog_private.h"

/* An outage is reported when it begins and when it ends, rather than at every poll. */
static void follow(void *context)
{
    struct catalog *catalog = context;
    void (*report)(const char *) = catalog->engine.options.report;
    struct error error;
    int r = catalog_refresh(catalog, &error);

    if (r < 0)
        error_prefix(&error, r, "cannot follow the store, so serving what is cached: ");
    if (report && (r < 0) != catalog->is_behind && !catalog->is_stopping)
        report(r < 0 ? error.message : "following the store again");
    catalog->is_behind = r < 0;
}

int catalog_follow(struct catalog *catalog)
{
    if (!catalog->engine.store->ops->sync)
        return 0;
    return ticker_start(&catalog->follower, catalog->engine.options.bucket.poll, follow, catalog);
}

void catalog_stop_following(struct catalog *catalog)
{
    struct store *store = catalog->engine.store;

    catalog->is_stopping = true;
    if (store && store->ops->interrupt)
        store->ops->interrupt(store);
    ticker_stop(&catalog->follower);
}
