/* NAME/schema: reading gives the settings in force, and a write edits them. */
#include <fcntl.h>

#include "dict/catalog/commit.h"
#include "fs/tree/kinds.h"
#include "fs/tree/memo.h"
#include "fs/tree/text.h"
#include "fs/writer.h"
#include "loader/text/reading.h"

static int schema_render(struct request *request, struct node *node, struct buffer *out)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    int r = kind_pin(request, node, &version);

    if (r == 0)
        schema_format(version->schema, out);
    return r;
}

static int edit_write(struct upload *upload, struct span bytes, struct error *error)
{
    struct memo *memo = CONTAINER_OF(upload, struct memo, upload);
    CLEANUP(version_unrefp) struct version *version = NULL;
    int r = memo_append(memo, bytes, error);

    if (r < 0 || !memo_may_be_whole(memo))
        return r;
    r = reading_check(buffer_span(&memo->text), error);
    if (r == 0)
        r = dictionary_pin(upload->actor.annex->dictionary, &version, error);
    return r < 0 ? r
                 : schema_check_lines(version->schema, buffer_span(&memo->text),
                                      upload->flags & O_APPEND, version->rows > 0, error);
}

static int edit_commit(struct upload *upload, struct error *error)
{
    const struct memo *memo = CONTAINER_OF(upload, struct memo, upload);
    struct annex *annex = upload->actor.annex;

    if (memo_is_idle(memo))
        return 0;

    CHANGING(annex);
    int r = reading_check(buffer_span(&memo->text), error);

    if (r == 0)
        r = commit_schema(annex->dictionary, buffer_span(&memo->text), upload->flags & O_APPEND,
                          error);

    if (r < 0)
        return r;
    upload_log(upload, "changed");
    return 0;
}

static const struct upload_type edit_type = {
    .size = sizeof(struct memo),
    .write = edit_write,
    .commit = edit_commit,
    .bytes = memo_bytes,
    .clear = memo_clear,
};

static int schema_open_writer(struct request *request, struct node *node, int flags,
                              UNUSED mode_t mode, struct handle **result)
{
    struct upload_plan plan = {&edit_type, node->annex, .flags = flags};

    return writer_open(request, node, &plan, result);
}

const struct kind schema_kind = {
    .for_readers = R_OK,
    .for_writers = W_OK,
    .measure = text_measure,
    .render = schema_render,
    .open_reader = text_open,
    .open_writer = schema_open_writer,
};
