/*
 * A record of the journal drops one dictionary, or gives one a new manifest, or does both.
 * Replaying and committing apply it to the same table of manifests. When the journal has grown to
 * twice what the table needs, a checkpoint writes the table out as a new journal.
 *
 * An image's file is durable before a record names it, and is removed only after a durable record
 * has ceased to. So a crash can leave files over, which the next start sweeps, but none short.
 */
#include "dict/store/store.h"

#include "dict/base/limit.h"
#include "dict/store/housekeeping.h"
#include "dict/store/journal.h"

/* A small store checkpoints once in this many bytes of records, which replay in a millisecond. */
#define DEFAULT_SLACK MIB

struct store {
    struct engine *engine;
    struct folder folder;
    struct journal journal;
    uint64_t weight;     /* of all manifests */
    uint64_t retry_size; /* after a failed checkpoint, the journal's size for the next try */
    size_t count;
    struct manifest *manifests[LIMIT_DICTIONARIES]; /* sorted by id */
};

/* Where the manifest of this id is, or would go. */
static size_t position_of(const struct store *store, uint64_t id)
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

static struct manifest *find(const struct store *store, uint64_t id)
{
    size_t at = position_of(store, id);

    return at < store->count && store->manifests[at]->id == id ? store->manifests[at] : NULL;
}

static void retire(struct store *store, struct manifest *manifest)
{
    store->weight -= manifest_weight(manifest);
    manifest_keep_files(manifest, false);
    manifest_free(manifest);
}

static void apply_drop(struct store *store, uint64_t id)
{
    size_t at = position_of(store, id);

    retire(store, store->manifests[at]);
    memmove(&store->manifests[at], &store->manifests[at + 1],
            (--store->count - at) * sizeof(*store->manifests));
}

/* Takes the manifest over. */
static void apply_manifest(struct store *store, struct manifest *manifest)
{
    size_t at = position_of(store, manifest->id);

    if (find(store, manifest->id))
        retire(store, store->manifests[at]);
    else
        memmove(&store->manifests[at + 1], &store->manifests[at],
                (store->count++ - at) * sizeof(*store->manifests));
    store->manifests[at] = manifest;
    store->weight += manifest_weight(manifest);
    manifest_keep_files(manifest, true);
}

static void write_record(struct journal *journal, uint64_t dropped, const struct manifest *manifest,
                         const struct manifest *previous)
{
    struct buffer *record = journal_record(journal);

    varint_put(record, dropped);
    varint_put(record, manifest ? manifest->id : 0);
    if (manifest)
        manifest_write(manifest, previous, record);
}

static int replay_record(void *context, struct span record, struct error *error)
{
    struct store *store = context;
    struct unpacker in = {.rest = record};
    CLEANUP(manifest_freep) struct manifest *manifest = NULL;
    uint64_t dropped = unpack_varint(&in, INT64_MAX), id = unpack_varint(&in, INT64_MAX);
    int r = 0;

    if (dropped && find(store, dropped))
        apply_drop(store, dropped);
    else if (dropped)
        r = -EBADMSG;

    const struct manifest *previous = find(store, id);

    if (r == 0 && id)
        r = previous || store->count < LIMIT_DICTIONARIES
                ? manifest_read(store->engine, &in, id, previous, &manifest, error)
                : -EBADMSG;
    if (r == -ENOMEM)
        return r;
    if (r < 0 || in.failed || in.rest.size > 0)
        return folder_damaged(&store->folder, JOURNAL_NAME, "a record makes no sense", error);
    if (manifest)
        apply_manifest(store, TAKE(manifest));
    return 0;
}

static int checkpoint(struct store *store, struct error *error)
{
    CLEANUP(journal_close) struct journal draft = JOURNAL(&store->folder);
    int r = journal_draft(&draft, error);

    for (size_t i = 0; r == 0 && i < store->count; i++) {
        write_record(&draft, 0, store->manifests[i], NULL);
        r = journal_add(&draft, error);
    }
    return r < 0 ? r : journal_install(&draft, &store->journal, error);
}

