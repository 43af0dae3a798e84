#include "dict/store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Unmounting returns before the daemon has gone, so the next one waits a little for the lock. */
#define LOCK_PATIENCE (2 * SECOND)
#define LOCK_PAUSE_MICROSECONDS 2000

DEFINE_CLEANUP(DIR *, closedir)

static int lock(const struct folder *folder, const char *role, struct error *error)
{
    uint64_t deadline = clock_now() + LOCK_PATIENCE;

    while (flock(folder->fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK)
            return folder_error(folder, -errno, "lock", "", error);
        if (clock_now() > deadline)
            return error_set(error, -EBUSY, "the %s %s is in use by another dictfs", role,
                             folder->path);
        usleep(LOCK_PAUSE_MICROSECONDS);
    }
    return 0;
}

static int cannot(const char *verb, const char *role, const char *path, struct error *error)
{
    return error_set(error, -errno, "cannot %s the %s %s: %s", verb, role, path, strerror(errno));
}

int folder_open(struct folder *folder, const char *role, const struct store_options *options,
                struct error *error)
{
    *folder = (struct folder){
        .fd = -1,
        .io = options->io ? options->io : &io_system,
        .report = options->report,
        .read_only = options->read_only,
    };
    if (!options->read_only && mkdir(options->place, 0700) < 0 && errno != EEXIST)
        return cannot("make", role, options->place, error);
    folder->path = realpath(options->place, NULL);
    if (folder->path)
        folder->fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->fd < 0)
        return cannot("open", role, options->place, error);
    return options->read_only ? 0 : lock(folder, role, error);
}

void folder_close(struct folder *folder)
{
    if (folder->fd >= 0)
        close(folder->fd);
    free(folder->path);
}

int folder_visit(const struct folder *folder,
                 int (*visit)(void *context, const char *name, struct error *error), void *context,
                 struct error *error)
{
    CLEANUP(closedirp) DIR *listing = opendir(folder->path);
    int r = listing ? 0 : folder_error(folder, -errno, "list", "", error);

    while (listing && r == 0) {
        errno = 0;

        const struct dirent *entry = readdir(listing);

        if (!entry)
            return errno ? folder_error(folder, -errno, "list", "", error) : 0;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            r = visit(context, entry->d_name, error);
    }
    return r;
}

int folder_check_writable(const struct folder *folder, struct error *error)
{
    if (!folder->read_only)
        return 0;
    return error_set(error, -EROFS,
                     "the store %s is read-only since a sync failed: check the disk, then mount "
                     "it again",
                     folder->path);
}

int folder_check_space(const struct folder *folder, uint64_t bytes, struct error *error)
{
    struct statvfs disk;

    /* A filesystem that counts no blocks cannot tell. */
    if (fstatvfs(folder->fd, &disk) < 0 || disk.f_blocks == 0 ||
        (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize >= bytes)
        return 0;
    return folder_error(folder, -ENOSPC, "add to", "", error);
}

int folder_sync_file(struct folder *folder, int fd, const char *name, struct error *error)
{
    int r = folder->io->sync(fd);

    if (r == 0)
        return 0;
    folder_error(folder, r, "sync", name, error);
    if (!atomic_exchange(&folder->read_only, true) && folder->report) {
        struct error news = *error;

        error_prefix(&news, r, "the store is now read-only: ");
        folder->report(news.message);
    }
    return r;
}

int folder_sync(struct folder *folder, struct error *error)
{
    return folder_sync_file(folder, folder->fd, "", error);
}

int folder_error(const struct folder *folder, int code, const char *verb, const char *name,
                 struct error *error)
{
    return error_set(error, code, "cannot %s %s/%s: %s", verb, folder->path, name, strerror(-code));
}

int folder_damaged(const struct folder *folder, const char *name, const char *what,
                   struct error *error)
{
    return error_set(error, -EIO, "%s/%s is damaged: %s", folder->path, name, what);
}
