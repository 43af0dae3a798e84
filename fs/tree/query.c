/* NAME/query/: a file of keys is written, and the same name then reads as the answers. */
#include "loader/query/query.h"

#include "dict/catalog/history.h"
#include "fs/tree/kinds.h"
#include "fs/tree/uploads.h"
#include "fs/upload/writer.h"

struct query_upload {
    struct upload upload;
    struct query *query;
};

struct answer_reader {
    struct handle handle;
    struct upload *upload;
};

static struct query **query_of(const struct upload *upload)
{
    return &CONTAINER_OF(upload, struct query_upload, upload)->query;
}

static void note(void *upload, const char *message)
{
    upload_log(upload, message);
}

static int query_upload_start(struct upload *upload, const struct node *node, struct error *error)
{
    CLEANUP(version_unrefp) struct version *kept = NULL;
    struct dictionary *dictionary = node->mounted->dictionary;
    uint64_t number;
    int r = node_kept_number(node, &number) ? history_pin(dictionary, number, &kept, error) : 0;

    return r < 0 ? r
                 : query_new(dictionary, kept, node->name, (struct query_log){note, upload},
                             query_of(upload), error);
}

static int query_upload_write(struct upload *upload, struct span bytes, struct error *error)
{
    return query_write(*query_of(upload), bytes, error);
}

static int query_upload_park(struct upload *upload, struct error *error)
{
    int r = query_end(*query_of(upload), error);

    if (r == 0)
        upload->size = query_size(*query_of(upload));
    return r;
}

static uint64_t query_upload_bytes(const struct upload *upload)
{
    return query_bytes(*query_of(upload));
}

static void query_upload_clear(struct upload *upload)
{
    query_freep(query_of(upload));
    *query_of(upload) = NULL;
}

static const struct upload_type query_upload_type = {
    .size = sizeof(struct query_upload),
    .personal = true,
    .start = query_upload_start,
    .write = query_upload_write,
    .park = query_upload_park,
    .bytes = query_upload_bytes,
    .clear = query_upload_clear,
};

static int reader_read(struct handle *handle, uint64_t offset, size_t size, struct reply *reply,
                       struct error *error)
{
    struct upload *upload = CONTAINER_OF(handle, struct answer_reader, handle)->upload;

    upload_touch(handle->mount->uploads, upload);
    return query_read(*query_of(upload), offset, size, &reply->copy, error);
}

static void reader_clear(struct handle *handle)
{
    upload_unrefp(&CONTAINER_OF(handle, struct answer_reader, handle)->upload);
}

static const struct handle_type reader_type = {
    .size = sizeof(struct answer_reader),
    .quota = QUOTA_READERS,
    .read = reader_read,
    .clear = reader_clear,
};

static int file_open_reader(struct request *request, struct node *node, struct handle **result)
{
    CLEANUP(upload_unrefp) struct upload *upload = upload_find(request, node->parent, node->name);

    if (!upload)
        return -ENOENT;
    if (upload->state == UPLOAD_OPEN)
        return request_refuse(request, node, -EBUSY, "%s: close it before reading the answer",
                              node->name);

    int r = upload->failure ?: handle_new(request, node, &reader_type, result);

    if (r < 0)
        return r;
    upload_touch(request->mount->uploads, upload);
    kernel_resize(&request->mount->kernel, node, upload->size);
    CONTAINER_OF(*result, struct answer_reader, handle)->upload = TAKE(upload);
    return 0;
}

static int file_open_writer(struct request *request, struct node *node, int flags,
                            UNUSED mode_t mode, struct handle **result)
{
    struct upload_plan plan = {&query_upload_type, node->mounted, flags, .named = true,
                               .park_time = request->mount->options->answer_timeout};

    return upload_check_access(request, node, flags) ?: writer_open(request, node, &plan, result);
}

static const struct kind file_kind = {
    .takes_uploads = true,
    .describe = upload_describe,
    .open_reader = file_open_reader,
    .open_writer = file_open_writer,
};

const struct kind query_kind = {
    .is_folder = true,
    .for_readers = R_OK | W_OK | X_OK,
    .lookup = uploads_lookup,
    .list = uploads_list,
    .remove = uploads_remove,
    .make_folder = uploads_make_folder,
    .rename = uploads_rename,
    .new_files = &file_kind,
};
