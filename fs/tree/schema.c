/* NAME/schema: reading gives the settings in force, and a write edits them. */
#include "fs/tree/schema.h"

#include <fcntl.h>

#include "dict/catalog/commit.h"
#include "fs/tree/kinds.h"
#include "fs/tree/text.h"
#include "fs/upload/buffered.h"
#include "fs/upload/table.h"
#include "fs/upload/temporary.h"
#include "fs/upload/writer.h"
#include "loader/text/reading.h"

static int schema_render(struct request *request, struct node *node, struct buffer *out)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    int r = kind_pin(request, node, &version);

    if (r == 0)
        schema_format(version->schema, out);
    return r;
}

static int edit_start(UNUSED struct upload *upload, const struct node *node, struct error *error)
{
    return dictionary_check_room(node->mounted->dictionary, 0, error);
}

static int edit_write(struct upload *upload, struct span bytes, struct error *error)
{
    struct buffered_upload *buffered = CONTAINER_OF(upload, struct buffered_upload, upload);
    CLEANUP(version_unrefp) struct version *version = NULL;
    int r = buffered_append(buffered, bytes, error);

    if (r < 0 || !buffered_may_be_whole(buffered))
        return r;

    bool append = upload->flags & O_APPEND;
    struct span text = buffer_span(&buffered->text);

    r = dictionary_pin(upload->source.mounted->dictionary, &version, error);
    if (r == 0)
        r = reading_check(version->schema, text, append, error);
    return r < 0 ? r : schema_check_lines(version->schema, text, append, version->rows > 0, error);
}

static int apply(struct upload *upload, struct span text, bool append, struct error *error)
{
    struct mounted_dictionary *mounted = upload->source.mounted;
    CLEANUP(version_unrefp) struct version *version = NULL;
    int r = dictionary_pin(mounted->dictionary, &version, error);

    if (r == 0)
        r = reading_check(version->schema, text, append, error);
    if (r == 0)
        r = commit_schema(mounted->dictionary, text, append, error);
    if (r < 0)
        return r;
    log_event((struct log_source){mounted->mount, mounted, upload->source.user, false},
              "schema: changed");
    return 0;
}

/* A shell ignores the error from this close, and would go on to load under the old settings. */
static int edit_commit(struct upload *upload, struct error *error)
{
    const struct buffered_upload *buffered = CONTAINER_OF(upload, struct buffered_upload, upload);
    struct mounted_dictionary *mounted = upload->source.mounted;
    bool append = upload->flags & O_APPEND;
    enum schema_write write = append ? SCHEMA_WRITE_APPEND : SCHEMA_WRITE_WHOLE;
    int r =
        buffered_is_idle(buffered) ? 0 : apply(upload, buffer_span(&buffered->text), append, error);

    /* One more setting does not make up for a whole schema that was refused. */
    if (write >= mounted->schema_refused)
        mounted->schema_refused = r < 0 ? write : SCHEMA_WRITE_NONE;
    return r;
}

int schema_check_not_refused(const struct mounted_dictionary *mounted, struct error *error)
{
    if (mounted->schema_refused == SCHEMA_WRITE_NONE)
        return 0;
    return error_set(error, -EBADMSG,
                     "a write to schema was refused as it was closed, for the reason logged "
                     "then. Write schema again, or touch it to go on with the old settings");
}

int schema_replace_with(struct upload *temporary)
{
    struct error error;
    struct span text;
    int r = temporary_content(temporary, &text);

    if (r < 0)
        return r;
    r = apply(temporary, text, false, &error);
    if (r < 0) {
        log_event(temporary->source, "schema: %s", error.message);
        return r;
    }
    temporary->source.mounted->schema_refused = SCHEMA_WRITE_NONE;
    upload_drop_name(temporary->source.mount->uploads, temporary);
    return 0;
}

static const struct upload_type edit_type = {
    .size = sizeof(struct buffered_upload),
    .start = edit_start,
    .write = edit_write,
    .commit = edit_commit,
    .bytes = buffered_bytes,
    .clear = buffered_clear,
};

static int schema_open_writer(struct request *request, struct node *node, int flags,
                              UNUSED mode_t mode, struct handle **result)
{
    struct upload_plan plan = {&edit_type, node->mounted, .flags = flags};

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

const struct kind kept_schema_kind = {
    .for_readers = R_OK,
    .measure = text_measure,
    .render = schema_render,
    .open_reader = text_open,
};
