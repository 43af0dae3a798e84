/*
 * The home of large images without a store: a memfd of their own, sealed once it is written, so
 * that other processes can be given it to map. A release goes straight back to the system.
 *
 * Lookups need huge pages, which most systems give to no shared memory unless it is collapsed into
 * them. That copies whatever is there, so it is done just ahead of the writers.
 */
#include "dict/store/stored_image.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "dict/image/shared.h"
#include "dict/store/io.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1 */
#endif

static int refused(int code, struct error *error)
{
    if (code == -ENOMEM || code == -ENOSPC)
        return error_set(error, -ENOMEM, "the system has no memory left for the dictionary");
    return error_set(error, code, "cannot keep the dictionary in shared memory: %s",
                     strerror(-code));
}

static int memory_start(struct stored_image *image, struct error *error)
{
    int fd = memfd_create("dictfs image", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (fd < 0)
        return refused(-errno, error);
    image->memory = (struct image_memory){.fd = fd};
    return 0;
}

/* Makes one huge page of the file, if the kernel will. It refuses where there is no page at all. */
static void collapse(int fd, size_t offset)
{
    if (fallocate(fd, 0, (off_t)(offset + HUGE_PAGE - 1), 1) < 0)
        return;

    char *page = shared_map(fd, offset, HUGE_PAGE);

    if (page) {
        madvise(page, HUGE_PAGE, MADV_COLLAPSE);
        munmap(page, HUGE_PAGE);
    }
}

static int memory_write(struct stored_image *image, struct span bytes, size_t offset,
                        struct error *error)
{
    int fd = image->memory.fd;

    /* A small image would spend longer on clearing a huge page than on filling it. */
    for (size_t page = MAX(roundup(offset, HUGE_PAGE), HUGE_PAGE); page < offset + bytes.size;
         page += HUGE_PAGE) {
        if (page == HUGE_PAGE) {
            collapse(fd, 0);
            collapse(fd, HUGE_PAGE);
        }
        collapse(fd, page + HUGE_PAGE);
    }

    int r = io_system.write(fd, bytes, offset);

    return r < 0 ? refused(r, error) : 0;
}

/* Descriptors are numbered from the bottom, so a high one means that few are left. */
static bool descriptors_are_scarce(int latest)
{
    struct rlimit files;

    return getrlimit(RLIMIT_NOFILE, &files) == 0 && (rlim_t)latest > files.rlim_cur / 2;
}

static int memory_seal(struct stored_image *image, struct error *error)
{
    struct image_memory *memory = &image->memory;

    if (ftruncate(memory->fd, (off_t)image->image.size) < 0)
        return refused(-errno, error);
    image->image.data = shared_map(memory->fd, 0, image->image.size);
    if (!image->image.data)
        return refused(-errno, error);

    /* Now rather than by faults in the first lookups. */
    madvise((char *)image->image.data, image->image.size, MADV_POPULATE_READ);

    /* The mapping keeps the bytes. Without a descriptor, readers are given a copy of them. */
    if (shared_seal(memory->fd) < 0 || descriptors_are_scarce(memory->fd)) {
        close(memory->fd);
        memory->fd = -1;
    }
    return 0;
}

static void memory_release(struct stored_image *image)
{
    if (image->image.data)
        munmap((char *)image->image.data, image->image.size);
    if (image->memory.fd >= 0)
        close(image->memory.fd);
}

static int memory_damaged(UNUSED const struct stored_image *image, const char *what,
                          struct error *error)
{
    return error_set(error, -EIO, "a dictionary in memory is damaged: %s", what);
}

static void memory_describe(const struct stored_image *image, struct image_sharing *sharing)
{
    sharing->mappable = image->memory.fd >= 0;
}

static int memory_open(const struct stored_image *image, struct error *error)
{
    int fd = fcntl(image->memory.fd, F_DUPFD_CLOEXEC, 0);

    return fd < 0 ? error_set(error, -errno, "cannot share an image: %s", strerror(errno)) : fd;
}

const struct image_home home_memory = {
    .start = memory_start,
    .write = memory_write,
    .seal = memory_seal,
    .release = memory_release,
    .damaged = memory_damaged,
    .describe = memory_describe,
    .open = memory_open,
};
