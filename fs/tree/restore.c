/* NAME/versions/restore: writing a kept version's number, or `previous`, makes it current again. */
#include <inttypes.h>

#include "dict/base/digits.h"
#include "dict/base/spelling.h"
#include "dict/catalog/history.h"
#include "fs/tree/kinds.h"
#include "fs/tree/text.h"
#include "fs/upload/buffered.h"
#include "fs/upload/writer.h"

static int read_number(const struct buffered_upload *buffered, uint64_t *number,
                       struct error *error)
{
    struct span text = buffer_span(&buffered->text);

    text.size -= text.size > 0 && text.data[text.size - 1] == '\n';
    text = spelling_trim(text);
    *number = KEPT_PREVIOUS;
    if (span_equal(text, SPAN("previous")) || digits_parse(text, number))
        return 0;
    return error_set(error, -EBADMSG, "%s is neither a version's number nor `previous`",
                     excerpt(text).text);
}

/* A shell ignores an error from close, so whatever has come is checked at once. */
static int restore_write(struct upload *upload, struct span bytes, struct error *error)
{
    struct buffered_upload *buffered = CONTAINER_OF(upload, struct buffered_upload, upload);
    uint64_t number;
    int r = buffered_append(buffered, bytes, error);

    if (r < 0 || !buffered_may_be_whole(buffered))
        return r;
    return read_number(buffered, &number, error)
               ?: history_check_restore(upload->source.mounted->dictionary, number, error);
}

static int restore_commit(struct upload *upload, struct error *error)
{
    const struct buffered_upload *buffered = CONTAINER_OF(upload, struct buffered_upload, upload);
    struct restored restored;
    uint64_t number;

    if (buffered_is_idle(buffered))
        return 0;

    int r = read_number(buffered, &number, error)
                ?: history_restore(upload->source.mounted->dictionary, number, &restored, error);

    if (r == 0)
        log_event(upload->source,
                  "restore: version %" PRIu64 " is current again, as version %" PRIu64
                  " with %" PRIu64 " row%s%s%s",
                  restored.from, restored.to, restored.rows, restored.rows == 1 ? "" : "s",
                  *restored.settings.text ? ". That has changed the settings: " : "",
                  restored.settings.text);
    return r;
}

static const struct upload_type restore_type = {
    .size = sizeof(struct buffered_upload),
    .write = restore_write,
    .commit = restore_commit,
    .bytes = buffered_bytes,
    .clear = buffered_clear,
};

static int restore_open_writer(struct request *request, struct node *node, int flags,
                               UNUSED mode_t mode, struct handle **result)
{
    struct upload_plan plan = {&restore_type, node->mounted, .flags = flags};

    return writer_open(request, node, &plan, result);
}

static int render_nothing(UNUSED struct request *request, UNUSED struct node *node,
                          UNUSED struct buffer *out)
{
    return 0;
}

/* It reads as empty, so that tools which read a whole folder go on. */
const struct kind restore_kind = {
    .for_readers = R_OK,
    .for_writers = W_OK,
    .render = render_nothing,
    .open_reader = text_open,
    .open_writer = restore_open_writer,
};
