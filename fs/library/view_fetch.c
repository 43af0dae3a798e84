/* A view from the daemon: the library's side of fs/share/protocol.h. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/library/file_image.h"
#include "fs/library/paged_image.h"
#include "fs/library/view.h"
#include "fs/share/socket.h"

/* Most descriptions come in one read of this size. */
#define FIRST_READ (4 * KIB)

/* Each rename onto the dictionary's name can make one attempt fail with ESTALE. */
#define MOST_ATTEMPTS 100

struct fetch {
    const char *folder;
    const struct view *old; /* NULL unless it is of the same daemon */
    int file, socket;
    struct buffer description;
    struct view *view;

    /* Those of the latest message, of which the first `taken` are no longer ours to close. */
    int descriptors[SOCKET_DESCRIPTORS];
    size_t received, taken;
};

static void fetch_free(struct fetch *fetch)
{
    close_descriptors(fetch->descriptors + fetch->taken, fetch->received - fetch->taken);
    closep(&fetch->socket);
    closep(&fetch->file);
    buffer_free(&fetch->description);
    view_unref(fetch->view);
}

static const struct share_image *entries_of(const struct fetch *fetch)
{
    return (const struct share_image *)(fetch->description.data + sizeof(struct share_header));
}

static int failed(const struct fetch *fetch, int code, struct error *error)
{
    return file_error(fetch->folder, code, error);
}

/* Reads on until the description has `wanted` bytes. */
static int read_up_to(struct fetch *fetch, size_t wanted, struct error *error)
{
    struct buffer *description = &fetch->description;

    while (description->size < wanted) {
        size_t size = MAX(wanted - description->size, FIRST_READ);
        char *room = buffer_reserve(description, size);

        if (!room)
            return error_memory(error);

        ssize_t got = TEMP_FAILURE_RETRY(pread(fetch->file, room, size, (off_t)description->size));

        if (got <= 0)
            return failed(fetch, got < 0 ? -errno : -EPROTO, error);
        description->size += (size_t)got;
    }
    return 0;
}

static int read_description(struct fetch *fetch, struct error *error)
{
    struct share_header header;
    char path[PATH_MAX + sizeof("/" SHARE_FOLDER "/" SHARE_FILE)];

    snprintf(path, sizeof(path), "%s/" SHARE_FOLDER "/" SHARE_FILE, fetch->folder);
    fetch->file = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC));

    int r =
        fetch->file < 0 ? failed(fetch, -errno, error) : read_up_to(fetch, sizeof(header), error);

    if (r != 0)
        return r;
    memcpy(&header, fetch->description.data, sizeof(header));
    header.name[sizeof(header.name) - 1] = '\0';
    if (header.protocol != SHARE_PROTOCOL || header.slot >= SHARE_SLOTS)
        return error_set(error, -EPROTO,
                         "%s: the daemon speaks protocol %" PRIu64 ", and this libdictfs %d",
                         fetch->folder, header.protocol, SHARE_PROTOCOL);
    r = read_up_to(fetch,
                   sizeof(header) + header.image_count * sizeof(struct share_image) +
                       header.schema_size,
                   error);
    if (r != 0)
        return r;
    fetch->view = view_new(header.image_count);
    if (!fetch->view)
        return error_memory(error);
    fetch->view->header = header;
    if (fetch->old && fetch->old->header.daemon != header.daemon)
        fetch->old = NULL;
    return 0;
}

/* An image that has come to be whole, or has ceased to, is mapped anew. */
static struct image *find_image(const struct view *view, const struct share_image *entry)
{
    for (size_t i = 0; view && i < view->header.image_count; i++)
        if (view->images[i].serial == entry->serial &&
            image_is_paged(view->images[i].image) == (entry->offset == SHARE_PAGED))
            return view->images[i].image;
    return NULL;
}

static bool needs_descriptors(const struct fetch *fetch)
{
    for (size_t i = 0; i < fetch->view->header.image_count; i++)
        if (entries_of(fetch)[i].offset == 0 && !find_image(fetch->old, &entries_of(fetch)[i]))
            return true;
    return !fetch->old;
}

