/*
 * NAME/.libdictfs/SERIAL: a paged image, for the library to map. The kernel's page cache then holds
 * what its readers use, once for all of them.
 */
#include "dict/base/digits.h"
#include "dict/store/stored_image.h"
#include "fs/tree/kinds.h"

struct image_reader {
    struct handle handle;
    struct image *image;
    bool has_signalled;
};

static struct image_reader *reader_of(struct handle *handle)
{
    return CONTAINER_OF(handle, struct image_reader, handle);
}

/* A reference to the image of this name in any version of the folder's dictionary, or NULL. */
static struct image *find_image(const struct node *folder, const char *name)
{
    CLEANUP(dictionary_state_free)
    struct dictionary_state state = dictionary_state(folder->mounted->dictionary);
    uint64_t serial;

    if (!state.manifest || !digits_parse(span_of(name), &serial))
        return NULL;
    FOR_EACH_IMAGE (at, state.manifest, 0, state.manifest->count)
        if (stored_image_of(at->image)->serial == serial && stored_image_of(at->image)->is_large &&
            at->image->data)
            return image_ref(at->image);
    return NULL;
}

static int reader_read(struct handle *handle, uint64_t offset, size_t size, struct reply *reply,
                       struct error *error)
{
    const struct image *image = reader_of(handle)->image;
    int r = image_fetch(image, offset, size, error);

    if (r < 0)
        return r;
    buffer_put(&reply->copy, read_range(image_bytes(image), offset, size));
    return reply->copy.failed ? error_memory(error) : image_check(image, error);
}

static int reader_control(struct handle *handle, const struct request *request, unsigned command,
                          void *argument)
{
    struct image_reader *reader = reader_of(handle);
    const struct share_fetch *fetch = argument;
    struct span parts[SHARE_MOST_PARTS];
    struct error error;

    if (command != SHARE_FETCH || fetch->count > SHARE_MOST_PARTS)
        return -ENOTTY;
    for (size_t i = 0; i < fetch->count; i++)
        parts[i] =
            read_range(image_bytes(reader->image), fetch->parts[i].offset, fetch->parts[i].size);

    /* Its readers do better to map the file in the cache, now that this has all of it. */
    if (!image_is_paged(reader->image) && !reader->has_signalled) {
        reader->has_signalled = true;
        beacon_signal(&handle->mount->beacon, handle->node->mounted->dictionary);
    }

    int r = image_fetch_all(reader->image, parts, fetch->count, &error);

    return r < 0 ? request_refuse(request, handle->node, r, "%s", error.message) : 0;
}

static void reader_clear(struct handle *handle)
{
    image_unref(reader_of(handle)->image);
}

static const struct handle_type reader_type = {
    .size = sizeof(struct image_reader),
    .quota = QUOTA_READERS,
    .is_immutable = true,
    .read = reader_read,
    .control = reader_control,
    .clear = reader_clear,
};

static int open_image(struct request *request, struct node *node, struct handle **result)
{
    CLEANUP(image_unrefp) struct image *image = find_image(node->parent, node->name);
    int r = image ? handle_new(request, node, &reader_type, result) : -ESTALE;

    if (r == 0)
        reader_of(*result)->image = TAKE(image);
    return r;
}

/* The kernel would drop its pages if the time changed. */
static void describe_image(struct mount *mount, UNUSED const struct node *node,
                           struct stat *attributes)
{
    attributes->st_mtim = (struct timespec){mount->started, 0};
}

static const struct kind paged_image_kind = {
    .for_readers = R_OK,
    .describe = describe_image,
    .open_reader = open_image,
};

int paged_image_enter(struct request *request, struct node *folder, const char *name,
                      struct entry *entry)
{
    CLEANUP(image_unrefp) struct image *image = find_image(folder, name);

    if (!image)
        return 0;
    entry->node =
        nodes_share(&request->mount->nodes,
                    &(struct node_spec){&paged_image_kind, folder, name, .size = image->size});
    return entry->node ? 0 : -ENOMEM;
}
