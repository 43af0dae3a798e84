#include "dict/store/housekeeping.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dict/base/spill.h"
#include "dict/store/image_file.h"
#include "dict/store/journal.h"

struct sweep {
    const struct folder *folder;
    struct buffer ids; /* of the files to keep, sorted */
};

static int refuse_occupant(void *context, const char *name, struct error *error)
{
    const struct folder *folder = context;

    if (image_name_id(name))
        return folder_damaged(folder, JOURNAL_NAME, "it is missing", error);

    /* A fresh filesystem has the one, and a crash in the first start may leave the other. */
    if (strcmp(name, "lost+found") == 0 || strcmp(name, JOURNAL_DRAFT_NAME) == 0)
        return 0;
    return error_set(error, -ENOTEMPTY, "%s is not a dictfs store, and is not empty: it holds %s",
                     folder->path, excerpt(span_of(name)).text);
}

/* A parent that may not be read cannot be synced either, and the folder is then hardly new. */
static int sync_parent(struct folder *folder, struct error *error)
{
    int fd = openat(folder->fd, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return 0;

    int r = folder->io->sync(fd);

    close(fd);

    /* If the folder is a mount point, the parent's filesystem may have no sync. */
    return r < 0 && r != -EINVAL && r != -EROFS ? folder_error(folder, r, "sync", "..", error) : 0;
}

int housekeeping_claim(struct folder *folder, struct error *error)
{
    int r = folder_visit(folder, refuse_occupant, folder, error);

    if (r < 0)
        return r;
    if (folder->read_only)
        return error_set(error, -ENOENT, "%s is not a dictfs store: it is empty", folder->path);
    if (fchmod(folder->fd, 0700) < 0)
        return folder_error(folder, -errno, "set the mode of", "", error);
    return sync_parent(folder, error);
}

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static bool is_left_over(const struct sweep *sweep, const char *name)
{
    uint64_t id = image_name_id(name);
    struct span ids = buffer_span(&sweep->ids);

    if (id)
        return !bsearch(&id, ids.data, ids.size / sizeof(id), sizeof(id), compare_ids);
    return strcmp(name, JOURNAL_DRAFT_NAME) == 0 ||
           strncmp(name, SPILL_PREFIX, strlen(SPILL_PREFIX)) == 0;
}

/* A file that will not go only wastes space, which is no reason to refuse the store. */
static int sweep_file(void *context, const char *name, UNUSED struct error *error)
{
    const struct sweep *sweep = context;

    if (is_left_over(sweep, name))
        sweep->folder->io->remove(sweep->folder->fd, name);
    return 0;
}

static void spare_files(struct sweep *sweep, const struct manifest_version *version)
{
    for (size_t i = 0; i < version->image_count; i++) {
        uint64_t id = image_file_id(version->images[i].image);

        if (id)
            buffer_put(&sweep->ids, (struct span){(const char *)&id, sizeof(id)});
    }
}

int housekeeping_sweep(const struct folder *folder, struct manifest *const *manifests, size_t count,
                       struct error *error)
{
    struct sweep sweep = {.folder = folder};

    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < manifests[i]->count; j++)
            spare_files(&sweep, manifests[i]->versions[j]);
    if (sweep.ids.size > 0)
        qsort(sweep.ids.data, sweep.ids.size / sizeof(uint64_t), sizeof(uint64_t), compare_ids);

    int r =
        sweep.ids.failed ? error_memory(error) : folder_visit(folder, sweep_file, &sweep, error);

    buffer_free(&sweep.ids);
    return r;
}
