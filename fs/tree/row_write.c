/* A write to keys/KEY is a load of that one row, and one to columns/A/KEY an update of it. */
#include <fcntl.h>
#include <fnmatch.h>
#include <xxhash.h>

#include "fs/text/name.h"
#include "fs/tree/key_path.h"
#include "fs/tree/rows.h"
#include "fs/tree/schema.h"
#include "fs/tree/uploads.h"
#include "fs/upload/buffered.h"
#include "fs/upload/table.h"
#include "fs/upload/temporary.h"
#include "fs/upload/writer.h"
#include "loader/load/load.h"

struct row_write {
    struct buffered_upload buffered;
    struct key_path path;
    bool touch_adds;
};

static struct row_write *row_write_of(struct upload *upload)
{
    return CONTAINER_OF(upload, struct row_write, buffered.upload);
}

/* The same for each spelling of a key. A key that its type refuses has none. */
static int find_subject(const struct mounted_dictionary *mounted, const struct schema *schema,
                        struct key_path *path, uint64_t *subject, struct error *error)
{
    CLEANUP(buffer_free) struct buffer scratch = {0};
    CLEANUP(buffer_free) struct buffer text = {0};

    if (schema->naming == NAMING_UNBOUND) {
        name_encode(path->texts[0], &text);
    } else {
        CLEANUP(freep) struct cell *parts = calloc(schema->part_count, sizeof(*parts));
        struct cell key;
        int r = parts ? key_parse(schema, path->texts, &path->scratch, &key, error)
                      : error_memory(error);

        if (r < 0)
            return r;
        if (key_path_format(schema, key, parts, &scratch, &text) < 0)
            return error_memory(error);
    }
    *subject = XXH3_64bits_withSeed(text.data, text.size,
                                    mounted->mount->nodes.seed + dictionary_id(mounted->dictionary))
                   ?: 1;
    return text.failed ? error_memory(error) : 0;
}

/* The kernel has found no such row, but a writer may have closed it since. */
static int check_absent(const struct node *node, struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(key_path_free) struct key_path path = {0};
    struct hit hit;
    int r = dictionary_pin(node->mounted->dictionary, &version, error);

    if (r == 0 && key_path_read(&path, node->parent, node->name) < 0)
        r = error_memory(error);
    if (r == 0)
        r = key_path_find(&path, version, true, &hit, error);
    return r == 0 && hit.shard ? error_set(error, -EEXIST, "another writer has created it") : r;
}

static int check_column(const struct schema *schema, const struct key_path *path,
                        struct error *error)
{
    const struct column *column = path->column.data ? schema_column(schema, path->column) : NULL;

    if (column && column_is_part(column))
        return error_set(error, -EACCES, "%s is a part of the key, which no write can change",
                         excerpt(path->column).text);
    return 0;
}

/*
 * Whether touching a name that is found would change a set: the name may have matched a shorter
 * key, or its row may be due to expire.
 */
static bool touch_adds(const struct schema *schema)
{
    bool renews = schema->ttl > 0;

    return schema->value_count == (renews && schema->expires) && (renews || schema->matching);
}

/* Whatever can be refused without the value fails the open, which every writer notices. */
static int row_start(struct upload *upload, const struct node *node, struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct key_path *path = &row_write_of(upload)->path;
    uint64_t subject = 0;

    if (key_path_read(path, node->parent, node->name) < 0)
        return error_memory(error);

    int r = schema_check_not_refused(node->mounted, error);

    if (r == 0)
        r = dictionary_check_room(node->mounted->dictionary, strlen(node->name), error);
    if (r == 0)
        r = dictionary_pin(node->mounted->dictionary, &version, error);
    if (r == 0)
        r = check_column(version->schema, path, error)
                ?: key_path_to_parts(path, version->schema, error);
    row_write_of(upload)->touch_adds = r == 0 && !path->column.data && touch_adds(version->schema);
    if (row_write_of(upload)->touch_adds)
        upload->flags |= O_CREAT;
    if (r == 0)
        r = find_subject(node->mounted, version->schema, path, &subject, error);
    if (r == 0)
        r = upload_reserve(upload->source.mount->uploads, upload, subject, error);
    return r == 0 && (upload->flags & O_EXCL) ? check_absent(node, error) : r;
}

