#include "dict/store/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static int or_errno(int result)
{
    return result < 0 ? -errno : result;
}

static int system_create(int folder, const char *name)
{
    return or_errno(openat(folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

static int system_rename(int folder, const char *from, const char *to)
{
    return or_errno(renameat(folder, from, folder, to));
}

static int system_remove(int folder, const char *name)
{
    return or_errno(unlinkat(folder, name, 0));
}

static int system_write(int fd, struct span bytes, uint64_t offset)
{
    while (bytes.size > 0) {
        ssize_t written = pwrite(fd, bytes.data, bytes.size, (off_t)offset);

        if (written < 0)
            return -errno;
        offset += (size_t)written;
        bytes = span_from(bytes, (size_t)written);
    }
    return 0;
}

static int system_truncate(int fd, uint64_t size)
{
    return or_errno(ftruncate(fd, (off_t)size));
}

static int system_reserve(int fd, uint64_t size)
{
    int r = or_errno(fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size));

    return r == -EOPNOTSUPP ? 0 : r;
}

static int system_sync(int fd)
{
    return or_errno(fsync(fd));
}

const struct io io_system = {
    .create = system_create,
    .rename = system_rename,
    .remove = system_remove,
    .write = system_write,
    .truncate = system_truncate,
    .reserve = system_reserve,
    .sync = system_sync,
};
