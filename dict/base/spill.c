#include "dict/base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail(const struct spill *spill, int code, const char *verb, struct error *error)
{
    return error_set(error, -code, "cannot %s a spill file in %s: %s", verb, spill->directory,
                     strerror(code));
}

static int open_nameless(const char *directory)
{
    int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC | O_EXCL, 0600);
    char path[PATH_MAX];

    if (fd >= 0 || errno != EOPNOTSUPP)
        return fd;
    snprintf(path, sizeof(path), "%s/" SPILL_PREFIX "XXXXXX", directory);
    fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

int spill_check_folder(const char *path, struct error *error)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
        errno = ENOTDIR;
    else if (access(path, W_OK | X_OK) == 0)
        return 0;
    return error_set(error, -errno, "cannot spill to %s: %s. Name another folder with -o spill=DIR",
                     path, strerror(errno));
}

void spill_close(struct spill *spill)
{
    if (spill->fd >= 0)
        close(spill->fd);
    spill->fd = -1;
    spill->size = 0;
}

int spill_append(struct spill *spill, struct span bytes, struct error *error)
{
    if (spill->fd < 0)
        spill->fd = open_nameless(spill->directory);
    if (spill->fd < 0)
        return fail(spill, errno, "create", error);

    while (bytes.size > 0) {
        ssize_t written = pwrite(spill->fd, bytes.data, bytes.size, (off_t)spill->size);

        if (written < 0)
            return fail(spill, errno, "write", error);
        spill->size += (size_t)written;
        bytes = span_from(bytes, (size_t)written);
    }
    return 0;
}

int spill_read(const struct spill *spill, uint64_t offset, void *to, size_t size,
               struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(spill->fd, (char *)to + done, size - done, (off_t)(offset + done));

        if (got <= 0)
            return fail(spill, got < 0 ? errno : EIO, "read", error);
        done += (size_t)got;
    }
    return 0;
}
