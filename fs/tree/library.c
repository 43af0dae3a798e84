/*
 * NAME/.libdictfs/, which is not listed: where the library gets a version. fs/share/protocol.h
 * tells how. The root has SOCKETS_FOLDER, in which only the daemon's user can make the sockets
 * that then show in every dictionary's folder.
 */
#include <stdio.h>

#include "dict/store/stored_image.h"
#include "fs/share/socket.h"
#include "fs/tree/kinds.h"
#include "fs/upload/table.h"

struct version_reader {
    struct handle handle;
    struct version *version;
    struct buffer description; /* the file, up to the bytes of its images */
    struct buffer images;      /* for each entry, a pointer to its image */
    size_t count, mappable;
    uint64_t size;
    struct claim text;
    struct handover *handover;
};

static struct version_reader *reader_of(struct handle *handle)
{
    return CONTAINER_OF(handle, struct version_reader, handle);
}

static struct share_image *entries_of(const struct version_reader *reader)
{
    return (struct share_image *)(reader->description.data + sizeof(struct share_header));
}

static const struct image *image_at(const struct version_reader *reader, size_t index)
{
    return ((const struct image **)reader->images.data)[index];
}

static void list_image(struct version_reader *reader, uint64_t kind, const struct image *image)
{
    struct image_sharing sharing = stored_image_sharing(image);
    struct share_image entry = {kind, sharing.serial, image->size, 0, sharing.end_mark};

    buffer_put(&reader->description, (struct span){(char *)&entry, sizeof(entry)});
    buffer_put(&reader->images, (struct span){(char *)&image, sizeof(struct image *)});
    reader->count++;
}

static int describe(struct version_reader *reader, struct share_header header, struct error *error)
{
    const struct version *version = reader->version;

    buffer_extend(&reader->description, sizeof(header));
    for (size_t run = 0; run < version->run_count; run++) {
        const struct attachment *attachments;
        size_t count = run_attachments(version->runs[run], &attachments);

        for (size_t i = 0; i < count; i++)
            list_image(reader, attachments[i].kind, attachments[i].image);
        list_image(reader, SHARE_RUN, run_image(version->runs[run]));
    }

    size_t before_schema = reader->description.size;

    schema_format(version->schema, &reader->description);
    if (reader->description.failed || reader->images.failed)
        return error_memory(error);
    header.seed = version->seed;
    header.number = version->number;
    header.rows = version->rows;
    header.image_count = (uint32_t)reader->count;
    header.schema_size = (uint32_t)(reader->description.size - before_schema);
    memcpy(reader->description.data, &header, sizeof(header));

    reader->size = reader->description.size;
    for (size_t i = 0; i < reader->count; i++) {
        struct image_sharing sharing = stored_image_sharing(image_at(reader, i));

        if (sharing.is_paged) {
            entries_of(reader)[i].offset = SHARE_PAGED;
        } else if (sharing.mappable) {
            reader->mappable++;
        } else {
            entries_of(reader)[i].offset = reader->size;
            reader->size += entries_of(reader)[i].size;
        }
    }
    return claim_set(&reader->text, reader->description.capacity, error);
}

static int reader_read(struct handle *handle, uint64_t offset, size_t size, struct reply *reply,
                       struct error *error)
{
    const struct version_reader *reader = reader_of(handle);

    buffer_put(&reply->copy, read_range(buffer_span(&reader->description), offset, size));
    for (size_t i = 0; i < reader->count && reply->copy.size < size; i++) {
        uint64_t start = entries_of(reader)[i].offset, next = offset + reply->copy.size;

        if (start != 0 && start <= next)
            buffer_put(&reply->copy, read_range(image_bytes(image_at(reader, i)), next - start,
                                                size - reply->copy.size));
    }
    return reply->copy.failed ? error_memory(error) : 0;
}

static int answer_listen(struct version_reader *reader, const struct request *request,
                         struct share_socket *socket, struct error *error)
{
    int r = reader->handover
                ? 0
                : handover_new(request, 1 + reader->mappable, &reader->handover, error);

    return r < 0 ? r : handover_listen(reader->handover, socket, error);
}

/* Sends the descriptors of the next entries from `*index` on, as many as fit one message. */
static int send_some(struct version_reader *reader, size_t *index, struct error *error)
{
    int descriptors[SOCKET_DESCRIPTORS], r = 0;
    size_t count = 0;

    for (; r >= 0 && *index < reader->count && count < SOCKET_DESCRIPTORS; ++*index) {
        if (entries_of(reader)[*index].offset != 0)
            continue;
        r = stored_image_open(image_at(reader, *index), error);
        if (r >= 0)
            descriptors[count++] = r;
    }
    if (r >= 0 && count > 0)
        r = handover_send(reader->handover, descriptors, count, error);
    close_descriptors(descriptors, count);
    return r;
}

static int answer_send(struct version_reader *reader, struct error *error)
{
    int r = handover_accept(reader->handover, error);

    if (r == 0)
        r = handover_send(reader->handover, &reader->handle.mount->beacon.descriptor, 1, error);
    for (size_t index = 0; r == 0 && index < reader->count;)
        r = send_some(reader, &index, error);
    return r;
}

