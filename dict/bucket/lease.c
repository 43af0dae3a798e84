/*
 * A host that may write keeps a lease while it has objects that the head does not name: uploads
 * that are not published yet, and runs that slow readers still use. A lease lasts for `grace`.
 */
#include "dict/base/deadline.h"
#include "dict/bucket/bucket_private.h"
#include "dict/s3/listing.h"

static int remove_lease(struct bucket *bucket, uint64_t writer, struct error *error)
{
    CLEANUP(s3_request_free)
    struct s3_request request = {"DELETE", .key = key_of(LEASES_FOLDER, writer)};

    return s3_perform(bucket->objects.s3, &request, error);
}

int lease_renew(struct bucket *bucket, struct error *error)
{
    CLEANUP(buffer_free) struct buffer held = {0}, named = {0}, lease = {0};
    uint64_t writer = bucket->remote.writer;
    uint64_t end = (clock_unix() + bucket->options.grace) / MILLISECOND;

    objects_list_ids(&bucket->objects, &held);

    int r = bucket->is_behind ? 0 : bucket_table_ids(bucket, &named, error);

    words_put(&lease, &end, sizeof(end));
    FOR_EACH_ITEM (uint64_t, id, &held)
        if (!ids_have(&named, *id))
            words_put(&lease, id, sizeof(*id));

    bool is_needed = lease.size > sizeof(end);

    document_seal(&lease, writer);
    if (r < 0 || held.failed || lease.failed)
        return r ?: error_memory(error);
    if (!is_needed) {
        r = bucket->has_lease ? remove_lease(bucket, writer, error) : 0;
        bucket->has_lease = r < 0;
        return r;
    }

    CLEANUP(s3_request_free)
    struct s3_request request = {"PUT", key_of(LEASES_FOLDER, writer), .body = buffer_span(&lease)};

    bucket->has_lease = true;
    return s3_perform(bucket->objects.s3, &request, error);
}

struct lease_reading {
    struct s3_request request;
    uint64_t writer;
    struct span content;
};

static int verify_lease(struct s3_request *request, struct error *error)
{
    struct lease_reading *reading = CONTAINER_OF(request, struct lease_reading, request);

    reading->content = buffer_span(&request->reply);
    if (document_unseal(&reading->content, reading->writer))
        return 0;
    return error_set(error, -EBADMSG, "it does not match its checksum");
}

struct listed_lease {
    uint64_t writer, modified;
};

static int read_lease(struct bucket *bucket, struct listed_lease listed, struct buffer *ids,
                      struct error *error)
{
    struct lease_reading reading = {
        {"GET", key_of(LEASES_FOLDER, listed.writer), .is_patient = true, .verify = verify_lease},
        .writer = listed.writer};
    int r = s3_perform(bucket->objects.s3, &reading.request, error);

    /* What is no lease is a host's probe of the server, which may still be under way. */
    uint64_t now = clock_unix() / MILLISECOND,
             end = (listed.modified * SECOND + bucket->options.timeout) / MILLISECOND;

    if (s3_succeeded(&reading.request) && words_take(&reading.content, &end, sizeof(end)))
        for (uint64_t id; now < end && words_take(&reading.content, &id, sizeof(id));)
            ids_add(ids, id);
    if (r == -EBADMSG || s3_succeeded(&reading.request))
        r = now < end ? 0 : remove_lease(bucket, listed.writer, error);
    s3_request_free(&reading.request);
    return r;
}

static void note_lease(void *leases, const struct s3_item *item)
{
    struct listed_lease listed = {id_in(item->name), item->modified};

    if (listed.writer)
        LIST_ADD(leases, listed);
}

int leases_read(struct bucket *bucket, struct buffer *ids, bool *are_any, struct error *error)
{
    CLEANUP(buffer_free) struct buffer leases = {0};
    struct s3_listing listing = {LEASES_FOLDER, .visit = note_lease, .context = &leases};
    int r = s3_list(bucket->objects.s3, &listing, error);

    *are_any = leases.size > 0;
    ids->failed |= leases.failed;
    FOR_EACH_ITEM (struct listed_lease, listed, &leases)
        r = r ?: read_lease(bucket, *listed, ids, error);
    return r < 0 ? r : ids_sort(ids, error);
}
