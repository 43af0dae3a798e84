/*
 * Catching up with the bucket. All that differs from the table is fetched and opened on the side,
 * and then enters it at once. This host's commits go on meanwhile, to the dictionaries that do not
 * differ.
 *
 * Damage fails only the versions that have it, and those are tried again now and then. If it is the
 * bucket that cannot be reached, the table stays as it is.
 */
#include "dict/base/deadline.h"
#include "dict/bucket/bucket_private.h"
#include "dict/bucket/download.h"

/* A sync that meets damage starts over if the head has moved, or the damage was the cache's. */
#define MOST_ROUNDS 5

struct sync {
    struct bucket *bucket;
    struct head head;
    bool is_offline; /* the head is not the bucket's */
    struct buffer table, changes;
    bool has_damage;
};

static void sync_free(struct sync *sync)
{
    head_free(&sync->head);
    entries_free(&sync->table);
    entries_free(&sync->changes);
}

static bool is_spoilt(const struct entry *entry)
{
    FOR_EACH_IMAGE (at, entry->manifest, 0, entry->manifest->count)
        if (object_is_spoilt(at->image))
            return true;
    return false;
}

static bool is_up_to_date(const struct sync *sync, const struct head_entry *wanted)
{
    const struct entry *entry = entries_find(&sync->table, wanted->dictionary);

    return entry && object_name(entry->record).id == wanted->manifest.id && !is_spoilt(entry) &&
           (sync->is_offline || !entry->retry_at || clock_now() < entry->retry_at);
}

static int list_changes(struct sync *sync, struct error *error)
{
    int r = 0;

    FOR_EACH_ITEM (struct entry, entry, &sync->table)
        if (!head_find(&sync->head, entry->dictionary))
            LIST_ADD(&sync->changes, (struct entry){.dictionary = entry->dictionary});
    FOR_EACH_ITEM (struct head_entry, wanted, &sync->head.entries) {
        struct entry change = {.dictionary = wanted->dictionary};

        if (r < 0 || is_up_to_date(sync, wanted) || !buffer_reserve(&sync->changes, sizeof(change)))
            continue;
        r = objects_adopt(&sync->bucket->objects, wanted->manifest, &change.record, error);
        LIST_ADD(&sync->changes, change);
    }
    return sync->changes.failed ? error_memory(error) : r;
}

static bool has_only_objects(const struct manifest *manifest)
{
    FOR_EACH_IMAGE (at, manifest, 0, manifest->count)
        if (!object_name(at->image).id)
            return false;
    return true;
}

static int read_manifest(const struct sync *sync, struct entry *change, struct error *error)
{
    const struct entry *old = entries_find(&sync->table, change->dictionary);
    struct unpacker in = {0};
    struct manifest_reading reading = {&in, 2, change->dictionary,
                                       .names = &sync->bucket->objects.names};
    int r = download_document(change->record, change->dictionary, &in.rest, error)
                ?: manifest_read(&reading, &change->manifest, error);

    if (r == 0 && (in.rest.size > 0 || !has_only_objects(change->manifest) ||
                   (old && old->manifest->seed != change->manifest->seed)))
        r = -EBADMSG;
    if (r == -EBADMSG)
        return image_damaged(change->record, "its manifest makes no sense", error);
    if (r == 0 && old)
        manifest_inherit(change->manifest, old->manifest);
    return r;
}

/* Damage is left for whoever needs the image to find. */
static int tolerate(const struct sync *sync, int r)
{
    return r == -EBADMSG || (sync->is_offline && r != -ENOMEM) ? 0 : r;
}