static int reader_control(struct handle *handle, const struct request *request, unsigned command,
                          void *argument)
{
    struct version_reader *reader = reader_of(handle);
    struct error error;
    int r;

    if (command == SHARE_LISTEN)
        r = answer_listen(reader, request, argument, &error);
    else if (command == SHARE_SEND && reader->handover)
        r = answer_send(reader, &error);
    else
        return -ENOTTY;
    return r < 0 && r != -EAGAIN ? request_refuse(request, handle->node, r, "%s", error.message)
                                 : r;
}

/* The release comes too late for a reader that goes on to unmount. */
static int reader_flush(struct handle *handle, UNUSED const struct request *request)
{
    struct version_reader *reader = reader_of(handle);
    HOLD(&handle->lock);

    if (reader->handover && handover_is_complete(reader->handover))
        handover_free(TAKE(reader->handover));
    return 0;
}

static void reader_clear(struct handle *handle)
{
    struct version_reader *reader = reader_of(handle);

    handover_free(reader->handover);
    claim_release(&reader->text);
    buffer_free(&reader->images);
    buffer_free(&reader->description);
    version_unref(reader->version);
}

static const struct handle_type reader_type = {
    .size = sizeof(struct version_reader),
    .quota = QUOTA_READERS,
    .read = reader_read,
    .control = reader_control,
    .flush = reader_flush,
    .clear = reader_clear,
};

static int version_open(struct request *request, struct node *node, struct handle **result)
{
    CLEANUP(handle_freep) struct handle *handle = NULL;
    struct dictionary *dictionary = node->mounted->dictionary;
    const struct beacon *beacon = &request->mount->beacon;
    struct share_header header = {SHARE_PROTOCOL, beacon->daemon, .slot = beacon_slot(dictionary)};
    struct error error;

    if (beacon->failure < 0)
        return request_refuse(request, node, -ENOTSUP, "the library cannot be served: %s",
                              strerror(-beacon->failure));

    /* Whatever comes after this, a load that is closed included, makes the reader ask again. */
    header.generation = beacon->page->generations[header.slot];
    upload_table_await_commits(request->mount->uploads, &(struct scope){.mounted = node->mounted});
    snprintf(header.name, sizeof(header.name), "%s", dictionary_facts(dictionary).name);

    int r = handle_new(request, node, &reader_type, &handle);

    if (r == 0)
        r = kind_pin(request, node, &reader_of(handle)->version);
    if (r < 0)
        return r;
    reader_of(handle)->text =
        (struct claim){&request->mount->quotas, request->user, .quota = QUOTA_TEXT};
    r = describe(reader_of(handle), header, &error);
    if (r < 0)
        return request_refuse(request, node, r, "%s", error.message);
    *result = TAKE(handle);
    return 0;
}

static const struct kind version_kind = {.for_readers = R_OK, .open_reader = version_open};

/* Anyone may connect. It takes the token to be sent anything. */
static void socket_describe(UNUSED struct mount *mount, UNUSED const struct node *node,
                            struct stat *attributes)
{
    attributes->st_mode = S_IFSOCK | DEFFILEMODE;
}

static const struct kind socket_kind = {.describe = socket_describe};

static int library_lookup(struct request *request, struct node *folder, const char *name,
                          struct entry *entry)
{
    struct nodes *nodes = &request->mount->nodes;

    if (strcmp(name, SHARE_FILE) == 0)
        return kind_enter(request, &version_kind, folder, name, entry);

    struct node *sockets = nodes_find(nodes, nodes->root, SOCKETS_FOLDER);

    if (sockets) {
        entry->node = nodes_find(nodes, sockets, name);
        nodes_unref(nodes, sockets, 1);
    }
    return entry->node ? 0 : paged_image_enter(request, folder, name, entry);
}

const struct kind library_kind = {
    .is_folder = true,
    .for_readers = R_OK | X_OK,
    .lookup = library_lookup,
    .list = kind_list_nothing,
};

static void sockets_describe(UNUSED struct mount *mount, UNUSED const struct node *node,
                             struct stat *attributes)
{
    attributes->st_mode = S_IFDIR | S_IRWXU;
}

/* Every name is free, since bind needs one that is. */
static int sockets_lookup(UNUSED struct request *request, UNUSED struct node *folder,
                          UNUSED const char *name, UNUSED struct entry *entry)
{
    return 0;
}

static int sockets_make(struct request *request, struct node *folder, const char *name,
                        struct entry *entry)
{
    struct node_spec spec = {.kind = &socket_kind, .parent = folder, .name = name};

    entry->node = nodes_share(&request->mount->nodes, &spec);
    return entry->node ? 0 : -ENOMEM;
}

const struct kind sockets_kind = {
    .is_folder = true,
    .describe = sockets_describe,
    .lookup = sockets_lookup,
    .list = kind_list_nothing,
    .make_socket = sockets_make,
};
