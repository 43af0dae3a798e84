/*
 * Collecting garbage. Any host that may write makes a pass, when the last one is `grace` old and
 * there may be something to find. Time only decides how long readers and writers are spared. That
 * nothing a head names is ever removed follows from the order of heads: see garbage.h.
 */
#include "dict/base/backoff.h"
#include "dict/bucket/bucket_private.h"
#include "dict/bucket/garbage.h"
#include "dict/s3/listing.h"
#include "dict/s3/multipart.h"

#define MOST_TRIES 16
#define REMOVED_AT_ONCE 64

/* A result: the pass is not due, or another host has made it. */
#define NOT_OURS 2

/* An unfinished upload is on the list under its id without the top bit. */
#define UPLOAD_OF(id) ((id) & ~ID_TOP_BIT)

struct unfinished {
    uint64_t id;
    char upload_id[1024];
};

struct pass {
    struct bucket *bucket;
    struct head_fields start; /* of the head that began it */
    uint64_t young_from;      /* Unix seconds */

    struct buffer old, young, uploads; /* what the bucket has */
    struct buffer leased, live;
    struct garbage before, after;
    struct image *list; /* `after`, as an object */
    bool leaves_work;
};

static void pass_free(struct pass *pass)
{
    buffer_free(&pass->old);
    buffer_free(&pass->young);
    buffer_free(&pass->uploads);
    buffer_free(&pass->leased);
    buffer_free(&pass->live);
    garbage_free(&pass->before);
    garbage_free(&pass->after);
    image_unref(pass->list);
}

static bool is_due(const struct bucket *bucket, const struct head_fields *fields)
{
    uint64_t now = clock_unix() / MILLISECOND, grace = bucket->options.grace / MILLISECOND;

    /* A time far ahead is a wrong clock's, and must not put collecting off for good. */
    return fields->sequence > 0 && (fields->is_untidy || bucket->is_untidy) &&
           MAX(now, fields->pass_time) - MIN(now, fields->pass_time) >= grace;
}

/* Setting the time tells the other hosts that no pass is due. */
static int begin(struct pass *pass, struct head_fields *next)
{
    if (!is_due(pass->bucket, next))
        return NOT_OURS;
    next->pass_time = clock_unix() / MILLISECOND;
    pass->start = *next;
    pass->start.sequence++;
    return 0;
}

static int conclude(struct pass *pass, struct head_fields *next)
{
    if (next->passes != pass->start.passes)
        return NOT_OURS;
    next->passes++;
    next->pass_time = clock_unix() / MILLISECOND;
    next->is_untidy = pass->leaves_work || pass->list || next->sequence != pass->start.sequence;
    next->garbage = pass->list ? object_name(pass->list) : (struct object_name){0};
    return 0;
}

static int change_head(struct pass *pass, int (*change)(struct pass *, struct head_fields *),
                       struct error *error)
{
    struct remote *remote = &pass->bucket->remote;
    HOLD(&pass->bucket->heading);
    int r = REMOTE_MOVED;

    for (unsigned i = 0; r == REMOTE_MOVED && i < MOST_TRIES; i++) {
        CLEANUP(head_free) struct head next = {0};

        next.fields = remote->head.fields;
        r = change(pass, &next.fields);
        if (r != 0)
            return r;
        buffer_put(&next.writers, buffer_span(&remote->head.writers));
        buffer_put(&next.entries, buffer_span(&remote->head.entries));
        r = remote_probe(remote, error) ?: remote_swap(remote, &next, error);
    }
    return r == REMOTE_MOVED ? NOT_OURS : r;
}

static void note_object(void *context, const struct s3_item *item)
{
    struct pass *pass = context;
    uint64_t id = id_in(item->name);

    if (id && id != pass->start.garbage.id)
        ids_add(item->modified < pass->young_from ? &pass->old : &pass->young, id);
}

static void note_upload(void *context, const struct s3_item *item)
{
    struct unfinished upload = {.id = id_in(item->name)};

    snprintf(upload.upload_id, sizeof(upload.upload_id), "%s", item->upload_id);
    if (upload.id)
        LIST_ADD(&((struct pass *)context)->uploads, upload);
}

static int find_live(struct pass *pass, struct error *error)
{
    return bucket_sync(pass->bucket, error) ?: bucket_table_ids(pass->bucket, &pass->live, error);
}

/*
 * In this order, an object that is not live in the end had either left the head, or was unpublished
 * all along. Then it is young or leased, unless its writer is gone.
 */
