/*
 * A page that the daemon could not supply would raise SIGBUS in the program. So each part is asked
 * for and brought into memory by calls that can fail, just before it is read.
 */
#include "fs/library/paged_image.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "dict/image/shared.h"
#include "fs/library/file_image.h"
#include "fs/share/protocol.h"

/* The daemon needs a part only until it is in the page cache, so this suits the smallest cache. */
#define WINDOW (4 * MIB)

struct paged_image {
    struct image image;
    int fd;
    char folder[];
};

static struct paged_image *paged_of(const struct image *image)
{
    return CONTAINER_OF(image, struct paged_image, image);
}

static void release(struct image *image)
{
    if (image->data)
        munmap((char *)image->data, image->size);
    if (paged_of(image)->fd >= 0)
        close(paged_of(image)->fd);
    free(paged_of(image));
}

static int damaged(const struct image *image, const char *what, struct error *error)
{
    return error_set(error, -EIO, "%s is damaged: %s", paged_of(image)->folder, what);
}

static int advise(struct span part, int advice)
{
    size_t before = (uintptr_t)part.data % (size_t)sysconf(_SC_PAGESIZE);

    return (int)TEMP_FAILURE_RETRY(madvise((char *)part.data - before, before + part.size, advice));
}

static bool fetch_some(const struct image *image, const struct span *parts, size_t count)
{
    struct share_fetch request = {.count = count};

    for (size_t i = 0; i < count; i++)
        request.parts[i] =
            (struct share_part){(uint64_t)(parts[i].data - image->data), parts[i].size};
    if (TEMP_FAILURE_RETRY(ioctl(paged_of(image)->fd, SHARE_FETCH, &request)) < 0)
        return false;
    for (size_t i = 0; i < count; i++)
        advise(parts[i], MADV_WILLNEED);

    /* Linux before 5.14 does not know this advice. */
    for (size_t i = 0; i < count; i++)
        if (advise(parts[i], MADV_POPULATE_READ) < 0 && errno != EINVAL)
            return false;
    return true;
}

static int fetch(const struct image *image, const struct span *parts, size_t count,
                 struct error *error)
{
    for (size_t done = 0; done < count; done += SHARE_MOST_PARTS)
        if (!fetch_some(image, parts + done, MIN(count - done, SHARE_MOST_PARTS)))
            return error_set(error, -EIO, "%s: %s", paged_of(image)->folder,
                             errno == ENOTCONN
                                 ? "its daemon is not running"
                                 : "its daemon cannot fetch these rows; its log says why");
    return 0;
}

int paged_image_open(const char *folder, uint64_t serial, size_t size, struct image **result,
                     struct error *error)
{
    static const struct image_ops ops = {.release = release, .damaged = damaged, .fetch = fetch};
    struct paged_image *paged = calloc(1, sizeof(*paged) + strlen(folder) + 1);
    char path[PATH_MAX + sizeof("/" SHARE_FOLDER "/18446744073709551615")];

    if (!paged)
        return error_memory(error);

    CLEANUP(image_unrefp) struct image *image = &paged->image;

    *image = (struct image){.ops = &ops, .size = size, .window = WINDOW, .references = 1};
    memcpy(paged->folder, folder, strlen(folder) + 1);
    snprintf(path, sizeof(path), "%s/" SHARE_FOLDER "/%" PRIu64, folder, serial);
    paged->fd = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC));
    if (paged->fd < 0 || !(image->data = shared_map(paged->fd, 0, size)))
        return file_error(folder, errno == ENOENT ? -ESTALE : -errno, error);
    madvise((char *)image->data, size, MADV_RANDOM);
    *result = TAKE(image);
    return 0;
}
