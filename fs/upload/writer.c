#include "fs/upload/writer.h"

#include <fcntl.h>

#include "fs/fuse/node.h"
#include "fs/upload/table.h"

struct writer {
    struct handle handle;
    struct upload *upload;
    bool appends;
};

static struct upload *upload_of(struct handle *handle)
{
    return CONTAINER_OF(handle, struct writer, handle)->upload;
}

static int writer_write(struct handle *handle, const struct request *request, uint64_t offset,
                        struct span bytes)
{
    struct writer *writer = CONTAINER_OF(handle, struct writer, handle);
    int r = upload_write(writer->upload, request->thread, writer->appends ? NULL : &offset, bytes);

    if (r == 0)
        handle->node->size = writer->appends ? offset + bytes.size : writer->upload->size;
    return r;
}

static int writer_read(struct handle *handle, uint64_t offset, size_t size, struct reply *reply,
                       struct error *error)
{
    return upload_read(upload_of(handle), offset, size, &reply->copy, error);
}

static int writer_truncate(struct handle *handle, uint64_t size)
{
    int r = upload_truncate(upload_of(handle), size);

    if (r == 0)
        handle->node->size = size;
    return r;
}

static int writer_sync(struct handle *handle)
{
    return upload_of(handle)->failure;
}

static int writer_flush(struct handle *handle, const struct request *request)
{
    return upload_flush(upload_of(handle), request->thread);
}

static void writer_release(struct handle *handle)
{
    upload_release(upload_of(handle));
}

static void writer_clear(struct handle *handle)
{
    struct upload *upload = upload_of(handle);

    if (upload)
        upload_unref(upload);
}

static const struct handle_type writer_type = {
    .size = sizeof(struct writer),
    .quota = QUOTA_WRITERS,
    .read = writer_read,
    .write = writer_write,
    .truncate = writer_truncate,
    .sync = writer_sync,
    .flush = writer_flush,
    .release = writer_release,
    .clear = writer_clear,
};

static int writer_new(const struct request *request, struct node *node, int flags,
                      struct handle **result)
{
    int r = handle_new(request, node, &writer_type, result);

    if (r == 0)
        CONTAINER_OF(*result, struct writer, handle)->appends = flags & O_APPEND;
    return r;
}

int writer_open(const struct request *request, struct node *node, const struct upload_plan *plan,
                struct handle **result)
{
    CLEANUP(handle_freep) struct handle *handle = NULL;
    int r = writer_new(request, node, plan->flags, &handle);

    if (r == 0)
        r = upload_new(request, node, plan, &CONTAINER_OF(handle, struct writer, handle)->upload);
    if (r < 0)
        return r;
    if (plan->flags & O_TRUNC)
        node->size = 0;
    *result = TAKE(handle);
    return 0;
}

int writer_join(const struct request *request, struct node *node, int flags, struct handle **result)
{
    CLEANUP(upload_unrefp) struct upload *upload = upload_find_shown(request, node);
    CLEANUP(handle_freep) struct handle *handle = NULL;
    int r = upload ? writer_new(request, node, flags, &handle) : -ESTALE;

    if (r == 0)
        r = upload_reopen(upload, flags);
    if (r < 0)
        return r;
    CONTAINER_OF(handle, struct writer, handle)->upload = TAKE(upload);
    *result = TAKE(handle);
    return 0;
}
