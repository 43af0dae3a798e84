/*
 * The home of large images in a folder: a file named by a random id, written once and then mapped.
 *
 * The id also follows the image's bytes. Its last byte is never zero, so one look at the end of the
 * mapping shows a fault, a file under the wrong name, and even a cut within the last page, which
 * raises no signal.
 */
#include "dict/store/image_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dict/base/seed.h"
#include "dict/store/journal.h"

#define ID_SIZE sizeof(uint64_t)
#define ID_TOP_BIT (UINT64_C(1) << 63)

/* Write-back is started this much at a time, so that the final sync has little left to do. */
#define WRITE_BACK (4 * MIB)

struct image_name image_name(uint64_t id)
{
    struct image_name name;

    snprintf(name.text, sizeof(name.text), "%016" PRIx64 ".image", id);
    return name;
}

uint64_t image_name_id(const char *name)
{
    uint64_t id = strtoull(name, NULL, 16);

    return strcmp(name, image_name(id).text) == 0 ? id : 0;
}

uint64_t image_file_id(const struct image *image)
{
    return stored_image_of(image)->is_large ? stored_image_of(image)->file.id : 0;
}

void image_file_count_naming(struct image *image, bool more)
{
    if (image_file_id(image))
        stored_image_of(image)->file.namings += more ? 1U : -1U;
}

static int cannot(const struct stored_image *image, int code, const char *verb, struct error *error)
{
    return folder_error(image->owner->folder, code, verb, image_name(image->file.id).text, error);
}

static int file_damaged(const struct stored_image *image, const char *what, struct error *error)
{
    return folder_damaged(image->owner->folder,
                          image->is_large ? image_name(image->file.id).text : JOURNAL_NAME, what,
                          error);
}

static int file_check(const struct stored_image *image, struct error *error)
{
#ifndef __SANITIZE_THREAD__ /* which has no fences */
    /* The reads that this vouches for must not come after it. */
    atomic_thread_fence(memory_order_acquire);
#endif
    if (LIKELY(load64(image->image.data + image->image.size) == image->file.id))
        return 0;
    return file_damaged(image, "its end is cut off or changed, or it cannot be read", error);
}

static int file_start(struct stored_image *image, struct error *error)
{
    const struct folder *folder = image->owner->folder;
    int r = folder_check_writable(folder, error);

    if (r < 0)
        return r;
    image->file = (struct image_file){.id = seed_new() | ID_TOP_BIT};
    image->file.fd = folder->io->create(folder->fd, image_name(image->file.id).text);
    return image->file.fd < 0 ? cannot(image, image->file.fd, "create", error) : 0;
}

int image_file_adopt(struct image_factory *factory, uint64_t id, size_t size, struct image **result,
                     struct error *error)
{
    int r = stored_image_adopt(factory, size, true, result, error);

    if (r == 0)
        stored_image_of(*result)->file = (struct image_file){.id = id, .fd = -1};
    return r;
}

static int file_open(const struct stored_image *image, struct error *error)
{
    int fd =
        openat(image->owner->folder->fd, image_name(image->file.id).text, O_RDONLY | O_CLOEXEC);

    if (fd < 0 && errno == ENOENT)
        return image_damaged(&image->image, "it is missing", error);
    return fd < 0 ? cannot(image, -errno, "open", error) : fd;
}

static int map_from(struct stored_image *image, int fd, struct error *error)
{
    size_t size = image->image.size + ID_SIZE;
    struct stat status;

    if (fstat(fd, &status) < 0)
        return cannot(image, -errno, "examine", error);
    if ((uint64_t)status.st_size != size)
        return file_damaged(image, "its size is not the one that was written", error);

    int r = mapping_open(&image->file.mapping, fd, size, NULL);

    if (r < 0)
        return cannot(image, r, "map", error);
    image->image.data = image->file.mapping.data;
    return file_check(image, error);
}

int image_file_map(struct image *base, struct error *error)
{
    struct stored_image *image = stored_image_of(base);

    if (base->data)
        return image_check(base, error);

    int fd = file_open(image, error);

    if (fd < 0)
        return fd;

    int r = map_from(image, fd, error);

    close(fd);
    return r;
}

static int file_grow(struct stored_image *image, UNUSED size_t size, struct error *error)
{
    return folder_check_writable(image->owner->folder, error);
}

static int file_write(struct stored_image *image, struct span bytes, size_t offset,
                      struct error *error)
{
    size_t stretch = (offset + bytes.size) / WRITE_BACK;
    int r = image->owner->folder->io->write(image->file.fd, bytes, offset);

    if (r < 0)
        return cannot(image, r, "write", error);

    /* One stretch behind, where no other thread is likely to be writing still. */
    if (stretch >= 2 && stretch > offset / WRITE_BACK)
        sync_file_range(image->file.fd, (off_t)((stretch - 2) * WRITE_BACK), WRITE_BACK,
                        SYNC_FILE_RANGE_WRITE);
    return 0;
}

static void close_file(struct image_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

static int file_seal(struct stored_image *image, struct error *error)
{
    struct folder *folder = image->owner->folder;
    struct image_file *file = &image->file;
    char id[ID_SIZE];

    store64(id, file->id);

    int r = file_write(image, (struct span){id, sizeof(id)}, image->image.size, error);

    if (r == 0)
        r = folder_sync_file(folder, file->fd, image_name(file->id).text, error);
    if (r == 0)
        r = folder_sync(folder, error);
    if (r == 0)
        r = map_from(image, file->fd, error);
    close_file(file);
    return r;
}

static void file_release(struct stored_image *image)
{
    const struct folder *folder = image->owner->folder;

    mapping_close(&image->file.mapping);
    close_file(&image->file);

    /* After a failed sync the journal on disk may name it. The next start sweeps what stays. */
    if (image->file.namings == 0 && !folder->read_only)
        folder->io->remove(folder->fd, image_name(image->file.id).text);
}

static void file_describe(const struct stored_image *image, struct image_sharing *sharing)
{
    sharing->mappable = true;
    sharing->end_mark = image->file.id;
}

const struct image_home home_file = {
    .start = file_start,
    .grow = file_grow,
    .write = file_write,
    .seal = file_seal,
    .release = file_release,
    .damaged = file_damaged,
    .check = file_check,
    .read_ahead = mapping_read_ahead,
    .describe = file_describe,
    .open = file_open,
};
