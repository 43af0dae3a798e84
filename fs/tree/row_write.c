/* A write to keys/KEY is a load of that one row. */
#include "fs/tree/key_path.h"
#include "fs/tree/rows.h"
#include "fs/upload/buffered.h"
#include "fs/upload/writer.h"
#include "loader/load/load.h"

struct row_write {
    struct buffered_upload buffered;
    struct key_path path;
};

static struct row_write *row_write_of(struct upload *upload)
{
    return CONTAINER_OF(upload, struct row_write, buffered.upload);
}

/* A key that its type refuses fails the open, which every writer notices. */
static int row_start(struct upload *upload, const struct node *node, struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct key_path *path = &row_write_of(upload)->path;
    struct cell key;

    if (key_path_read(path, node->parent, node->name) < 0)
        return error_memory(error);

    int r = dictionary_pin(node->mounted->dictionary, &version, error);

    if (r == 0)
        r = key_path_to_parts(path, version->schema, error);
    if (r == 0 && version->schema->naming != NAMING_UNBOUND)
        r = key_parse(version->schema, path->texts, &path->scratch, &key, error);
    return r;
}

static int row_write(struct upload *upload, struct span bytes, struct error *error)
{
    struct row_write *row = row_write_of(upload);
    int r = buffered_append(&row->buffered, bytes, error);

    if (r < 0 || !buffered_may_be_whole(&row->buffered))
        return r;
    return load_row_check(upload->source.mounted->dictionary, row->path.texts, row->path.count,
                          buffer_span(&row->buffered.text), error);
}

int row_change(struct mounted_dictionary *mounted, const struct key_path *path,
               const struct span *value, struct error *error)
{
    return load_row(mounted->dictionary, path->texts, path->count, value, error);
}

static int row_commit(struct upload *upload, struct error *error)
{
    const struct row_write *row = row_write_of(upload);
    struct mounted_dictionary *mounted = upload->source.mounted;
    struct span value = buffer_span(&row->buffered.text);

    if (buffered_is_idle(&row->buffered))
        return 0;
    return row_change(mounted, &row->path, &value, error);
}

static void row_clear(struct upload *upload)
{
    struct key_path *path = &row_write_of(upload)->path;

    buffered_clear(upload);
    key_path_free(path);
    *path = (struct key_path){0};
}

static const struct upload_type row_write_type = {
    .size = sizeof(struct row_write),
    .start = row_start,
    .write = row_write,
    .commit = row_commit,
    .bytes = buffered_bytes,
    .clear = row_clear,
};

int row_open_writer(struct request *request, struct node *node, int flags, UNUSED mode_t mode,
                    struct handle **result)
{
    struct upload_plan plan = {&row_write_type, node->mounted, .flags = flags};

    return writer_open(request, node, &plan, result);
}
