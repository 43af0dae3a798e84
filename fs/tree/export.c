/* NAME/export/: each file gives every row of the version that was current when it was opened. */
#include "fs/tree/export.h"

#include "fs/base/process.h"
#include "fs/fuse/listing.h"

/*
 * What a file's size is taken to be until somebody asks for it. The kernel shows it to nobody, but
 * sendfile stops at the size that the kernel knows.
 */
#define UNMEASURED (UINT64_C(1) << 50)

struct export_reader {
    struct handle handle;
    struct version *_Atomic version;
    struct export *export;
    struct claim memory;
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
    struct export_reader *reader = CONTAINER_OF(handle, struct export_reader, handle);

    /* The buffer is claimed before it grows to the size of the read. */
    int r = claim_set(&reader->memory, MAX(export_memory(reader->export), size), error);

    return r < 0 ? r : export_read(reader->export, offset, size, &reply->bytes, error);
}

static void reader_clear(struct handle *handle)
{
    struct export_reader *reader = CONTAINER_OF(handle, struct export_reader, handle);

    claim_release(&reader->memory);
    export_freep(&reader->export);
    if (reader->version)
        version_unref(reader->version);
}

static const struct handle_type reader_type = {
    .size = sizeof(struct export_reader),
    .quota = QUOTA_READERS,
    .read = reader_read,
    .clear = reader_clear,
};

static void take_version(struct handle *handle, void *result)
{
    struct version *version = CONTAINER_OF(handle, struct export_reader, handle)->version;

    *(struct version **)result = version ? version_ref(version) : NULL;
}

static const struct export_file_kind *kind_of(const struct node *node)
{
    return CONTAINER_OF(node->kind, const struct export_file_kind, kind);
}

static int pin(const struct request *request, const struct node *node, struct version **result)
{
    return (kind_of(node)->leads_to_current ? kind_pin_current : kind_pin)(request, node, result);
}

static int make_export(const struct node *node, struct version *version, struct export **result,
                       struct error *error)
{
    int r = kind_of(node)->make(node, version, result, error);

    if (r == 0)
        export_use_cache(*result, &node->mounted->exports);
    return r;
}

/* Whether the caller is an rm -r, which has no use for sizes. */
static bool is_being_dropped(struct request *request, const struct node *node)
{
    while (node->kind != &dictionary_kind)
        node = node->parent;
    return hint_is_set(request, HINT_DROP, node, "export");
}

static bool caller_gave_up(void *context)
{
    const struct request *request = context;
    struct process caller;

    return fuse_req_interrupted(request->reply_to) && process_read(request->thread, &caller) &&
           caller.doomed;
}

struct measuring measuring_for(struct request *request)
{
    struct engine *engine = request->mount->engine;

    return (struct measuring){&engine->work, engine->pool, caller_gave_up, request};
}

/*
 * Measuring a large export takes seconds, which an open must not wait for. But the kernel's check
 * of permissions asks for the attributes just as stat does, and only /proc tells the two apart.
 */
int export_file_measure(struct request *request, struct node *node, uint64_t *size)
{
    struct measuring measuring = measuring_for(request);
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(export_freep) struct export *export = NULL;
    struct error error;

    if (process_only_checks_access(request->thread) || is_being_dropped(request, node)) {
        *size = node->size;
        return 0;
    }
    handles_visit(&request->mount->handles, node, take_version, &version);

    int r = version ? 0 : pin(request, node, &version);

    if (r < 0)
        return r;
    r = make_export(node, version, &export, &error)
            ?: export_measure(export, &measuring, size, &error);
    return r < 0 && r != -EINTR
               ? request_refuse(request, node, r, "%s: %s", node->name, error.message)
               : r;
}

int export_file_open(struct request *request, struct node *node, struct handle **result)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(handle_freep) struct handle *handle = NULL;
    struct error error;
    int r = pin(request, node, &version);

    if (r == 0)
        r = handle_new(request, node, &reader_type, &handle);
    if (r < 0)
        return r;

    struct export_reader *reader = CONTAINER_OF(handle, struct export_reader, handle);

    r = make_export(node, version, &reader->export, &error);
    if (r < 0)
        return request_refuse(request, node, r, "%s: %s", node->name, error.message);
    reader->memory = (struct claim){&request->mount->quotas, request->user, QUOTA_TEXT,
                                    .exempt = request_is_privileged(request)};
    reader->version = TAKE(version);
    kernel_resize(&request->mount->kernel, node, UNMEASURED);
    *result = TAKE(handle);
    return 0;
}

static int make_whole(const struct node *node, struct version *version, struct export **result,
                      struct error *error)
{
    return export_new(version, file_named(node->name), &node->mounted->mount->engine->work, result,
                      error);
}

static const struct export_file_kind file_kind = {EXPORT_FILE_KIND, .make = make_whole};

static int export_lookup(struct request *request, struct node *folder, const char *name,
                         struct entry *entry)
{
    return export_name(file_named(name)) ? kind_enter(request, &file_kind.kind, folder, name, entry)
                                         : 0;
}

static int export_list(UNUSED struct request *request, UNUSED struct node *folder,
                       struct listing *listing)
{
    for (size_t file = 0; export_name(file); file++)
        listing_add(listing, span_of(export_name(file)), S_IFREG, 0);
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
