#include "fs/library/file_image.h"

#include <unistd.h>

#include "dict/base/buffer.h"
#include "dict/image/shared.h"

struct file_image {
    struct image image;
    size_t mapped; /* or 0 */
    struct buffer copy;
    const char *watched;
    uint64_t mark;
    char name[];
};

static struct file_image *file_of(const struct image *image)
{
    return CONTAINER_OF(image, struct file_image, image);
}

static void release(struct image *image)
{
    struct file_image *file = file_of(image);

    if (file->mapped)
        munmap((char *)image->data, file->mapped);
    buffer_free(&file->copy);
    free(file);
}

static int damaged(const struct image *image, const char *what, struct error *error)
{
    return error_set(error, -EIO, "%s is damaged: %s", file_of(image)->name, what);
}

static int check(const struct image *image, struct error *error)
{
    const struct file_image *file = file_of(image);

#ifndef __SANITIZE_THREAD__ /* which has no fences */
    /* The reads that this vouches for must not come after it. */
    atomic_thread_fence(memory_order_acquire);
#endif
    if (LIKELY(load64(file->watched) == file->mark))
        return 0;
    return damaged(image, "its file has been written to since it was opened", error);
}

static void read_ahead(const struct image *image, struct span part)
{
    size_t before = (uintptr_t)part.data % (size_t)sysconf(_SC_PAGESIZE);

    if (file_of(image)->mapped)
        madvise((char *)part.data - before, before + part.size, MADV_WILLNEED);
}

/* An image with no bytes yet, or NULL. */
static struct image *file_image_new(const char *name)
{
    static const struct image_ops ops = {.release = release, .damaged = damaged};
    size_t name_size = strlen(name) + 1;
    struct file_image *file = calloc(1, sizeof(*file) + name_size);

    if (!file)
        return NULL;
    file->image = (struct image){.ops = &ops, .references = 1};
    memcpy(file->name, name, name_size);
    return &file->image;
}

void file_image_watch(struct image *image, size_t offset, uint64_t mark)
{
    static const struct image_ops ops = {
        .release = release, .damaged = damaged, .check = check, .read_ahead = read_ahead};

    file_of(image)->watched = image->data + offset;
    file_of(image)->mark = mark;
    image->ops = &ops;
}

int file_image_map(int fd, size_t size, size_t extra, const char *name, struct image **result,
                   struct error *error)
{
    CLEANUP(image_unrefp) struct image *image = file_image_new(name);

    if (!image)
        return error_memory(error);
    image->data = shared_map(fd, 0, size + extra);
    if (!image->data)
        return file_error(name, -errno, error);
    image->size = size;
    file_of(image)->mapped = size + extra;

    /* Reading around each fault would thrash as soon as the file is larger than memory. */
    madvise((char *)image->data, size + extra, MADV_RANDOM);
    *result = TAKE(image);
    return 0;
}

static struct image *with_copied_bytes(struct image *image)
{
    image->data = file_of(image)->copy.data;
    image->size = file_of(image)->copy.size;
    return image;
}

int file_image_read(int fd, uint64_t offset, size_t size, const char *name, struct image **result,
                    struct error *error)
{
    CLEANUP(image_unrefp) struct image *image = file_image_new(name);
    char *room = image ? buffer_extend(&file_of(image)->copy, size) : NULL;

    if (!room)
        return error_memory(error);
    for (size_t done = 0; done < size;) {
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(fd, room + done, size - done, (off_t)(offset + done)));

        if (got <= 0)
            return file_error(name, got < 0 ? -errno : -EPROTO, error);
        done += (size_t)got;
    }
    *result = with_copied_bytes(TAKE(image));
    return 0;
}

int file_image_drain(int fd, const char *name, struct image **result, struct error *error)
{
    CLEANUP(image_unrefp) struct image *image = file_image_new(name);

    for (ssize_t got = 1; got > 0;) {
        char *room = image ? buffer_reserve(&file_of(image)->copy, MIB) : NULL;

        if (!room)
            return error_memory(error);
        got = TEMP_FAILURE_RETRY(read(fd, room, MIB));
        if (got < 0)
            return file_error(name, -errno, error);
        file_of(image)->copy.size += (size_t)got;
    }
    *result = with_copied_bytes(TAKE(image));
    return 0;
}
