/* Files, and the sources that are made of another. */
#include "fs/client/load/source.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define GZIP_ONLY (16 + MAX_WBITS)

struct file_source {
    struct source source;
    int fd;
};

struct peeked_source {
    struct source source;
    struct source *rest; /* NULL if the head is all */
    struct span unread;
    char head[];
};

struct gzip_source {
    struct source source;
    struct source *packed;
    z_stream stream;
    bool between_members;
    char input[64 * KIB];
};

void source_set_name(struct source *source, const char *name)
{
    size_t size = strlen(name), kept = MIN(size, sizeof(source->name) - 1);

    memmove(source->name, name + size - kept, kept + 1);
}

ssize_t source_fill(struct source *source, char *into, size_t most, struct error *error)
{
    size_t size = 0;

    for (ssize_t got = 1; size < most && got > 0; size += (size_t)got) {
        got = source->read(source, into + size, most - size, error);
        if (got < 0)
            return got;
    }
    return (ssize_t)size;
}

static ssize_t file_read(struct source *source, char *into, size_t most, struct error *error)
{
    ssize_t got = read(CONTAINER_OF(source, struct file_source, source)->fd, into, most);

    return got < 0 ? error_set(error, -errno, "%s", strerror(errno)) : got;
}

static void file_free(struct source *source)
{
    close(CONTAINER_OF(source, struct file_source, source)->fd);
    free(source);
}

int source_open_file(const char *path, struct source **result, struct error *error)
{
    CLEANUP(freep) struct file_source *file = calloc(1, sizeof(*file));
    bool is_input = strcmp(path, "-") == 0;
    struct stat status;

    if (file)
        file->fd =
            is_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (!file || file->fd < 0)
        return error_set(error, -errno, "%s", strerror(errno));
    file->source = (struct source){.read = file_read, .free = file_free};
    if (fstat(file->fd, &status) == 0 && S_ISREG(status.st_mode))
        file->source.size = (uint64_t)status.st_size;
    source_set_name(&file->source, is_input ? "stdin" : basename(path));
    *result = &TAKE(file)->source;
    return 0;
}

static ssize_t peeked_read(struct source *source, char *into, size_t most, struct error *error)
{
    struct peeked_source *peeked = CONTAINER_OF(source, struct peeked_source, source);
    size_t size = MIN(most, peeked->unread.size);

    if (size == 0 && peeked->rest)
        return peeked->rest->read(peeked->rest, into, most, error);
    memcpy(into, peeked->unread.data, size);
    peeked->unread = span_from(peeked->unread, size);
    return (ssize_t)size;
}

static void peeked_free(struct source *source)
{
    source_free(CONTAINER_OF(source, struct peeked_source, source)->rest);
    free(source);
}

int source_peek(struct source **source, size_t most, struct span *head, struct error *error)
{
    CLEANUP(freep) struct peeked_source *peeked = malloc(sizeof(*peeked) + most);

    if (!peeked)
        return error_set(error, -ENOMEM, "%s", strerror(ENOMEM));

    ssize_t got = source_fill(*source, peeked->head, most, error);

    if (got < 0)
        return (int)got;
    peeked->source = **source;
    peeked->source.read = peeked_read;
    peeked->source.free = peeked_free;
    peeked->rest = *source;
    peeked->unread = *head = (struct span){peeked->head, (size_t)got};
    if (head->size < most)
        source_free(TAKE(peeked->rest));
    *source = &TAKE(peeked)->source;
    return 0;
}

static ssize_t gzip_read(struct source *source, char *into, size_t most, struct error *error)
{
    struct gzip_source *gzip = CONTAINER_OF(source, struct gzip_source, source);
    z_stream *stream = &gzip->stream;

    stream->next_out = (Bytef *)into;
    stream->avail_out = (uInt)most;
    while (stream->avail_out == most) {
        if (stream->avail_in == 0) {
            ssize_t got = gzip->packed->read(gzip->packed, gzip->input, sizeof(gzip->input), error);

            if (got == 0 && !gzip->between_members)
                return error_set(error, -EBADMSG, "the gzip data is cut off");
            if (got <= 0)
                return got;
            stream->next_in = (Bytef *)gzip->input;
            stream->avail_in = (uInt)got;
        }

        /* tar pads what it writes to a pipe with zeros. */
        if (gzip->between_members && *stream->next_in == 0) {
            stream->next_in++;
            stream->avail_in--;
            continue;
        }

        int status = inflate(stream, Z_NO_FLUSH);

        gzip->between_members = status == Z_STREAM_END;
        if (gzip->between_members ? inflateReset(stream) != Z_OK : status != Z_OK)
            return error_set(error, -EBADMSG, "the gzip data is damaged: %s",
                             stream->msg ? stream->msg : zError(status));
    }
    return (ssize_t)(most - stream->avail_out);
}

static void gzip_free(struct source *source)
{
    struct gzip_source *gzip = CONTAINER_OF(source, struct gzip_source, source);

    inflateEnd(&gzip->stream);
    source_free(gzip->packed);
    free(gzip);
}

int source_gunzip(struct source **source, struct error *error)
{
    CLEANUP(freep) struct gzip_source *gzip = calloc(1, sizeof(*gzip));

    if (!gzip || inflateInit2(&gzip->stream, GZIP_ONLY) != Z_OK)
        return error_set(error, -ENOMEM, "%s", strerror(ENOMEM));
    gzip->source = (struct source){.read = gzip_read, .free = gzip_free};
    gzip->packed = *source;
    *source = &TAKE(gzip)->source;
    return 0;
}