static int control(const struct fetch *fetch, unsigned long command, void *argument)
{
    return TEMP_FAILURE_RETRY(ioctl(fetch->file, command, argument)) < 0 ? -errno : 0;
}

/* Fails with -ECONNREFUSED if the socket cannot be reached from here. */
static int ask_for_descriptors(struct fetch *fetch, struct error *error)
{
    struct share_socket socket = {.place = fetch->view->place};
    char name[sizeof(SHARE_FOLDER) + sizeof(socket.name)];
    useconds_t pause = 20;
    int r;

    for (; (r = control(fetch, SHARE_LISTEN, &socket)) == -EAGAIN; pause = MIN(2 * pause, 10000))
        usleep(pause);
    if (r < 0)
        return error_prefix(error, failed(fetch, r, error), "the daemon made no socket for ");
    socket.name[sizeof(socket.name) - 1] = '\0';
    snprintf(name, sizeof(name), SHARE_FOLDER "/%s", socket.name);
    fetch->socket = socket_new();
    if (fetch->socket < 0)
        return failed(fetch, fetch->socket, error);
    r = socket.place == SHARE_ABSTRACT
            ? socket_at_abstract(fetch->socket, connect, socket.name)
            : socket_at_path(fetch->socket, connect, fetch->folder, name);
    if (r == 0 && send(fetch->socket, &socket.token, sizeof(socket.token), MSG_NOSIGNAL) < 0)
        r = -errno;
    if (r < 0) {
        failed(fetch, r, error);
        return error_prefix(error, -ECONNREFUSED, "cannot reach the daemon's socket for ");
    }
    r = control(fetch, SHARE_SEND, NULL);
    return r < 0 ? failed(fetch, r, error) : 0;
}

/* Returns the next descriptor, for the caller to close. */
static int next_descriptor(struct fetch *fetch, struct error *error)
{
    if (fetch->taken == fetch->received) {
        int r = socket_receive_descriptors(fetch->socket, fetch->descriptors);

        if (r < 0)
            return failed(fetch, r, error);
        fetch->received = (size_t)r;
        fetch->taken = 0;
    }
    return fetch->descriptors[fetch->taken++];
}

static int map_image(const struct fetch *fetch, int fd, size_t size, uint64_t end_mark,
                     struct image **image, struct error *error)
{
    size_t extra = end_mark ? sizeof(end_mark) : 0;
    struct stat status;

    if (fstat(fd, &status) < 0)
        return failed(fetch, -errno, error);
    if ((uint64_t)status.st_size != size + extra)
        return error_set(error, -EIO, "%s is damaged: a file of its store has changed its size",
                         fetch->folder);

    int r = file_image_map(fd, size, extra, fetch->folder, image, error);

    if (r == 0 && end_mark)
        file_image_watch(*image, size, end_mark);
    return r;
}

static int take_page(struct fetch *fetch, struct error *error)
{
    CLEANUP(closep) int fd = -1;

    if (fetch->socket >= 0 && (fd = next_descriptor(fetch, error)) < 0)
        return fd;
    if (!fetch->old)
        return map_image(fetch, fd, sizeof(struct share_page), 0, &fetch->view->page, error);
    fetch->view->page = image_ref(fetch->old->page);
    return 0;
}

static int take_image(struct fetch *fetch, size_t index, struct error *error)
{
    const struct share_image *entry = &entries_of(fetch)[index];
    struct image *known = find_image(fetch->old, entry) ?: find_image(fetch->view, entry);
    struct known_image *place = &fetch->view->images[index];
    CLEANUP(closep) int fd = -1;

    if (fetch->socket >= 0 && entry->offset == 0 && (fd = next_descriptor(fetch, error)) < 0)
        return fd;
    *place = (struct known_image){entry->serial, known ? image_ref(known) : NULL};
    if (known)
        return 0;
    if (entry->offset == 0)
        return map_image(fetch, fd, entry->size, entry->end_mark, &place->image, error);
    if (entry->offset == SHARE_PAGED)
        return paged_image_open(fetch->folder, entry->serial, entry->size, &place->image, error);
    return file_image_read(fetch->file, entry->offset, entry->size, fetch->folder, &place->image,
                           error);
}

