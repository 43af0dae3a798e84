#include "dict/bucket/remote.h"

#include "dict/base/backoff.h"
#include "dict/s3/listing.h"

#define MOST_SENDINGS 6

struct reading {
    struct s3_request request;
    const struct remote *remote;
    struct head head;
};

static void reading_free(struct reading *reading)
{
    s3_request_free(&reading->request);
    head_free(&reading->head);
}

/* An older head is a stale reply, unless it keeps coming. */
static int verify_head(struct s3_request *request, struct error *error)
{
    struct reading *reading = CONTAINER_OF(request, struct reading, request);
    const struct remote *remote = reading->remote;
    const struct head_fields *read = &reading->head.fields, *known = remote->head.fields.sequence
                                                                         ? &remote->head.fields
                                                                         : &remote->floor;
    int r = head_read(buffer_span(&request->reply), 0, &reading->head, error);

    if (r < 0)
        return r;
    if (known->sequence > 0 && (read->store != known->store || read->sequence < known->sequence))
        return error_set(error, -EBADMSG,
                         "it has gone back, or is another store's. If that is meant, mount again");
    return *request->etag.text ? 0 : error_set(error, -EBADMSG, "the server gives it no ETag");
}

static void take_head(struct remote *remote, struct head *head, struct s3_etag etag)
{
    head_free(&remote->head);
    remote->head = *head;
    remote->etag = etag;
    *head = (struct head){0};
}

/* A writer does not trust its ETag, which may be why it was refused. */
static int read_head(struct remote *remote, bool for_writer, struct error *error)
{
    CLEANUP(reading_free)
    struct reading reading = {
        .request = {"GET", HEAD_KEY, .is_patient = for_writer, .verify = verify_head,
                    .if_none_match = for_writer || !*remote->etag.text ? NULL : remote->etag.text},
        .remote = remote,
    };
    int r = s3_perform(remote->s3, &reading.request, error);

    if (r == 0 && reading.request.status == HTTP_NOT_FOUND)
        return error_set(error, -ENOENT, "there is no store at %s: %s", s3_config(remote->s3)->name,
                         remote->head.fields.sequence > 0
                             ? "its head has been removed"
                             : "it has no head. Check the prefix, or mount it once without -o ro");
    if (s3_succeeded(&reading.request))
        take_head(remote, &reading.head, reading.request.etag);
    return r;
}

int remote_refresh(struct remote *remote, struct error *error)
{
    return read_head(remote, false, error);
}

struct s3_etag remote_condition(const struct remote *remote, struct s3_etag etag)
{
    struct s3_etag bare;
    const char *start = etag.text + strspn(etag.text, "\"");

    snprintf(bare.text, sizeof(bare.text), "%.*s", (int)strcspn(start, "\""), start);
    return remote->wants_bare_etags ? bare : etag;
}

/*
 * Returns REMOTE_MOVED if the condition failed, which the same request's own success may have
 * caused.
 */
static int send_head(struct remote *remote, struct head *next, struct span bytes,
                     struct error *error)
{
    struct s3_etag condition = remote_condition(remote, remote->etag);
    bool is_first = remote->head.fields.sequence == 0;
    CLEANUP(s3_request_free)
    struct s3_request request = {"PUT", HEAD_KEY, .if_match = is_first ? NULL : condition.text,
                                 .if_none_match = is_first ? "*" : NULL, .body = bytes};

    /* An empty header is not sent at all. */
    if (!is_first && !*condition.text)
        return REMOTE_MOVED;

    int r = s3_perform(remote->s3, &request, error);

    if (!s3_succeeded(&request))
        return r ?: REMOTE_MOVED;
    take_head(remote, next, request.etag);
    return 0;
}

static int say_unsure(int code, struct error *error)
{
    return error_prefix(error, code == -EOPNOTSUPP ? code : -EIO,
                        "the change may or may not have been made, so look before you repeat it: ");
}

/*
 * While the bucket's head stays the same, only the same bytes are sent: an earlier request may
 * still be on its way, and at most one of them can pass. Once the head has moved, none can.
 */
int remote_swap(struct remote *remote, struct head *next, struct error *error)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};

    head_sign(next, remote->writer);
    head_write(next, 0, &bytes);
    if (bytes.failed)
        return error_memory(error);
    for (unsigned tries = 1; tries <= MOST_SENDINGS; tries++) {
        int r = send_head(remote, next, buffer_span(&bytes), error);

        if (r == 0)
            return 0;
        if (r < 0 || (r = read_head(remote, true, error)) < 0)
            return say_unsure(r, error);
        if (remote->head.fields.sequence >= next->fields.sequence) {
            enum head_fate fate = head_fate(next, &remote->head);

            if (fate != HEAD_FATE_UNKNOWN)
                return fate == HEAD_TOOK_EFFECT ? 0 : REMOTE_MOVED;
            return say_unsure(error_set(error, -EIO, "too many hosts have written since"), error);
        }
        backoff_wait(tries, SECOND);
    }
    return say_unsure(
        error_set(error, -EIO, "the server refuses to replace a head that is unchanged"), error);
}

static void note_object(void *found, const struct s3_item *item)
{
    *(bool *)found |= id_in(item->name) != 0;
}

int remote_create(struct remote *remote, struct error *error)
{
    CLEANUP(head_free)
    struct head first = {.fields = {.store = id_new(), .pass_time = clock_unix() / MILLISECOND}};
    bool has_objects = false;
    struct s3_listing listing = {OBJECTS_FOLDER, .is_sample = true, .visit = note_object,
                                 .context = &has_objects};
    int r = s3_list(remote->s3, &listing, error);

    /* The collector of a new store would take them all. */
    if (r == 0 && has_objects && (r = read_head(remote, true, error)) == -ENOENT)
        return error_set(error, -EBADMSG,
                         "%s is damaged: it has objects but no head. Restore that, or choose "
                         "another prefix",
                         s3_config(remote->s3)->name);
    if (r < 0 || has_objects)
        return r;
    r = remote_probe(remote, error) ?: remote_swap(remote, &first, error);
    return MIN(r, 0);
}