static int survey(struct pass *pass, struct error *error)
{
    struct bucket *bucket = pass->bucket;
    struct s3_listing objects = {OBJECTS_FOLDER, .visit = note_object, .context = pass};
    struct s3_listing uploads = {OBJECTS_FOLDER, true, .visit = note_upload, .context = pass};

    pass->young_from = (clock_unix() - MIN(bucket->options.grace / 2, clock_unix())) / SECOND;

    int r = garbage_read(&bucket->objects, pass->start.garbage, &pass->before, error)
                ?: s3_list(bucket->objects.s3, &objects, error)
                ?: s3_list(bucket->objects.s3, &uploads, error)
                ?: leases_read(bucket, &pass->leased, &pass->leaves_work, error)
                ?: find_live(pass, error);

    return r == 0 && (pass->old.failed || pass->young.failed || pass->uploads.failed)
               ? error_memory(error)
               : r;
}

static void judge(struct pass *pass, uint64_t id, bool is_spared)
{
    if (ids_have(&pass->before.doomed, id) || (!is_spared && ids_have(&pass->before.suspects, id)))
        ids_add(&pass->after.doomed, id);
    else if (!is_spared)
        ids_add(&pass->after.suspects, id);
    pass->leaves_work = true;
}

static int judge_all(struct pass *pass, struct error *error)
{
    FOR_EACH_ITEM (uint64_t, id, &pass->old)
        if (!ids_have(&pass->live, *id))
            judge(pass, *id, ids_have(&pass->leased, *id));
    FOR_EACH_ITEM (uint64_t, id, &pass->young)
        if (!ids_have(&pass->live, *id))
            judge(pass, *id, true);
    FOR_EACH_ITEM (struct unfinished, upload, &pass->uploads)
        judge(pass, UPLOAD_OF(upload->id), ids_have(&pass->leased, upload->id));
    return ids_sort(&pass->after.suspects, error) ?: ids_sort(&pass->after.doomed, error)
               ?: garbage_write(&pass->bucket->objects, &pass->after, &pass->list, error);
}

static int remove_objects(struct s3 *s3, const uint64_t *ids, size_t count, struct error *error)
{
    struct s3_request requests[REMOVED_AT_ONCE], *pointers[REMOVED_AT_ONCE] = {NULL};

    for (size_t i = 0; i < count; i++) {
        requests[i] = (struct s3_request){"DELETE", .key = key_of(OBJECTS_FOLDER, ids[i])};
        pointers[i] = &requests[i];
    }

    int r = s3_perform_all(s3, pointers, count, error);

    for (size_t i = 0; i < count; i++)
        s3_request_free(&requests[i]);
    return r;
}

/* A commit may have named a doomed object just before the head that doomed it. */
static int remove_doomed(struct pass *pass, struct error *error)
{
    struct s3 *s3 = pass->bucket->objects.s3;
    uint64_t ids[REMOVED_AT_ONCE] = {pass->start.garbage.id};
    size_t count = ids[0] != 0;
    int r = pass->after.doomed.size > 0 ? find_live(pass, error) : 0;

    FOR_EACH_ITEM (uint64_t, id, &pass->after.doomed) {
        if (r == 0 && *id & ID_TOP_BIT && !ids_have(&pass->live, *id))
            ids[count++] = *id;
        if (count == REMOVED_AT_ONCE) {
            r = remove_objects(s3, ids, count, error);
            count = 0;
        }
    }
    r = r ?: remove_objects(s3, ids, count, error);
    FOR_EACH_ITEM (struct unfinished, upload, &pass->uploads)
        if (r == 0 && ids_have(&pass->after.doomed, UPLOAD_OF(upload->id)))
            r = s3_multipart_abort(s3, key_of(OBJECTS_FOLDER, upload->id), upload->upload_id,
                                   error);
    return r;
}

int bucket_collect(struct bucket *bucket, struct error *error)
{
    CLEANUP(pass_free) struct pass pass = {.bucket = bucket};

    bucket->is_untidy |= atomic_exchange(&bucket->objects.have_litter, false);

    int r = change_head(&pass, begin, error) ?: survey(&pass, error) ?: judge_all(&pass, error)
                ?: change_head(&pass, conclude, error) ?: remove_doomed(&pass, error);

    if (r == 0)
        bucket->is_untidy = false;
    return MIN(r, 0);
}
