/* A bucket store's operations, and the two threads that look after it. */
#include "dict/base/deadline.h"
#include "dict/bucket/bucket_private.h"

/* A lease is renewed this many times in its life, so that one failure does not end it. */
#define RENEWALS 4

static int bucket_list(struct store *store, struct store_listing *listing, struct error *error)
{
    struct bucket *bucket = bucket_of(store);
    HOLD(&bucket->lock);
    int r = store_listing_start(listing, bucket->generation,
                                LIST_COUNT(struct entry, &bucket->table), error);

    if (r < 0)
        return r;
    FOR_EACH_ITEM (struct entry, entry, &bucket->table)
        store_listing_add(listing, entry->manifest);
    return 0;
}

static int commit_changes(struct store *store, uint64_t generation,
                          const struct store_change *changes, size_t count, struct error *error)
{
    return bucket_result(bucket_commit(bucket_of(store), generation, changes, count, error));
}

static int check_room(struct store *store, UNUSED size_t bytes, struct error *error)
{
    struct objects *objects = &bucket_of(store)->objects;

    return bucket_result(objects_check_writable(objects, error)
                             ?: s3_check_reach(objects->s3, error));
}

static int sync_table(struct store *store, struct error *error)
{
    return bucket_result(bucket_sync(bucket_of(store), error));
}

static void interrupt(struct store *store)
{
    struct bucket *bucket = bucket_of(store);

    bucket->is_stopping = true;
    if (bucket->objects.s3)
        s3_interrupt(bucket->objects.s3);
}

static struct store_traffic traffic_of(struct store *store)
{
    struct bucket *bucket = bucket_of(store);
    const struct s3_traffic *traffic = s3_traffic(bucket->objects.s3);
    struct cache *cache = &bucket->objects.cache;

    return (struct store_traffic){
        .synced_time = bucket->synced_time,
        .requests = traffic->requests,
        .retries = traffic->retries,
        .read_bytes = traffic->read_bytes,
        .written_bytes = traffic->written_bytes,
        .cache_size = cache->size,
        .cache_bytes = cache->used,
        .paged_bytes = cache_paged_bytes(cache),
        .cache_hits = cache->hits,
        .cache_misses = cache->misses,
        .cache_evicted_bytes = cache->evicted,
    };
}

static void bucket_close(struct store *store)
{
    struct bucket *bucket = bucket_of(store);

    interrupt(store);
    ticker_stop(&bucket->leaser);
    ticker_stop(&bucket->janitor);
    bucket->objects.keep_files = true;
    entries_free(&bucket->unfinished);
    entries_free(&bucket->table);
    head_free(&bucket->remote.head);
    cache_close(&bucket->objects.cache);
    s3_close(bucket->objects.s3);
    free(bucket);
}

/* Returns when to try again. An outage is the follower's to report. */
static uint64_t note_result(struct bucket *bucket, int r, const char *what, struct error *error)
{
    if (r < 0 && r != -EHOSTUNREACH && !bucket->is_stopping && bucket->report) {
        error_prefix(error, r, "cannot %s: ", what);
        bucket->report(error->message);
    }
    return r < 0 && r != -EHOSTUNREACH ? clock_now() + bucket->options.timeout : 0;
}

static void renew(void *bucket)
{
    struct error error;

    note_result(bucket, lease_renew(bucket, &error), "renew this host's lease", &error);
}

/* Room may have come free since a run was shown. */
static int fill_all(struct bucket *bucket, struct error *error)
{
    CLEANUP(entries_free) struct buffer entries = {0};

    return bucket_table_copy(bucket, &entries, error) ?: bucket_fill(bucket, &entries, error);
}

static void look_after(void *context)
{
    struct bucket *bucket = context;
    struct error error;

    if (s3_check_reach(bucket->objects.s3, &error) < 0)
        return;
    if (clock_now() >= bucket->next_filling)
        bucket->next_filling =
            note_result(bucket, fill_all(bucket, &error), "fill the cache", &error);
    if (clock_now() >= bucket->next_pass && !bucket->objects.is_read_only)
        bucket->next_pass =
            note_result(bucket, bucket_collect(bucket, &error), "collect garbage", &error);
}

static int start_threads(struct bucket *bucket, struct error *error)
{
    const struct bucket_options *options = &bucket->options;
    int r = ticker_start(&bucket->janitor, MIN(options->poll, SECOND), look_after, bucket);

    if (r == 0 && !bucket->objects.is_read_only)
        r = ticker_start(&bucket->leaser, options->grace / RENEWALS, renew, bucket);
    return r < 0 ? error_set(error, r, "cannot start a thread: %s", strerror(-r)) : 0;
}

static int start(struct bucket *bucket, const char *address, struct error *error)
{
    const struct bucket_options *options = &bucket->options;
    struct objects *objects = &bucket->objects;
    int r = s3_open(address, options->timeout, &objects->s3, error)
                ?: cache_open(&objects->cache, options->cache, options->cache_size, error);

    if (r < 0)
        return r;
    bucket->remote = (struct remote){objects->s3, .writer = id_new()};
    bucket->store.spill = objects->cache.folder.path;
    r = bucket_sync(bucket, error);
    if (bucket->generation == 0)
        return r;
    if (r < 0 && bucket->report) {
        error_prefix(error, r, "starting with what is cached: ");
        bucket->report(error->message);
    }
    objects->keep_files = false;
    cache_trim(&objects->cache);
    return options->poll > 0 ? start_threads(bucket, error) : 0;
}

int bucket_store_open(const struct store_options *options, struct store **result,
                      struct error *error)
{
    static const struct store_ops ops = {bucket_list, commit_changes, check_room, bucket_close,
                                         sync_table,  interrupt,      traffic_of};
    struct bucket *bucket = calloc(1, sizeof(*bucket));

    if (!bucket)
        return error_memory(error);
    bucket->store =
        (struct store){&ops, &bucket->objects.images.factory, .is_read_only = options->read_only};
    bucket->options = options->bucket;
    bucket->report = options->report;
    bucket->is_untidy = true; /* this host's last mount may have ended in the middle of an upload */
    pthread_mutex_init(&bucket->syncing, NULL);
    pthread_mutex_init(&bucket->heading, NULL);
    pthread_mutex_init(&bucket->lock, NULL);
    objects_init(&bucket->objects, options->size, options->read_only);

    int r = start(bucket, options->place, error);

    if (r < 0)
        bucket_close(&bucket->store);
    else
        *result = &bucket->store;
    return r;
}