static int read_manifests(struct sync *sync, struct error *error)
{
    CLEANUP(images_free) struct buffer records = {0};

    FOR_EACH_ITEM (struct entry, change, &sync->changes)
        if (change->record)
            images_add(&records, change->record);

    int r = tolerate(sync, download_images(&sync->bucket->objects, &records, error));

    /* All that the cache has spoilt are found in one round. */
    FOR_EACH_ITEM (struct entry, change, &sync->changes)
        if (change->record &&
            (r == 0 || (r == -EIO && object_of(change->record)->file.is_inherited)))
            r = read_manifest(sync, change, error) ?: r;
    return r;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int check_names(const struct sync *sync, struct error *error)
{
    CLEANUP(buffer_free) struct buffer names = {0};

    FOR_EACH_ITEM (struct head_entry, wanted, &sync->head.entries) {
        const struct entry *entry = entries_find(&sync->changes, wanted->dictionary)
                                        ?: entries_find(&sync->table, wanted->dictionary);
        const char *name = entry->manifest->name;

        LIST_ADD(&names, name);
    }

    const char **all = LIST_ITEMS(const char *, &names);

    qsort(all, LIST_COUNT(const char *, &names), sizeof(*all), compare_texts);
    for (size_t i = 1; i < LIST_COUNT(const char *, &names); i++)
        if (strcmp(all[i - 1], all[i]) == 0)
            return error_set(error, -EIO, "%s is damaged: it gives two dictionaries one name",
                             bucket_name(sync->bucket));
    return names.failed ? error_memory(error) : 0;
}

static int fetch_images(struct sync *sync, struct error *error)
{
    struct bucket *bucket = sync->bucket;
    CLEANUP(images_free) struct buffer tiny = {0};

    FOR_EACH_ITEM (struct entry, change, &sync->changes)
        FOR_EACH_IMAGE (at, change->manifest, 0, change->manifest ? change->manifest->count : 0)
            if (!stored_image_of(at->image)->is_large)
                images_add(&tiny, at->image);

    /* Only now is it known which of an earlier mount's files are still of use. */
    int r = bucket->generation == 0 ? cache_sweep(&bucket->objects.cache, error) : 0;

    if (r == 0)
        r = images_sort(&tiny, error)
                ?: tolerate(sync, download_images(&bucket->objects, &tiny, error));
    if (r < 0)
        return r;
    r = bucket_fill(bucket, &sync->changes, error);
    return r == -ENOSPC ? 0 : tolerate(sync, r);
}

static const char *first_failure(const struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++)
        if (manifest->versions[i]->failure)
            return manifest->versions[i]->failure;
    return NULL;
}

static int open_manifest(struct sync *sync, struct entry *change, struct error *error)
{
    struct bucket *bucket = sync->bucket;
    const struct entry *old = entries_find(&sync->table, change->dictionary);
    struct manifest_origin origin = {bucket_name(bucket), download_check,
                                     old ? old->manifest : NULL};
    const struct s3_traffic *traffic = s3_traffic(bucket->objects.s3);
    uint64_t failures = traffic->failures;
    int r = manifest_open(change->manifest, &origin, error);
    const char *failure = first_failure(change->manifest);

    if (r < 0 || !failure)
        return r;
    if (!sync->is_offline && traffic->failures != failures)
        return error_set(error, -EHOSTUNREACH, "%s", failure);
    change->retry_at = clock_now() + (sync->is_offline ? 0 : bucket->options.timeout);
    sync->has_damage = true;
    return 0;
}

static int prepare(struct sync *sync, struct error *error)
{
    int r = list_changes(sync, error);

    if (!sync->is_offline)
        sync->bucket->is_behind = sync->changes.size > 0;
    if (r < 0 || (sync->changes.size == 0 && sync->bucket->generation > 0))
        return r;
    qsort(LIST_ITEMS(struct entry, &sync->changes), LIST_COUNT(struct entry, &sync->changes),
          sizeof(struct entry), compare_by_id);
    r = read_manifests(sync, error) ?: check_names(sync, error) ?: fetch_images(sync, error);
    FOR_EACH_ITEM (struct entry, change, &sync->changes)
        if (r == 0 && change->manifest)
            r = open_manifest(sync, change, error);
    return r;
}

static const struct manifest *manifest_in(const struct buffer *entries, uint64_t dictionary)
{
    const struct entry *entry = entries_find(entries, dictionary);

    return entry ? entry->manifest : NULL;
}

