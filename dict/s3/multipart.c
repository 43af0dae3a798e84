#include "dict/s3/multipart.h"

#include "dict/s3/xml.h"

struct s3_multipart s3_multipart(struct s3 *s3, struct s3_key key)
{
    return (struct s3_multipart){s3, key, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void s3_multipart_free(struct s3_multipart *upload)
{
    buffer_free(&upload->etags);
}

/* `part` counts from 1, and 0 means the whole upload. */
static int perform_on(struct s3 *s3, const char *id, size_t part, struct s3_request *request,
                      struct error *error)
{
    CLEANUP(buffer_free) struct buffer query = {0};

    if (part > 0)
        buffer_printf(&query, "partNumber=%zu&", part);
    buffer_put(&query, SPAN("uploadId="));
    s3_put_escaped(&query, id);
    buffer_put_byte(&query, '\0');
    request->query = query.data;
    return query.failed ? error_memory(error) : s3_perform(s3, request, error);
}

static int refuse_lost(const struct s3_multipart *upload, struct error *error)
{
    return error_set(error, -EIO, "the server has lost the upload of %s/%s; try again",
                     s3_config(upload->s3)->name, upload->key.text);
}

/* Both the beginning and the completion are answered with the object's key. */
static int verify_result(struct s3_request *request, struct error *error)
{
    char key[2048];

    if (xml_find(buffer_span(&request->reply), "Key", key, sizeof(key)))
        return 0;
    return error_set(error, -EBADMSG, "the server's answer about its upload makes no sense");
}

int s3_multipart_begin(struct s3_multipart *upload, struct error *error)
{
    CLEANUP(s3_request_free)
    struct s3_request request = {"POST", upload->key, "uploads=", .verify = verify_result};
    int r = s3_perform(upload->s3, &request, error);

    if (r == 0 &&
        !xml_find(buffer_span(&request.reply), "UploadId", upload->id, sizeof(upload->id)))
        return refuse_lost(upload, error);
    return r;
}

static int verify_part(struct s3_request *request, struct error *error)
{
    if (*request->etag.text && !strpbrk(request->etag.text, "<>&"))
        return 0;
    return error_set(error, -EBADMSG, "the server gave a part of it no ETag");
}

static int keep_etag(struct s3_multipart *upload, size_t part, const struct s3_etag *etag)
{
    HOLD(&upload->lock);
    size_t size = (part + 1) * sizeof(*etag);

    if (size > upload->etags.size && !buffer_extend(&upload->etags, size - upload->etags.size))
        return -ENOMEM;
    ((struct s3_etag *)upload->etags.data)[part] = *etag;
    return 0;
}

int s3_multipart_send(struct s3_multipart *upload, size_t part, struct s3_request *request,
                      struct error *error)
{
    request->method = "PUT";
    request->key = upload->key;
    request->verify = verify_part;

    int r = perform_on(upload->s3, upload->id, part + 1, request, error);

    if (r < 0 || !s3_succeeded(request))
        return r ?: refuse_lost(upload, error);
    return keep_etag(upload, part, &request->etag) < 0 ? error_memory(error) : 0;
}

int s3_multipart_complete(struct s3_multipart *upload, struct error *error)
{
    const struct s3_etag *etags = (const struct s3_etag *)upload->etags.data;
    CLEANUP(buffer_free) struct buffer list = {0};

    buffer_put(&list, SPAN("<CompleteMultipartUpload>"));
    for (size_t i = 0; i < upload->etags.size / sizeof(*etags); i++)
        buffer_printf(&list, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>", i + 1,
                      etags[i].text);
    buffer_put(&list, SPAN("</CompleteMultipartUpload>"));

    CLEANUP(s3_request_free)
    struct s3_request request = {"POST", upload->key, .body = buffer_span(&list),
                                 .verify = verify_result};
    int r =
        list.failed ? error_memory(error) : perform_on(upload->s3, upload->id, 0, &request, error);

    if (r < 0 || s3_succeeded(&request))
        return r;

    /* The upload is gone too if an earlier try has completed it. */
    CLEANUP(s3_request_free) struct s3_request look = {"HEAD", .key = upload->key};

    r = s3_perform(upload->s3, &look, error);
    return r < 0 || s3_succeeded(&look) ? r : refuse_lost(upload, error);
}

int s3_multipart_abort(struct s3 *s3, struct s3_key key, const char *id, struct error *error)
{
    CLEANUP(s3_request_free) struct s3_request request = {"DELETE", .key = key};

    return perform_on(s3, id, 0, &request, error);
}
