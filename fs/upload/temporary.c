#include "fs/upload/temporary.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "dict/base/digits.h"
#include "fs/upload/buffered.h"
#include "fs/upload/table.h"
#include "fs/upload/writer.h"

/* vim tests a folder by creating the first free name of this series. */
#define VIM_FIRST_PROBE 4913
#define VIM_PROBE_STEP 123

struct temporary_reader {
    struct handle handle;
    struct upload *upload;
};

bool temporary_is_vims(const char *name, int flags)
{
    uint64_t number;

    if (!(flags & O_EXCL))
        return false;
    if (fnmatch(".*.sw?", name, 0) == 0)
        return true;
    if (!(flags & O_NOFOLLOW))
        return false;
    if (digits_parse(span_of(name), &number))
        return number >= VIM_FIRST_PROBE && (number - VIM_FIRST_PROBE) % VIM_PROBE_STEP == 0;
    return fnmatch("*~", name, 0) == 0 || fnmatch("*.sw?", name, 0) == 0;
}

bool temporary_is_mkstemps(int flags, mode_t mode)
{
    return (flags & O_EXCL) && (flags & O_ACCMODE) == O_RDWR &&
           (mode & ACCESSPERMS) == (S_IRUSR | S_IWUSR);
}

static struct buffered_upload *buffered_of(const struct upload *upload)
{
    return CONTAINER_OF(upload, struct buffered_upload, upload);
}

static int temporary_write_at(struct upload *upload, uint64_t offset, struct span bytes,
                              struct error *error)
{
    return buffered_write_at(buffered_of(upload), offset, bytes, error);
}

static void temporary_read(struct upload *upload, uint64_t offset, size_t size, struct buffer *out)
{
    buffer_put(out, read_range(buffer_span(&buffered_of(upload)->text), offset, size));
}

static int temporary_park(UNUSED struct upload *upload, UNUSED struct error *error)
{
    return 0;
}

static const struct upload_type temporary_type = {
    .size = sizeof(struct buffered_upload),
    .personal = true,
    .write_at = temporary_write_at,
    .read = temporary_read,
    .park = temporary_park,
    .bytes = buffered_bytes,
    .clear = buffered_clear,
};

int temporary_content(const struct upload *upload, struct span *content)
{
    if (upload->state != UPLOAD_PARKED)
        return upload->failure ?: -EBUSY;
    *content = buffer_span(&buffered_of(upload)->text);
    return 0;
}

static int reader_read(struct handle *handle, uint64_t offset, size_t size, struct reply *reply,
                       struct error *error)
{
    return upload_read(CONTAINER_OF(handle, struct temporary_reader, handle)->upload, offset, size,
                       &reply->copy, error);
}

static void reader_clear(struct handle *handle)
{
    upload_unrefp(&CONTAINER_OF(handle, struct temporary_reader, handle)->upload);
}

static const struct handle_type reader_type = {
    .size = sizeof(struct temporary_reader),
    .quota = QUOTA_READERS,
    .read = reader_read,
    .clear = reader_clear,
};

static int file_open_reader(struct request *request, struct node *node, struct handle **result)
{
    CLEANUP(upload_unrefp) struct upload *upload = upload_find_shown(request, node);
    int r = upload ? handle_new(request, node, &reader_type, result) : -ENOENT;

    if (r == 0)
        CONTAINER_OF(*result, struct temporary_reader, handle)->upload = TAKE(upload);
    return r;
}

static int file_open_writer(struct request *request, struct node *node, int flags,
                            UNUSED mode_t mode, struct handle **result)
{
    struct upload_plan plan = {&temporary_type, node->mounted, flags, .named = true,
                               .park_time = request->mount->options->staged_timeout};

    return upload_check_access(request, node, flags) ?: writer_open(request, node, &plan, result);
}

const struct kind temporary_kind = {
    .describe = upload_describe,
    .open_reader = file_open_reader,
    .open_writer = file_open_writer,
};