static bool run_is_of(const struct run *run, const struct attachment *images, size_t count)
{
    const struct attachment *attachments;

    if (run_image(run) != images[count].image || run_attachments(run, &attachments) != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (attachments[i].image != images[i].image)
            return false;
    return true;
}

/* `images` has `count` attachments and then the run's own. An old run has its shards verified. */
static int take_run(const struct fetch *fetch, const struct attachment *images, size_t count,
                    struct run **run, struct error *error)
{
    for (size_t i = 0; fetch->old && i < fetch->old->version->run_count; i++) {
        if (run_is_of(fetch->old->version->runs[i], images, count)) {
            *run = run_ref(fetch->old->version->runs[i]);
            return 0;
        }
    }
    return run_open(images[count].image, fetch->view->header.seed, images, count, run, error);
}

static int make_version(struct fetch *fetch, struct error *error)
{
    const struct share_header *header = &fetch->view->header;
    const struct share_image *entries = entries_of(fetch);
    CLEANUP(freep) struct attachment *images = calloc(header->image_count + 1, sizeof(*images));
    CLEANUP(freep) struct run **runs = calloc(header->image_count + 1, sizeof(struct run *));
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    struct span settings = {(const char *)(entries + header->image_count), header->schema_size};
    struct version_parts parts = {
        .seed = header->seed, .number = header->number, .rows = header->rows, .runs = runs};

    if (!images || !runs)
        return error_memory(error);

    int r = schema_parse(settings, &schema, error);

    if (r == -EBADMSG)
        return error_prefix(error, -EPROTO, "%s needs a newer libdictfs: ", fetch->folder);
    for (size_t i = 0, first = 0; r == 0 && i < header->image_count; i++) {
        images[i] = (struct attachment){(uint32_t)entries[i].kind, fetch->view->images[i].image};
        if (entries[i].kind != SHARE_RUN)
            continue;
        r = take_run(fetch, images + first, i - first, &runs[parts.run_count++], error);
        first = i + 1;
    }
    parts.schema = schema;
    if (r == 0)
        r = version_new(&parts, &fetch->view->version, error);
    for (size_t i = 0; i < parts.run_count; i++)
        run_unref(runs[i]);
    return r;
}

static int attempt(const char *folder, const struct view *old, enum share_place place,
                   struct view **result, struct error *error)
{
    CLEANUP(fetch_free) struct fetch fetch = {folder, old, .file = -1, .socket = -1};
    int r = read_description(&fetch, error);

    if (r != 0)
        return r;
    fetch.view->place = place;
    if (needs_descriptors(&fetch))
        r = ask_for_descriptors(&fetch, error);
    if (r == 0)
        r = take_page(&fetch, error);
    for (size_t i = 0; r == 0 && i < fetch.view->header.image_count; i++)
        r = take_image(&fetch, i, error);
    if (r == 0)
        r = make_version(&fetch, error);
    if (r == 0 && !share_page_is_live(view_page(fetch.view)))
        r = -ENOTCONN;
    if (r == 0)
        *result = TAKE(fetch.view);
    return r;
}

int view_fetch(const char *folder, const struct view *old, struct view **result,
               struct error *error)
{
    enum share_place place = old ? old->place : SHARE_ABSTRACT;
    int r = -ESTALE;

    for (unsigned i = 0; i < MOST_ATTEMPTS && (r == -ESTALE || r == -ECONNREFUSED); i++) {
        r = attempt(folder, old, place, result, error);
        if (r == -ECONNREFUSED)
            place = place == SHARE_ABSTRACT ? SHARE_IN_MOUNT : SHARE_ABSTRACT;
    }
    return r == -ECONNABORTED ? -ENOTCONN : r;
}
