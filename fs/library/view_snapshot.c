/* A view of a snapshot file. */
#include <fcntl.h>
#include <sys/stat.h>

#include "dict/build/range_build.h"
#include "fs/library/file_image.h"
#include "fs/library/view.h"
#include "fs/share/descriptor.h"
#include "loader/snapshot/snapshot_format.h"
#include "loader/snapshot/snapshot_view.h"

static int open_file(const char *path, struct image **file, struct error *error)
{
    CLEANUP(closep) int fd = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return file_error(path, -errno, error);
    if (!S_ISREG(status.st_mode) || status.st_size < SNAPSHOT_AT_SCHEMA)
        return file_image_drain(fd, path, file, error);

    int r = file_image_map(fd, (size_t)status.st_size, 0, path, file, error);

    /* Some filesystems cannot map, and a mount's export/ is one. */
    if (r == -ENODEV)
        return file_image_drain(fd, path, file, error);
    if (r == 0)
        file_image_watch(*file, SNAPSHOT_AT_CHECKSUM, load64((*file)->data + SNAPSHOT_AT_CHECKSUM));
    return r;
}

/* Format 1 has no index, and keeps ranges in one run. */
static int index_ranges(struct version **version, struct error *error)
{
    CLEANUP(version_unrefp) struct version *bare = TAKE(*version);
    CLEANUP(image_unrefp) struct image *index = NULL;
    CLEANUP(run_unrefp) struct run *run = NULL;

    if (bare->run_count > 1)
        return snapshot_damaged(0, "its ranges are in several runs", error);

    int r = image_on_heap(&index, error);

    if (r == 0)
        r = range_index_build(&(struct build_context){.spill = NULL}, NULL, bare->schema,
                              bare->runs[0], index, error);
    if (r == 0)
        r = run_attach(bare->runs[0], (struct attachment){ATTACHMENT_RANGES, index}, &run, error);
    return r < 0 ? r : version_splice(version_parts(bare), 0, 1, run, version, error);
}

static int open_version(struct image *file, struct version **version, struct error *error)
{
    struct span bytes = image_bytes(file);

    if (!span_starts_with(bytes, SPAN(SNAPSHOT_MAGIC)))
        return error_set(error, -EBADMSG, "it is neither a dictionary's folder nor a snapshot");

    int r = snapshot_view(file, version, error);

    if (r != -ENOTSUP)
        return r;
    image_read_ahead(file, bytes);
    r = snapshot_copy(bytes, version, error);
    if (r == 0 && (*version)->run_count > 0 && schema_has_ranges((*version)->schema))
        r = index_ranges(version, error);
    return r;
}

int view_of_snapshot(const char *path, struct view **result, struct error *error)
{
    CLEANUP(view_unrefp) struct view *view = view_new(0);
    CLEANUP(image_unrefp) struct image *file = NULL;

    if (!view)
        return error_memory(error);

    int r = open_file(path, &file, error);

    if (r != 0)
        return r;
    r = open_version(file, &view->version, error);
    if (r == -EIO)
        return -EBADMSG;
    if (r < 0)
        return error_prefix(error, r, "%s: ", path);
    *result = TAKE(view);
    return 0;
}
