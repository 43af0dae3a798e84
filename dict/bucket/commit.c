/*
 * A commit sends its new objects, and then replaces the head. If another host has done so first, it
 * goes on top of that one's head, unless that has changed what it builds on.
 */
#include "dict/bucket/bucket_private.h"
#include "dict/bucket/garbage.h"
#include "dict/bucket/upload.h"

/* However long it has had to wait for other hosts' turns. */
#define LEAST_TRIES 8

/* A result: the head has been read again, so try again. */
#define AGAIN 2

struct commit {
    struct bucket *bucket;
    uint64_t generation;
    const struct store_change *changes;
    size_t count;

    struct buffer entries; /* what the changes make of the table */
    struct buffer images;  /* those that the table does not name yet */
};

static void commit_free(struct commit *commit)
{
    entries_free(&commit->entries);
    images_free(&commit->images);
}

static bool is_as_in_head(const struct bucket *bucket, const struct entry *entry)
{
    const struct head_entry *in_head = head_find(&bucket->remote.head, entry->dictionary);

    return in_head && in_head->manifest.id == object_name(entry->record).id;
}

/* Whether the catalog has seen all that the head has, as a change of names needs. */
static bool knows_all(const struct commit *commit)
{
    const struct bucket *bucket = commit->bucket;

    FOR_EACH_ITEM (struct entry, entry, &bucket->table)
        if (!is_as_in_head(bucket, entry))
            return false;
    return commit->generation == bucket->generation &&
           LIST_COUNT(struct entry, &bucket->table) ==
               LIST_COUNT(struct head_entry, &bucket->remote.head.entries);
}

static bool still_applies(const struct commit *commit, const struct store_change *change)
{
    const struct entry *entry =
        change->dropped ? NULL : entries_find(&commit->bucket->table, change->manifest->id);

    if (!entry || strcmp(change->manifest->name, change->base->name) != 0)
        return knows_all(commit);
    return entry->manifest == change->base && is_as_in_head(commit->bucket, entry);
}

static uint64_t subject_of(const struct store_change *change)
{
    return change->manifest ? change->manifest->id : change->dropped;
}

/* The first change that does not, or NULL. */
static const struct store_change *find_overtaken(const struct commit *commit)
{
    for (size_t i = 0; i < commit->count; i++)
        if (!still_applies(commit, &commit->changes[i]))
            return &commit->changes[i];
    return NULL;
}

static int name_new_images(struct commit *commit, const struct manifest *manifest,
                           struct error *error)
{
    const struct entry *old = entries_find(&commit->bucket->table, manifest->id);
    CLEANUP(buffer_free) struct buffer known = {0};

    FOR_EACH_IMAGE (at, old->manifest, 0, old ? old->manifest->count : 0)
        ids_add(&known, object_name(at->image).id);

    int r = ids_sort(&known, error);

    FOR_EACH_IMAGE (at, manifest, 0, manifest->count) {
        if (r < 0 || ids_have(&known, object_name(at->image).id))
            continue;
        r = upload_name_tiny(at->image, error);
        images_add(&commit->images, at->image);
    }
    return r;
}

static int add_entry(struct commit *commit, const struct manifest *manifest, struct error *error)
{
    struct objects *objects = &commit->bucket->objects;
    CLEANUP(buffer_free) struct buffer document = {0};
    struct entry entry = {.dictionary = manifest->id};
    int r = buffer_reserve(&commit->entries, sizeof(entry))
                ? name_new_images(commit, manifest, error)
                : error_memory(error);

    if (r < 0)
        return r;
    manifest_write(manifest, NULL, &objects->names, &document);
    r = upload_document(objects, &document, manifest->id, &entry.record, error);
    if (r < 0)
        return r;
    images_add(&commit->images, entry.record);
    entry.manifest = manifest_ref(manifest);

    /* A rename carries damaged versions along, and they are still to be tried again. */
    const struct entry *old = entries_find(&commit->bucket->table, manifest->id);

    entry.retry_at = old ? old->retry_at : 0;
    LIST_ADD(&commit->entries, entry);
    return 0;
}