/* The old journal is as good as a new one, so no commit fails for this. */
static void checkpoint_if_due(struct store *store)
{
    size_t slack = store->engine->options.journal_slack ?: DEFAULT_SLACK;
    struct error error;

    if (store->journal.size < MAX(2 * store->weight + slack, store->retry_size))
        return;

    int r = checkpoint(store, &error);

    store->retry_size = r < 0 ? store->journal.size + slack : 0;
    if (r < 0 && store->folder.report) {
        error_prefix(&error, r, "cannot shorten the journal: ");
        store->folder.report(error.message);
    }
}

/* Takes over `manifest`, which may be NULL. */
static int commit_record(struct store *store, uint64_t dropped, struct manifest *manifest,
                         struct error *error)
{
    const struct manifest *previous = manifest ? find(store, manifest->id) : NULL;
    bool shrinks = manifest && previous && manifest->rows < previous->rows;

    write_record(&store->journal, dropped, manifest, previous);

    int r = journal_commit(&store->journal,
                           dropped   ? URGENCY_DROP
                           : shrinks ? URGENCY_DELETE
                                     : URGENCY_NONE,
                           error);

    if (r < 0) {
        manifest_free(manifest);
        return r;
    }
    if (dropped)
        apply_drop(store, dropped);
    if (manifest)
        apply_manifest(store, manifest);
    checkpoint_if_due(store);
    return 0;
}

int store_publish(struct store *store, uint64_t id, const struct dictionary_facts *facts,
                  const struct version *version, struct error *error)
{
    struct manifest *manifest;
    int r = manifest_new(id, facts, version, &manifest, error);

    return r < 0 ? r : commit_record(store, 0, manifest, error);
}

int store_amend(struct store *store, uint64_t id, const struct dictionary_facts *facts,
                uint64_t replaced, struct error *error)
{
    struct manifest *manifest;
    int r = manifest_copy(find(store, id), &manifest, error);

    if (r < 0)
        return r;
    manifest->facts = *facts;
    return commit_record(store, replaced, manifest, error);
}

int store_drop(struct store *store, uint64_t id, struct error *error)
{
    return commit_record(store, id, NULL, error);
}

struct folder *store_folder(struct store *store)
{
    return &store->folder;
}

struct manifest *const *store_manifests(const struct store *store, size_t *count)
{
    *count = store->count;
    return store->manifests;
}

int store_check_marks(const struct store *store, struct error *error)
{
    if (!store->journal.mark_damaged)
        return 0;
    return folder_damaged(&store->folder, JOURNAL_NAME,
                          "one of its two marks does not match its checksum; the next mount will "
                          "mend that",
                          error);
}

int store_open(struct engine *engine, bool read_only, struct error *error)
{
    struct store *store = engine->store = calloc(1, sizeof(*store));

    if (!store)
        return error_memory(error);
    store->engine = engine;
    store->journal = (struct journal)JOURNAL(&store->folder);

    int r = folder_open(&store->folder, &engine->options, read_only, error);

    if (r < 0)
        return r;

    /* Files are the sweep's business: a later record may be damaged, and then all must stay. */
    store->folder.read_only = true;
    r = journal_replay(&store->journal, !read_only, replay_record, store, error);
    store->folder.read_only = read_only;

    if (r == -ENOENT) {
        r = housekeeping_claim(&store->folder, error);
        return r < 0 ? r : checkpoint(store, error);
    }
    if (r < 0 || read_only)
        return r;
    r = journal_resume(&store->journal, error);
    return r < 0 ? r : housekeeping_sweep(&store->folder, store->manifests, store->count, error);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < store->count; i++)
        manifest_free(store->manifests[i]);
    journal_close(&store->journal);
    folder_close(&store->folder);
    free(store);
}
