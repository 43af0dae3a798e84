#include "fs/upload/buffered.h"

#include <fcntl.h>

#include "dict/base/limit.h"
#include "fs/fuse/mount.h"

/* Each check reads the whole text, which for a long one written by lines would never end. */
#define LONGEST_CHECKED (16 * KIB)

/* A text of up to this size is taken even when others have filled work_mem. */
#define NEVER_REFUSED (16 * KIB)

int buffered_write_at(struct buffered_upload *buffered, uint64_t offset, struct span bytes,
                      struct error *error)
{
    struct budget *work = &buffered->upload.source.mount->engine->work;
    struct buffer *text = &buffered->text;
    size_t limit = limit_row_size(work->limit), old_size = text->size;

    if (offset + bytes.size > limit + sizeof("\n") - 1)
        return error_set(error, -EFBIG,
                         "it is over the limit of %zu bytes (16 MiB, or a sixteenth of work_mem)",
                         limit);

    size_t more = MAX(offset + bytes.size, old_size) - old_size;

    buffered->grant.budget = work;
    if (old_size + more <= NEVER_REFUSED)
        grant_overdraw(&buffered->grant, more);
    else if (!grant_charge(&buffered->grant, more))
        return error_memory(error);
    if (!buffer_extend(text, more))
        return error_memory(error);
    if (offset > old_size)
        memset(text->data + old_size, 0, offset - old_size);
    memcpy(text->data + offset, bytes.data, bytes.size);
    return 0;
}

int buffered_append(struct buffered_upload *buffered, struct span bytes, struct error *error)
{
    return buffered_write_at(buffered, buffered->text.size, bytes, error);
}

bool buffered_is_idle(const struct buffered_upload *buffered)
{
    return !buffered->text.size && !(buffered->upload.flags & (O_CREAT | O_TRUNC));
}

bool buffered_may_be_whole(const struct buffered_upload *buffered)
{
    size_t size = buffered->text.size;

    return size && size <= LONGEST_CHECKED && buffered->text.data[size - 1] == '\n';
}

uint64_t buffered_bytes(const struct upload *upload)
{
    return CONTAINER_OF(upload, struct buffered_upload, upload)->text.size;
}

void buffered_clear(struct upload *upload)
{
    struct buffered_upload *buffered = CONTAINER_OF(upload, struct buffered_upload, upload);

    buffer_free(&buffered->text);
    grant_release(&buffered->grant, buffered->grant.used);
}
