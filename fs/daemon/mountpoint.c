#include "fs/daemon/mountpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dict/base/spill.h"

enum occupant {
    OCCUPANT_NONE, /* or an ordinary filesystem, such as a container's volume */
    OCCUPANT_DICTFS,
    OCCUPANT_OTHER_FUSE,
};

/* What was last mounted on a path. */
static enum occupant occupant_of(const char *path)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    enum occupant occupant = OCCUPANT_NONE;

    if (!table)
        return occupant;
    for (const struct mntent *entry; (entry = getmntent(table));) {
        if (strcmp(entry->mnt_dir, path) != 0)
            continue;
        if (strcmp(entry->mnt_type, "fuse.dictfs") == 0)
            occupant = OCCUPANT_DICTFS;
        else
            occupant = strncmp(entry->mnt_type, "fuse", 4) ? OCCUPANT_NONE : OCCUPANT_OTHER_FUSE;
    }
    endmntent(table);
    return occupant;
}

/* Unlike stat, statfs is never answered from the kernel's cache. */
static bool is_dead(const char *path)
{
    struct statfs facts;

    return statfs(path, &facts) < 0 &&
           (errno == ENOTCONN || errno == ECONNABORTED || errno == ECONNREFUSED);
}

static bool detach(char *path)
{
    char program[] = "fusermount3", flags[] = "-uqz", *arguments[] = {program, flags, path, NULL};
    pid_t child;
    int status;

    if (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
        return true;
    return posix_spawnp(&child, program, NULL, NULL, arguments, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

static int check_folder(char *path, struct error *error)
{
    struct stat facts;

    while (occupant_of(path) == OCCUPANT_DICTFS && is_dead(path) && detach(path))
        continue;
    if (occupant_of(path) != OCCUPANT_NONE)
        return error_set(error, -EBUSY,
                         "%s is busy: something is already mounted there. Choose another folder, "
                         "or unmount it with: fusermount3 -u %s",
                         path, path);
    if (stat(path, &facts) < 0)
        return error_set(error, -errno, "cannot mount on %s: %s%s", path, strerror(errno),
                         errno == ENOENT ? ". Make the folder first, with mkdir" : "");
    if (!S_ISDIR(facts.st_mode))
        return error_set(error, -ENOTDIR, "cannot mount on %s: it is not a folder", path);
    if (geteuid() != 0 && access(path, W_OK) < 0)
        return error_set(error, -EACCES,
                         "no permission to mount on %s: choose a folder that you may write to",
                         path);
    return 0;
}

static int check_device(struct error *error)
{
    int fd = open("/dev/fuse", O_RDWR | O_CLOEXEC);

    if (fd >= 0)
        return close(fd);
    if (errno == EACCES || errno == EPERM)
        return error_set(error, -EACCES,
                         "no permission to open /dev/fuse: mount as root, or have root run "
                         "chmod 666 /dev/fuse. A container needs --device /dev/fuse");
    return error_set(error, -errno,
                     "/dev/fuse is missing: have root run modprobe fuse. A container needs "
                     "--device /dev/fuse");
}

/* A daemon that reached its own files through its own mount would wait for itself. */
static int check_outside(const char *what, const char *path, const char *mountpoint,
                         struct error *error)
{
    size_t size = strlen(mountpoint);

    if (path && strncmp(path, mountpoint, size) == 0 && (!path[size] || path[size] == '/'))
        return error_set(error, -EINVAL, "the %s %s must lie outside the mount point", what, path);
    return 0;
}

int mountpoint_prepare(const struct options *options, struct error *error)
{
    int r = check_folder(options->mountpoint, error);

    if (r == 0)
        r = check_outside("store", options->store, options->mountpoint, error);
    if (r == 0)
        r = check_outside("cache", options->cache, options->mountpoint, error);
    if (r == 0)
        r = check_outside("spill folder", options->spill, options->mountpoint, error);
    if (r == 0 && options->spill)
        r = spill_check_folder(options->spill, error);
    return r < 0 ? r : check_device(error);
}

int mountpoint_explain(const struct options *options, struct error *error)
{
    const char *advice = "a user who is not root needs fusermount3, from the package fuse3";

    if (geteuid() == 0)
        advice = "in a container, mounting needs --cap-add SYS_ADMIN";
    else if (options->shared)
        advice = "allow_other needs root, or the line user_allow_other in /etc/fuse.conf";
    return error_set(error, -EPERM, "no permission to mount on %s: %s", options->mountpoint,
                     advice);
}