/* A commit of this host may have come before a dictionary that was only being opened again. */
static int apply(struct sync *sync, struct error *error)
{
    struct bucket *bucket = sync->bucket;
    HOLD(&bucket->heading);

    FOR_EACH_ITEM (struct entry, change, &sync->changes)
        if (manifest_in(&bucket->table, change->dictionary) !=
            manifest_in(&sync->table, change->dictionary))
            return -EAGAIN;

    int r = bucket_table_reserve(bucket, LIST_COUNT(struct entry, &sync->changes), error);

    if (r == 0 && (sync->changes.size > 0 || bucket->generation == 0))
        bucket_table_apply(bucket, &sync->changes, true);
    return r;
}

/* Leaves in `why` what kept it from the bucket's head, and then takes the table's own. */
static int look(struct sync *sync, int *looked, struct error *why, struct error *error)
{
    struct bucket *bucket = sync->bucket;
    struct remote *remote = &bucket->remote;
    bool is_first = bucket->generation == 0;
    HOLD(&bucket->heading);

    *looked = remote_refresh(remote, why);
    if (is_first && !bucket->objects.is_read_only && (*looked == 0 || *looked == -ENOENT))
        *looked = (*looked == 0 ? remote_probe : remote_create)(remote, why);
    sync->is_offline = *looked < 0;
    bucket->objects.passes = remote->head.fields.passes;

    int r = bucket_table_copy(bucket, &sync->table, error);

    if (r < 0 || !sync->is_offline)
        return r ?: head_copy(&remote->head, &sync->head, error);
    if (is_first &&
        (*looked != -EHOSTUNREACH || bucket_table_load_saved(bucket, &sync->head, error) < 0))
        return error_set(error, *looked, "%s", why->message);
    if (is_first)
        remote->floor = sync->head.fields;
    FOR_EACH_ITEM (struct entry, entry, &sync->table)
        head_set(&sync->head, (struct head_entry){entry->dictionary, object_name(entry->record)});
    return sync->head.entries.failed ? error_memory(error) : 0;
}

/* Whether damage may be no more than an object that was collected, or the cache's own. */
static bool deserves_another_round(struct sync *sync)
{
    struct bucket *bucket = sync->bucket;
    struct error ignored;

    FOR_EACH_ITEM (struct entry, change, &sync->changes)
        if ((change->record && object_is_spoilt(change->record)) ||
            (change->manifest && is_spoilt(change)))
            return true;

    HOLD(&bucket->heading);

    return !sync->is_offline && remote_refresh(&bucket->remote, &ignored) == 0 &&
           bucket->remote.head.fields.sequence > sync->head.fields.sequence;
}

static int make_round(struct bucket *bucket, bool is_last, struct error *error)
{
    CLEANUP(sync_free) struct sync sync = {.bucket = bucket};
    uint64_t started = clock_unix();
    struct error why;
    int looked, r = look(&sync, &looked, &why, error);

    if (r < 0)
        return r;
    r = prepare(&sync, error);
    if ((r == -EIO || (r == 0 && sync.has_damage)) && !is_last && deserves_another_round(&sync))
        r = -EAGAIN;
    if (r == 0)
        r = apply(&sync, error);
    if (!sync.is_offline || r == -EAGAIN) {
        entries_free(&bucket->unfinished);
        if (r < 0) {
            bucket->unfinished = sync.changes;
            sync.changes = (struct buffer){0};
        } else {
            bucket->synced_time = started;
            bucket->is_behind = false;
        }
    }
    return looked < 0 && r != -EAGAIN ? error_set(error, looked, "%s", why.message) : r;
}

int bucket_sync(struct bucket *bucket, struct error *error)
{
    HOLD(&bucket->syncing);
    int r = -EAGAIN;

    for (unsigned round = 1; r == -EAGAIN; round++)
        r = make_round(bucket, round >= MOST_ROUNDS, error);
    return r;
}
