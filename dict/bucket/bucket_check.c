/* The check opens the store as a host with an empty cache would, and then uses every image once. */
#include <ftw.h>

#include "dict/bucket/bucket_private.h"
#include "dict/bucket/download.h"

#define CACHE_SIZE (256 * MIB)
#define ATTEMPTS 5

/* What one look at a dictionary has found. */
struct findings {
    struct check counts;
    struct buffer messages; /* each ends in a NUL */
};

static void findings_free(struct findings *findings)
{
    buffer_free(&findings->messages);
}

static void note_damage(void *messages, const char *message)
{
    buffer_put(messages, (struct span){message, strlen(message) + 1});
}

static void report_findings(const struct findings *findings, struct check *check)
{
    for (size_t at = 0; at < findings->messages.size;
         at += strlen(findings->messages.data + at) + 1)
        check->report(check->context, findings->messages.data + at);
    check->dictionaries += findings->counts.dictionaries;
    check->bytes += findings->counts.bytes;
    check->damaged += findings->counts.damaged;
}

/* Unless it is the `last`, gives up with -EAGAIN if what is amiss may just have been collected. */
static int attempt(struct bucket *bucket, uint64_t dictionary, bool is_last, struct check *check,
                   struct error *error)
{
    const struct entry *entry = entries_find(&bucket->table, dictionary);

    if (!entry)
        return 0;

    CLEANUP(findings_free)
    struct findings findings = {.counts = {note_damage, .context = &findings.messages}};
    struct manifest_origin origin = {bucket_name(bucket), .fetch = download_check};
    uint64_t record = object_name(entry->record).id;
    int r = check_dictionary(&findings.counts, entry->manifest, &origin, error);

    if (r < 0 || findings.messages.failed)
        return r ?: error_memory(error);

    /* A bucket that cannot be reached is not damaged. */
    if (findings.messages.size > 0 && s3_traffic(bucket->objects.s3)->failures > 0)
        return error_set(error, -EHOSTUNREACH, "%s", findings.messages.data);
    if (findings.messages.size > 0 && !is_last && bucket_sync(bucket, error) == 0) {
        entry = entries_find(&bucket->table, dictionary);
        if (!entry || object_name(entry->record).id != record)
            return -EAGAIN;
    }
    report_findings(&findings, check);
    return 0;
}

static int check_all(struct bucket *bucket, struct check *check, struct error *error)
{
    CLEANUP(buffer_free) struct buffer dictionaries = {0};

    FOR_EACH_ITEM (struct entry, entry, &bucket->table)
        ids_add(&dictionaries, entry->dictionary);

    int r = ids_sort(&dictionaries, error);

    FOR_EACH_ITEM (uint64_t, dictionary, &dictionaries)
        for (unsigned i = 1; (i == 1 && r == 0) || r == -EAGAIN; i++)
            r = attempt(bucket, *dictionary, i == ATTEMPTS, check, error);
    return r;
}

static int check_through(const char *address, const char *cache, struct check *check,
                         struct error *error)
{
    struct budget size = BUDGET(SIZE_MAX);
    CLEANUP(store_closep) struct store *store = NULL;
    struct store_options options = {
        address, &size, .read_only = true,
        .bucket = {cache, CACHE_SIZE, .timeout = BUCKET_DEFAULT_TIMEOUT_SECONDS * SECOND}};
    int r = bucket_store_open(&options, &store, error);

    if (r != -EBADMSG && r != -EIO)
        return r ?: check_all(bucket_of(store), check, error);
    check->damaged++;
    check->report(check->context, error->message);
    return 0;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *place)
{
    return remove(path);
}

int bucket_check(const char *address, const char *scratch, struct check *check, struct error *error)
{
    char cache[PATH_MAX];

    snprintf(cache, sizeof(cache), "%s/dictfs-check-XXXXXX", scratch);
    if (!mkdtemp(cache))
        return error_set(error, -errno, "cannot make a folder in %s: %s", scratch, strerror(errno));

    int r = check_through(address, cache, check, error);

    nftw(cache, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    return r;
}