static int send_objects(struct commit *commit, struct error *error)
{
    int r = 0;

    for (size_t i = 0; r == 0 && i < commit->count; i++) {
        const struct store_change *change = &commit->changes[i];

        if (change->dropped)
            LIST_ADD(&commit->entries, (struct entry){.dictionary = change->dropped});
        if (change->manifest)
            r = add_entry(commit, change->manifest, error);
    }
    if (r < 0 || commit->entries.failed)
        return r ?: error_memory(error);
    return images_sort(&commit->images, error)
               ?: bucket_table_reserve(commit->bucket, commit->count, error)
               ?: upload_tiny(&commit->bucket->objects, &commit->images, error);
}

/* A list of garbage goes once another has replaced it, so a failure may only mean a newer head. */
static int vouch(const struct commit *commit, struct error *error)
{
    struct bucket *bucket = commit->bucket;
    struct head_fields fields = bucket->remote.head.fields;
    struct error ignored;
    int r = garbage_vouch(&bucket->objects, fields.passes, fields.garbage, &commit->images, error);

    if (r < 0 && remote_refresh(&bucket->remote, &ignored) == 0 &&
        bucket->remote.head.fields.passes != fields.passes)
        return AGAIN;
    return r;
}

static int try_head(const struct commit *commit, struct error *error)
{
    struct remote *remote = &commit->bucket->remote;
    CLEANUP(head_free) struct head next = {0};
    int r = vouch(commit, error) ?: head_copy(&remote->head, &next, error);

    if (r != 0)
        return r;
    FOR_EACH_ITEM (struct entry, entry, &commit->entries)
        head_set(&next,
                 (struct head_entry){entry->dictionary, entry->record ? object_name(entry->record)
                                                                      : (struct object_name){0}});
    next.fields.is_untidy = true;
    r = remote_swap(remote, &next, error);
    return r == REMOTE_MOVED ? AGAIN : r;
}

/* The objects are sent only once nothing known stands in the way. */
static int replace_head(struct commit *commit, struct error *error)
{
    struct bucket *bucket = commit->bucket;
    struct remote *remote = &bucket->remote;
    uint64_t deadline = clock_now() + bucket->options.timeout;

    for (unsigned tries = 1; tries <= LEAST_TRIES || clock_now() < deadline; tries++) {
        int r = contest_give_way(&bucket->contest, remote) ? remote_refresh(remote, error) : 0;
        const struct store_change *overtaken = find_overtaken(commit);

        if (r < 0)
            return r;
        if (overtaken) {
            contest_lose(&bucket->contest, remote, subject_of(overtaken));
            return STORE_OVERTAKEN;
        }
        bucket->objects.passes = remote->head.fields.passes;
        r = (tries == 1 ? send_objects(commit, error) : 0) ?: try_head(commit, error);
        if (r != AGAIN)
            return r;

        /* The first try may have built on a head that was just old. */
        if (tries > 1 && !find_overtaken(commit)) {
            contest_lose(&bucket->contest, remote, subject_of(commit->changes));
            remote_refresh(remote, &(struct error){""});
        }
    }
    return error_set(error, -EIO, "nothing was changed: other hosts kept %s too busy",
                     bucket_name(bucket));
}

int bucket_commit(struct bucket *bucket, uint64_t generation, const struct store_change *changes,
                  size_t count, struct error *error)
{
    CLEANUP(commit_free) struct commit commit = {bucket, generation, changes, .count = count};
    struct remote *remote = &bucket->remote;
    HOLD(&bucket->heading);
    int r = objects_check_writable(&bucket->objects, error);

    /* The mount may have begun with the bucket out of reach. */
    if (r == 0 && remote->head.fields.sequence == 0)
        r = remote_refresh(remote, error);
    r = r ?: remote_probe(remote, error) ?: replace_head(&commit, error);
    if (r != 0)
        return r;
    FOR_EACH_ITEM (struct image *, image, &commit.images)
        object_of(*image)->vouched = NEVER_VOUCHED;
    bucket_table_apply(bucket, &commit.entries, false);
    for (size_t i = 0; i < count; i++)
        contest_win(&bucket->contest, remote, subject_of(&changes[i]));
    return 0;
}
