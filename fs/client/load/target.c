#include "fs/client/load/target.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static enum status write_schema(const struct target *target, const char *path)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    if (client_read(AT_FDCWD, path, &text) < 0)
        return complain_errno(STATUS_MISUSED, path);

    int fd = openat(target->fd, "schema", O_WRONLY | O_TRUNC | O_CLOEXEC);

    if (fd >= 0 && client_write(fd, buffer_span(&text)) < 0)
        closep(&fd);
    else if (fd >= 0 && close(fd) == 0)
        return STATUS_DONE;

    /* Nobody else knows of this dictionary, so its log is about the schema alone. */
    const char *about = NULL;

    if (errno == EBADMSG && client_read(target->fd, "log", &text) == 0)
        about = strstr(text.data, " schema: ");
    if (!about)
        return complain_errno(STATUS_FAILED, path);
    about += strlen(" schema: ");
    return complain(STATUS_FAILED, "%s: %.*s", path, (int)strcspn(about, "\n"), about);
}

static enum status make(struct target *target, const char *schema_path)
{
    CLEANUP(freep) char *copy = strdup(target->path);

    if (!copy)
        return complain_errno(STATUS_FAILED, target->path);
    for (size_t size = strlen(copy); size > 1 && copy[size - 1] == '/';)
        copy[--size] = '\0';

    const char *name = basename(copy);
    CLEANUP(freep) char *parent = name == copy ? strdup(".") : strndup(copy, (size_t)(name - copy));
    int mount = parent ? client_open(parent, "metrics", "a dictfs mount point") : -1;

    if (mount < 0)
        return STATUS_MISUSED;
    target->draft = draft_make(mount, target->path);
    if (!target->draft)
        return STATUS_FAILED;
    if (!realpath(parent, target->full_path))
        return complain_errno(STATUS_FAILED, target->path);

    size_t size = strlen(target->full_path);

    snprintf(target->full_path + size, sizeof(target->full_path) - size, "/%s", name);
    target->fd = openat(mount, target->draft->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (target->fd < 0)
        return complain_errno(STATUS_FAILED, target->path);
    return schema_path ? write_schema(target, schema_path) : STATUS_DONE;
}

enum status target_open(struct target *target, const char *path, const char *schema_path)
{
    *target = (struct target){.path = path, .fd = -1};
    if (!realpath(path, target->full_path) && errno == ENOENT && *path)
        return make(target, schema_path);
    target->fd = client_open_dictionary(path);
    return target->fd < 0 ? STATUS_MISUSED : STATUS_DONE;
}

enum status target_publish(struct target *target)
{
    const struct draft *draft = target->draft;

    if (!draft)
        return STATUS_DONE;
    if (renameat2(draft->mount, draft->name, draft->mount, basename(target->full_path),
                  RENAME_NOREPLACE) < 0)
        return complain_errno(STATUS_FAILED, target->path);
    target->draft = NULL;
    return STATUS_DONE;
}

void target_close(struct target *target)
{
    closep(&target->fd);
    if (target->draft)
        draft_remove(target->draft);
}
