/*
 * The home of large images in a store: a file named by a random id, written once and then mapped.
 *
 * The id also follows the image's bytes. Its last byte is never zero, so one look at the end of the
 * mapping shows a fault, a file under the wrong name, and even a cut within the last page, which
 * raises no signal.
 */
#include "dict/store/stored_image.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dict/base/seed.h"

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

static int cannot(const struct stored_image *image, int code, const char *verb, struct error *error)
{
    return folder_error(image->folder, code, verb, image_name(image->file.id).text, error);
}

int image_file_start(struct stored_image *image, struct error *error)
{
    const struct folder *folder = image->folder;
    int r = folder_check_writable(folder, error);

    if (r < 0)
        return r;
    image->file = (struct image_file){.id = seed_new() | ID_TOP_BIT};
    image->file.fd = folder->io->create(folder->fd, image_name(image->file.id).text);
    if (image->file.fd < 0)
        return cannot(image, image->file.fd, "create", error);
    image->home = &home_file;
    return 0;
}

int image_file_adopt(struct engine *engine, uint64_t id, size_t size, struct image **result,
                     struct error *error)
{
    int r = image_new(engine, true, result, error);

    if (r < 0)
        return r;

    struct stored_image *image = stored(*result);

    image->home = &home_file;
    image->file = (struct image_file){.id = id, .fd = -1, .kept = true};
    image->image.size = size;
    grant_overdraw(&image->grant, size);
    return 0;
}

static int map_from(struct stored_image *image, int fd, struct error *error)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return cannot(image, -errno, "examine", error);
    if ((uint64_t)status.st_size != image->image.size + ID_SIZE)
        return image_damaged(&image->image, "its size is not the one that was written", error);

    int r = mapping_open(&image->file.mapping, fd, image->image.size + ID_SIZE);

    if (r < 0)
        return cannot(image, r, "map", error);
    image->image.data = image->file.mapping.data;
    return image_check(&image->image, error);
}

int image_map(struct image *base, struct error *error)
{
    struct stored_image *image = stored(base);

    if (image->image.data)
        return image_check(&image->image, error);

    int fd = openat(image->folder->fd, image_name(image->file.id).text, O_RDONLY | O_CLOEXEC);

    if (fd < 0 && errno == ENOENT)
        return image_damaged(&image->image, "it is missing", error);
    if (fd < 0)
        return cannot(image, -errno, "open", error);

    int r = map_from(image, fd, error);

    close(fd);
    return r;
}

bool image_file_is_whole(const struct stored_image *image)
{
#ifndef __SANITIZE_THREAD__ /* which has no fences */
    /* The reads that this vouches for must not come after it. */
    atomic_thread_fence(memory_order_acquire);
#endif
    return load64(image->image.data + image->image.size) == image->file.id;
}

static int file_grow(struct stored_image *image, UNUSED size_t size, struct error *error)
{
    return folder_check_writable(image->folder, error);
}

static int file_write(struct stored_image *image, struct span bytes, size_t offset,
                      struct error *error)
{
    size_t stretch = (offset + bytes.size) / WRITE_BACK;
    int r = image->folder->io->write(image->file.fd, bytes, offset);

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
    struct image_file *file = &image->file;
    char id[ID_SIZE];

    store64(id, file->id);

    int r = file_write(image, (struct span){id, sizeof(id)}, image->image.size, error);

    if (r == 0)
        r = folder_sync_file(image->folder, file->fd, image_name(file->id).text, error);
    if (r == 0)
        r = folder_sync(image->folder, error);
    if (r == 0)
        r = map_from(image, file->fd, error);
    close_file(file);
    return r;
}

static void file_release(struct stored_image *image)
{
    const struct folder *folder = image->folder;

    mapping_close(&image->file.mapping);
    close_file(&image->file);

    /* After a failed sync the journal on disk may name it. The next start sweeps what stays. */
    if (!image->file.kept && !folder->read_only)
        folder->io->remove(folder->fd, image_name(image->file.id).text);
}

const struct home home_file = {file_grow, file_write, file_seal, file_release};
