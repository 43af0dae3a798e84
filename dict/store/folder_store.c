/*
 * A store in a local folder: a journal, and a file for each large image.
 *
 * A record of the journal is one commit's changes. Replaying and committing apply them to the same
 * table of manifests. When the journal has grown to twice what the table needs, a checkpoint writes
 * the table out as a new journal. A checkpoint also takes a store to the present format.
 *
 * An image's file is durable before a record names it, and is removed only after a durable record
 * has ceased to. So a crash can leave files over, which the next start sweeps, but none short.
 */
#include "dict/store/folder_store.h"

#include <stdio.h>

#include "dict/base/limit.h"
#include "dict/store/housekeeping.h"
#include "dict/store/image_file.h"
#include "dict/store/journal.h"
#include "dict/store/manifest_record.h"

/* A small store checkpoints once in this many bytes of records, which replay in a millisecond. */
#define DEFAULT_SLACK MIB

struct folder_store {
    struct store store;
    struct folder folder;
    struct stored_images images;
    struct image_names names;
    struct journal journal;
    char journal_path[PATH_MAX + sizeof(JOURNAL_NAME)];
    size_t slack;
    uint64_t weight;     /* of all manifests */
    uint64_t retry_size; /* after a failed checkpoint, the journal's size for the next try */
    size_t count;
    struct manifest *manifests[LIMIT_DICTIONARIES]; /* sorted by id */
};

static struct folder_store *folder_store_of(struct store *store)
{
    return CONTAINER_OF(store, struct folder_store, store);
}

