/*
 * A lookup takes no lock and counts no reference: its row already holds a view, and only compares
 * that with the source's. After a commit, each thread that notices fetches a view for itself rather
 * than wait for another, and all then settle on one.
 */
#include "fs/library/source.h"

#include <libgen.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "fs/library/file_image.h"

/* Held to take a reference to any source's view, or to replace that; and across a fork. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static _Thread_local struct error latest_error;

static void lock_for_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_after_fork(void)
{
    pthread_mutex_unlock(&lock);
}

static __attribute__((constructor)) void prepare_for_forks(void)
{
    pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
}

int library_fail(int code, const struct error *error)
{
    /* The usual message is about a mount's work_mem. */
    return error_set(&latest_error, code, "%s", code == -ENOMEM ? "out of memory" : error->message);
}

const char *dictfs_error(void)
{
    return latest_error.message;
}

static struct view *latest_view(struct dictfs *source)
{
    HOLD(&lock);

    return source->view ? view_ref(source->view) : NULL;
}

/*
 * Makes `*view`, which may be NULL, the source's, unless that has a current one: then `*view`
 * becomes that. Returns the reference that is left over, to be dropped outside the lock.
 */
static struct view *settle(struct dictfs *source, struct view **view)
{
    HOLD(&lock);
    struct view *other = source->view, *own = *view;

    if (other && view_is_current(other)) {
        *view = view_ref(other);
        return own;
    }
    source->view = own ? view_ref(own) : NULL;
    return other;
}

/* Whether the nearest folder above `path` that exists is served by a FUSE daemon. */
static bool lies_in_mount(const char *path)
{
    char above[PATH_MAX];
    struct statfs filesystem;

    snprintf(above, sizeof(above), "%s", path);
    while (statfs(dirname(above), &filesystem) < 0)
        if (errno != ENOENT || !strchr(above + 1, '/'))
            return false;
    return filesystem.f_type == FUSE_SUPER_MAGIC;
}

static bool is_named_as(const char *folder, const struct view *view)
{
    return strcmp(strrchr(folder, '/') + 1, view->header.name) == 0;
}

static int fetch(const struct dictfs *source, const struct view *old, struct view **view,
                 struct error *error)
{
    int r = view_fetch(source->folder, old, view, error);

    /* It is gone only if it is so between two looks at the mount, which may be coming or going. */
    if (r == -ENOENT)
        r = lies_in_mount(source->folder) ? view_fetch(source->folder, old, view, error)
                                          : -ENOTCONN;
    if (r == -ENOENT && !lies_in_mount(source->folder))
        r = -ENOTCONN;

    /* A rename is announced just before the kernel stops leading the old name here. */
    if (r == 0 && source->has_own_name && !is_named_as(source->folder, *view)) {
        view_unref(TAKE(*view));
        r = -ENOENT;
    }
    if (r == -ENOENT)
        return error_set(error, r, "%s has been dropped or renamed", source->folder);
    if (r == -ENOTCONN)
        return error_set(error, r, "%s: its daemon is not running", source->folder);
    return r;
}

int source_refresh(struct dictfs *source, struct view **view, struct error *error)
{
    CLEANUP(view_unrefp) struct view *old = latest_view(source);

    view_unref(TAKE(*view));
    if (old && (!source->folder || view_is_current(old))) {
        *view = TAKE(old);
        return 0;
    }

    int r = fetch(source, old, view, error);

    view_unref(settle(source, view));
    return *view ? 0 : r;
}

static int open_folder(struct dictfs *source, const char *path, struct view **view,
                       struct error *error)
{
    source->folder = realpath(path, NULL);
    if (!source->folder)
        return file_error(path, -errno, error);

    int r = view_fetch(source->folder, NULL, view, error);

    if (r == -ENOENT)
        return error_set(error, -EINVAL,
                         "%s is not a dictionary, or its daemon is too old for libdictfs", path);
    if (r == -ENOTCONN)
        return error_set(error, r, "%s: its daemon is not running", path);
    if (r == 0)
        source->has_own_name = is_named_as(source->folder, *view);
    return r;
}

int source_open(const char *path, struct dictfs **result, struct error *error)
{
    CLEANUP(dictfs_closep) struct dictfs *source = calloc(1, sizeof(*source));
    struct view *view = NULL;
    struct stat status;

    *result = NULL;
    if (!source)
        return error_memory(error);
    if (stat(path, &status) < 0)
        return file_error(path, -errno, error);

    int r = S_ISDIR(status.st_mode) ? open_folder(source, path, &view, error)
                                    : view_of_snapshot(path, &view, error);

    if (r < 0)
        return r;
    source->view = view;
    *result = TAKE(source);
    return 0;
}

int dictfs_open(const char *path, dictfs **result)
{
    struct error error;

    return library_result(source_open(path, result, &error), &error);
}

int dictfs_pin(dictfs *dictionary, dictfs **result)
{
    CLEANUP(view_unrefp) struct view *view = NULL;
    struct error error;
    int r = source_update(dictionary, &view, &error);

    *result = r < 0 ? NULL : calloc(1, sizeof(**result));
    if (!*result)
        return library_fail(r < 0 ? r : error_memory(&error), &error);
    (*result)->view = TAKE(view);
    return 0;
}

void dictfs_close(dictfs *dictionary)
{
    if (!dictionary)
        return;
    view_unref(dictionary->view);
    free(dictionary->folder);
    free(dictionary);
}

int dictfs_count(dictfs *dictionary, uint64_t *rows)
{
    CLEANUP(view_unrefp) struct view *view = NULL;
    struct error error;
    int r = source_update(dictionary, &view, &error);

    *rows = view ? view->version->rows : 0;
    return library_result(r, &error);
}
