#include "fs/tree/memo.h"

#include <fcntl.h>

#include "dict/base/limit.h"
#include "fs/mount.h"

/* Each check reads the whole text, which for a long one written by lines would never end. */
#define LONGEST_CHECKED (16 * KIB)

int memo_append(struct memo *memo, struct span bytes, struct error *error)
{
    struct budget *work = &memo->upload.actor.mount->engine->work;
    size_t limit = limit_row_size(work->limit);

    if (memo->text.size + bytes.size > limit + sizeof("\n") - 1)
        return error_set(error, -EFBIG,
                         "it is over the limit of %zu bytes (16 MiB, or a sixteenth of work_mem)",
                         limit);
    memo->grant.budget = work;
    memo->text.grant = &memo->grant;
    buffer_put(&memo->text, bytes);
    return memo->text.failed ? error_memory(error) : 0;
}

bool memo_is_idle(const struct memo *memo)
{
    return !memo->text.size && !(memo->upload.flags & (O_CREAT | O_TRUNC));
}

bool memo_may_be_whole(const struct memo *memo)
{
    size_t size = memo->text.size;

    return size && size <= LONGEST_CHECKED && memo->text.data[size - 1] == '\n';
}

uint64_t memo_bytes(const struct upload *upload)
{
    return CONTAINER_OF(upload, struct memo, upload)->text.size;
}

void memo_clear(struct upload *upload)
{
    buffer_free(&CONTAINER_OF(upload, struct memo, upload)->text);
}