/* Where the manifest of this id is, or would go. */
static size_t position_of(const struct folder_store *store, uint64_t id)
{
    size_t low = 0;

    for (size_t high = store->count; low < high;) {
        size_t middle = (low + high) / 2;

        if (store->manifests[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct manifest *find(const struct folder_store *store, uint64_t id)
{
    size_t at = position_of(store, id);

    return at < store->count && store->manifests[at]->id == id ? store->manifests[at] : NULL;
}

/* Counts a manifest in or out: its weight, and the files that it names. */
static void account(struct folder_store *store, const struct manifest *manifest, bool in)
{
    uint64_t weight = manifest_weight(manifest, &store->names);

    store->weight += in ? weight : -weight;
    FOR_EACH_IMAGE (at, manifest, 0, manifest->count)
        image_file_count_naming(at->image, in);
}

static void apply_drop(struct folder_store *store, uint64_t id)
{
    size_t at = position_of(store, id);

    account(store, store->manifests[at], false);
    manifest_unref(store->manifests[at]);
    memmove(&store->manifests[at], &store->manifests[at + 1],
            (--store->count - at) * sizeof(*store->manifests));
}

static void apply_manifest(struct folder_store *store, const struct manifest *manifest)
{
    struct manifest *previous = find(store, manifest->id);
    size_t at = position_of(store, manifest->id);

    account(store, manifest, true);
    if (previous)
        account(store, previous, false);
    else
        memmove(&store->manifests[at + 1], &store->manifests[at],
                (store->count++ - at) * sizeof(*store->manifests));
    store->manifests[at] = manifest_ref(manifest);
    manifest_unref(previous);
}

static void write_change(const struct folder_store *store, struct store_change change,
                         const struct manifest *previous, struct buffer *record)
{
    varint_put(record, change.dropped);
    varint_put(record, change.manifest ? change.manifest->id : 0);
    if (change.manifest)
        manifest_write(change.manifest, previous, &store->names, record);
}

static int replay_change(struct folder_store *store, struct unpacker *in, struct error *error)
{
    CLEANUP(manifest_unrefp) struct manifest *manifest = NULL;
    uint64_t dropped = unpack_varint(in, INT64_MAX), id = unpack_varint(in, INT64_MAX);

    if (in->failed || (dropped && !find(store, dropped)))
        return -EBADMSG;
    if (dropped)
        apply_drop(store, dropped);
    if (!id)
        return 0;

    struct manifest_reading reading = {in, store->journal.format, id, find(store, id),
                                       &store->names};

    if (!reading.previous && store->count == LIMIT_DICTIONARIES)
        return -EBADMSG;

    int r = manifest_read(&reading, &manifest, error);

    if (r == 0)
        apply_manifest(store, manifest);
    return r;
}

static int replay_record(void *context, struct span record, struct error *error)
{
    struct folder_store *store = context;
    struct unpacker in = {.rest = record};
    int r;

    do
        r = replay_change(store, &in, error);
    while (r == 0 && in.rest.size > 0);
    if (r == 0 || r == -ENOMEM)
        return r;
    return folder_damaged(&store->folder, JOURNAL_NAME, "a record makes no sense", error);
}

static int checkpoint(struct folder_store *store, struct error *error)
{
    CLEANUP(journal_close) struct journal draft = JOURNAL(&store->folder);
    int r = journal_draft(&draft, error);

    for (size_t i = 0; r == 0 && i < store->count; i++) {
        write_change(store, (struct store_change){.manifest = store->manifests[i]}, NULL,
                     journal_record(&draft));
        r = journal_add(&draft, error);
    }
    return r < 0 ? r : journal_install(&draft, &store->journal, error);
}

/* The old journal is as good as a new one, so no commit fails for this. */
static void checkpoint_if_due(struct folder_store *store)
{
    struct error error;

    if (store->journal.size < MAX(2 * store->weight + store->slack, store->retry_size))
        return;

    int r = checkpoint(store, &error);

    store->retry_size = r < 0 ? store->journal.size + store->slack : 0;
    if (r < 0 && store->folder.report) {
        error_prefix(&error, r, "cannot shorten the journal: ");
        store->folder.report(error.message);
    }
}

/*
 * A lone drop is written alike in both formats, so a full disk can be cleared before the upgrade.
 */
static int upgrade(struct folder_store *store, const struct store_change *changes, size_t count,
                   struct error *error)
{
    int r = store->journal.format < JOURNAL_FORMAT ? checkpoint(store, error) : 0;

    return r == -ENOSPC && count == 1 && !changes->manifest ? 0 : r;
}

static enum urgency urgency_of(const struct folder_store *store, struct store_change change)
{
    if (change.dropped || !change.manifest)
        return URGENCY_DROP;

    const struct manifest *previous = find(store, change.manifest->id);

    if (previous && (change.manifest->versions[0]->rows < previous->versions[0]->rows ||
                     change.manifest->count < previous->count))
        return URGENCY_DELETE;
    return URGENCY_NONE;
}

static int folder_commit(struct store *base, UNUSED uint64_t generation,
                         const struct store_change *changes, size_t count, struct error *error)
{
    struct folder_store *store = folder_store_of(base);
    enum urgency urgency = URGENCY_DROP;
    int r = folder_check_writable(&store->folder, error);

    if (r == 0)
        r = upgrade(store, changes, count, error);
    if (r < 0)
        return r;

    struct buffer *record = journal_record(&store->journal);

    for (const struct store_change *change = changes; change < changes + count; change++) {
        write_change(store, *change, change->manifest ? find(store, change->manifest->id) : NULL,
                     record);
        urgency = MIN(urgency, urgency_of(store, *change));
    }
    r = journal_commit(&store->journal, urgency, error);
    if (r < 0)
        return r;
    for (const struct store_change *change = changes; change < changes + count; change++) {
        if (change->dropped)
            apply_drop(store, change->dropped);
        if (change->manifest)
            apply_manifest(store, change->manifest);
    }
    checkpoint_if_due(store);
    return 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct manifest *const *)a)->name, (*(struct manifest *const *)b)->name);
}

static int folder_list(struct store *base, struct store_listing *listing, struct error *error)
{
    struct folder_store *store = folder_store_of(base);
    struct manifest_origin origin = folder_store_origin(base);
    int r = store_listing_start(listing, 1, store->count, error);
    struct manifest **manifests = listing->manifests;

    if (r < 0)
        return r;
    for (size_t i = 0; i < store->count; i++)
        store_listing_add(listing, store->manifests[i]);
    qsort(manifests, store->count, sizeof(*manifests), compare_names);
    for (size_t i = 0; r == 0 && i < store->count; i++) {
        if (i > 0 && compare_names(&manifests[i - 1], &manifests[i]) == 0)
            return folder_damaged(&store->folder, JOURNAL_NAME,
                                  "it gives two dictionaries one name", error);
        r = manifest_open(manifests[i], &origin, error);
    }
    return r;
}

static int folder_check_room(struct store *base, size_t bytes, struct error *error)
{
    const struct folder *folder = &folder_store_of(base)->folder;

    return folder_check_writable(folder, error)
               ?: folder_check_space(folder, bytes + JOURNAL_GROWTH, error);
}

/* The files stay, since their manifests are not counted out. */
static void folder_store_close(struct store *base)
{
    struct folder_store *store = folder_store_of(base);

    for (size_t i = 0; i < store->count; i++)
        manifest_unref(store->manifests[i]);
    journal_close(&store->journal);
    folder_close(&store->folder);
    free(store);
}

static int recover(struct folder_store *store, bool read_only, struct error *error)
{
    /* No file may go during the replay: a later record may be damaged, and then all must stay. */
    store->folder.read_only = true;

    int r = journal_replay(&store->journal, !read_only, replay_record, store, error);

    store->folder.read_only = read_only;
    if (r == -ENOENT)
        return housekeeping_claim(&store->folder, error) ?: checkpoint(store, error);
    store->store.is_of_older_format = store->journal.format < JOURNAL_FORMAT;
    if (r < 0 || read_only)
        return r;
    r = journal_resume(&store->journal, error);
    return r < 0 ? r : housekeeping_sweep(&store->folder, store->manifests, store->count, error);
}

int folder_store_open(const struct store_options *options, struct store **result,
                      struct error *error)
{
    static const struct store_ops ops = {folder_list, folder_commit, folder_check_room,
                                         .close = folder_store_close};
    struct folder_store *store = calloc(1, sizeof(*store));

    if (!store)
        return error_memory(error);
    store->store = (struct store){&ops, .images = &store->images.factory};
    store->images = stored_images(&home_file, options->size, &store->folder);
    store->names = (struct image_names){image_file_id, image_file_adopt, &store->images.factory};
    store->journal = (struct journal)JOURNAL(&store->folder);
    store->slack = options->journal_slack ?: DEFAULT_SLACK;

    int r = folder_open(&store->folder, "store", options, error);

    if (r == 0) {
        store->store.spill = store->folder.path;
        snprintf(store->journal_path, sizeof(store->journal_path), "%s/" JOURNAL_NAME,
                 store->folder.path);
        r = recover(store, options->read_only, error);
    }
    if (r < 0)
        folder_store_close(&store->store);
    else
        *result = &store->store;
    return r;
}

struct folder *folder_store_folder(struct store *store)
{
    return &folder_store_of(store)->folder;
}

struct manifest_origin folder_store_origin(struct store *store)
{
    return (struct manifest_origin){folder_store_of(store)->journal_path, .fetch = image_file_map};
}

struct manifest *const *folder_store_manifests(struct store *store, size_t *count)
{
    *count = folder_store_of(store)->count;
    return folder_store_of(store)->manifests;
}

int folder_store_check_watermarks(struct store *store, struct error *error)
{
    if (!folder_store_of(store)->journal.watermark_damaged)
        return 0;
    return folder_damaged(
        folder_store_folder(store), JOURNAL_NAME,
        "one of its two watermarks does not match its checksum; the next mount will "
        "mend that",
        error);
}