static int row_write(struct upload *upload, struct span bytes, struct error *error)
{
    struct row_write *row = row_write_of(upload);
    int r = buffered_append(&row->buffered, bytes, error);

    if (r < 0 || !buffered_may_be_whole(&row->buffered))
        return r;

    struct dictionary *dictionary = upload->source.mounted->dictionary;
    const struct key_path *path = &row->path;
    struct span value = buffer_span(&row->buffered.text);

    return path->column.data
               ? load_cell_check(dictionary, path->texts, path->count, path->column, value, error)
               : load_row_check(dictionary, path->texts, path->count, value, error);
}

int row_change(struct mounted_dictionary *mounted, const struct key_path *path,
               const struct span *value, struct error *error)
{
    if (path->column.data)
        return load_cell(mounted->dictionary, path->texts, path->count, path->column, *value,
                         error);
    return load_row(mounted->dictionary, path->texts, path->count, value, error);
}

static int row_commit(struct upload *upload, struct error *error)
{
    const struct row_write *row = row_write_of(upload);
    struct mounted_dictionary *mounted = upload->source.mounted;
    struct span value = buffer_span(&row->buffered.text);

    if (buffered_is_idle(&row->buffered))
        return 0;

    bool is_touch = value.size == 0 && !(upload->flags & O_TRUNC) && !row->touch_adds;
    bool is_exclusive = upload->flags & O_EXCL;

    /* Only the commit can tell whether another host has made the row. */
    if (!mounted->mount->options->bucket || (!is_touch && !is_exclusive))
        return row_change(mounted, &row->path, &value, error);

    int r = load_if_absent(mounted->dictionary, row->path.texts, row->path.count, row->path.column,
                           value, error);

    return r == -EEXIST && !is_exclusive ? 0 : r;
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

static int row_open_writer(struct request *request, struct node *node, int flags,
                           UNUSED mode_t mode, struct handle **result)
{
    struct upload_plan plan = {&row_write_type, node->mounted, .flags = flags};

    return writer_open(request, node, &plan, result);
}

static int set_row(const struct node *folder, const char *name, struct span value,
                   struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(key_path_free) struct key_path path = {0};
    int r = schema_check_not_refused(folder->mounted, error);

    if (r == 0)
        r = dictionary_pin(folder->mounted->dictionary, &version, error);
    if (r == 0 && key_path_read(&path, folder, name) < 0)
        r = error_memory(error);
    if (r == 0)
        r = key_path_to_parts(&path, version->schema, error);
    return r < 0 ? r : row_change(folder->mounted, &path, &value, error);
}

/* A temporary file's content becomes the row. No row can be renamed. */
int rows_rename(struct request *request, const struct move *move)
{
    CLEANUP(upload_unrefp) struct upload *temporary = upload_find(request, move->from, move->name);
    struct error error;
    struct span value;
    int r = temporary ? temporary_content(temporary, &value) : -EPERM;

    if (r == 0)
        r = name_cache_begin_locked_change(request, move->to, move->new_name);
    if (r < 0)
        return r;
    r = set_row(move->to, move->new_name, value, &error);
    name_cache_end_change(&move->to->mounted->names);
    if (r < 0)
        return request_refuse(request, move->to, r, "%.255s: %s", move->new_name, error.message);
    upload_drop_name(request->mount->uploads, temporary);
    return 0;
}

/* Any name can be a key, so only the names of sed, rsync and Python's tempfile are taken. */
bool rows_is_temporary(const char *name, int flags, mode_t mode)
{
    return temporary_is_vims(name, flags) ||
           (temporary_is_mkstemps(flags, mode) &&
            (name[0] == '.' || fnmatch("sed??????", name, 0) == 0 ||
             fnmatch("tmp????????", name, 0) == 0));
}

/* A miss is not cached beside temporary files, since it could hide one from its user. */
int writable_rows_lookup(struct request *request, struct node *folder, const char *name,
                         struct entry *entry)
{
    bool has_temporaries = folder->mounted->temporaries;
    int r = has_temporaries && strlen(name) <= NAME_MAX
                ? uploads_lookup(request, folder, name, entry)
                : 0;

    if (r < 0 || entry->node)
        return r;
    r = rows_lookup(request, folder, name, entry);
    entry->lasting &= entry->node || !has_temporaries;
    return r;
}

const struct kind writable_row_kind = {
    .for_readers = R_OK,
    .for_writers = W_OK,
    .render = row_render,
    .open_reader = row_open,
    .open_writer = row_open_writer,
};
