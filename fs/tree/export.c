/* NAME/export/: each file gives every row of the version that was current when it was opened. */
#include "loader/write/export.h"

#include "fs/fuse/listing.h"
#include "fs/tree/kinds.h"

struct export_reader {
    struct handle handle;
    struct export *export;
};

/* The number that loader/write/export.h has for a name: past the last file if it has none. */
static size_t file_named(const char *name)
{
    size_t file = 0;

    while (export_name(file) && strcmp(export_name(file), name) != 0)
        file++;
    return file;
}

static int reader_read(struct handle *handle, uint64_t offset, size_t size, struct reply *reply,
                       struct error *error)
{
    struct export *export = CONTAINER_OF(handle, struct export_reader, handle)->export;

    return export_read(export, offset, size, &reply->bytes, error);
}

static void reader_clear(struct handle *handle)
{
    export_freep(&CONTAINER_OF(handle, struct export_reader, handle)->export);
}

static const struct handle_type reader_type = {
    .size = sizeof(struct export_reader),
    .quota = QUOTA_READERS,
    .read = reader_read,
    .clear = reader_clear,
};

static int file_measure(struct request *request, struct node *node, uint64_t *size)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct error error;
    int r = kind_pin(request, node, &version);

    return r < 0 ? r
                 : export_size(&node->mounted->export_sizes, version, file_named(node->name), size,
                               &error);
}

static int file_open(struct request *request, struct node *node, struct handle **result)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(handle_freep) struct handle *handle = NULL;
    size_t file = file_named(node->name);
    struct error error;
    uint64_t size;
    int r = kind_pin(request, node, &version);

    if (r == 0)
        r = handle_new(request, node, &reader_type, &handle);
    if (r < 0)
        return r;
    r = export_size(&node->mounted->export_sizes, version, file, &size, &error);
    if (r == 0)
        r = export_new(version, file, &request->mount->engine->work,
                       &CONTAINER_OF(handle, struct export_reader, handle)->export, &error);
    if (r < 0)
        return request_refuse(request, node, r, "%s: %s", node->name, error.message);
    kernel_resize(&request->mount->kernel, node, size);
    *result = TAKE(handle);
    return 0;
}

static const struct kind file_kind = {
    .for_readers = R_OK,
    .measure = file_measure,
    .open_reader = file_open,
};

static int export_lookup(struct request *request, struct node *folder, const char *name,
                         struct entry *entry)
{
    return export_name(file_named(name)) ? kind_enter(request, &file_kind, folder, name, entry) : 0;
}

static int export_list(UNUSED struct request *request, UNUSED struct node *folder,
                       struct listing *listing)
{
    for (size_t file = 0; export_name(file); file++)
        listing_add(listing, span_of(export_name(file)), false, 0);
    return 0;
}

const struct kind export_kind = {
    .is_folder = true,
    .for_readers = R_OK | X_OK,
    .for_writers = W_OK,
    .lookup = export_lookup,
    .list = export_list,
    .remove = kind_remove_fixed,
};
