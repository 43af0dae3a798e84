/*
 * The cache's files. Nothing is synced, and there is no index: a block is present after a restart
 * if it has no hole. What a power cut spoils in spite of that fails its reader's own checksum.
 */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "dict/base/spill.h"
#include "dict/bucket/cache_private.h"

#define OBJECT_SUFFIX ".object"
#define HEAD_NAME "head"
#define HEAD_DRAFT_NAME "head.new"

/* The usual sign to backup programs that they may leave a folder out. */
#define TAG_NAME "CACHEDIR.TAG"
#define TAG_TEXT "Signature: 8a477f597d28d172789f06886806bc55\n"

#define LEAST_SIZE (16 * MIB)

struct file_name {
    char text[sizeof(struct s3_key) + sizeof(OBJECT_SUFFIX)];
};

static struct file_name name_of(uint64_t id)
{
    struct file_name name;

    snprintf(name.text, sizeof(name.text), "%s" OBJECT_SUFFIX, key_of("", id).text);
    return name;
}

static uint64_t id_of_name(const char *name)
{
    uint64_t id = strtoull(name, NULL, 16);

    return strcmp(name, name_of(id).text) == 0 ? id : 0;
}

int cache_error(const struct cache_file *file, int code, const char *verb, struct error *error)
{
    return folder_error(&file->cache->folder, code, verb, name_of(file->id).text, error);
}

int cache_open_file(const struct cache_file *file, int flags, struct error *error)
{
    int fd = openat(file->cache->folder.fd, name_of(file->id).text, flags | O_CLOEXEC, 0600);

    return fd < 0 ? cache_error(file, -errno, "open", error) : fd;
}

void file_remove(const struct cache_file *file)
{
    unlinkat(file->cache->folder.fd, name_of(file->id).text, 0);
}

int file_create(const struct cache_file *file, struct error *error)
{
    int fd = cache_open_file(file, O_RDWR | O_CREAT, error);

    if (fd < 0 || ftruncate(fd, (off_t)file->size) == 0)
        return fd;

    int r = cache_error(file, -errno, "size", error);

    close(fd);
    return r;
}

static int punch(int fd, uint64_t from, uint64_t to)
{
    return fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)from,
                     (off_t)(to - from));
}

/* A failure only wastes space. */
void file_punch(const struct cache_file *file, uint64_t from, uint64_t to)
{
    struct error ignored;
    int fd = from < to ? cache_open_file(file, O_WRONLY, &ignored) : -1;

    if (fd >= 0) {
        punch(fd, from, to);
        close(fd);
    }
}

/* Takes the whole blocks between two offsets as present, and gives back the rest. */
static int inherit_blocks(struct cache_file *file, uint64_t from, uint64_t to)
{
    struct stretch whole = {file, blocks_in(from),
                            .end = to >= file->size ? block_count(file) : to / OBJECT_BLOCK};

    whole.end = MAX(whole.first, whole.end);
    file_punch(file, from, MIN(whole.first * OBJECT_BLOCK, to));
    file_punch(file, whole.end * OBJECT_BLOCK, to);
    file->is_inherited |= whole.first < whole.end;
    return blocks_add(whole, BLOCK_PRESENT);
}

int cache_attach(struct cache *cache, struct cache_file *file, uint64_t id, uint64_t size,
                 struct error *error)
{
    HOLD(&cache->lock);
    struct stat status;

    *file = (struct cache_file){cache, id, .pinned_from = SIZE_MAX};
    link_append(&cache->files, &file->link);
    if (blocks_grow(file, size) < 0)
        return error_memory(error);
    if (fstatat(cache->folder.fd, name_of(id).text, &status, 0) == 0 &&
        (uint64_t)status.st_size != size)
        file_remove(file);

    int fd = file_create(file, error), r = 0;

    if (fd < 0)
        return fd;
    file->is_lent = flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    for (off_t from, to = 0; r == 0 && (from = lseek(fd, to, SEEK_DATA)) >= 0 &&
                             (to = lseek(fd, from, SEEK_HOLE)) > from;)
        r = inherit_blocks(file, (uint64_t)from, (uint64_t)to);
    close(fd);
    return r < 0 ? error_memory(error) : 0;
}

void cache_detach(struct cache_file *file, bool keeps_file)
{
    HOLD(&file->cache->lock);

    while (file->coming > 0)
        pthread_cond_wait(&file->cache->changed, &file->cache->lock);
    if (!file->link.next)
        return;
    if (!keeps_file)
        file_remove(file);
    file->pinned_from = SIZE_MAX;
    file_end_holding(file);
    if (file->is_mapped)
        mapping_blank(&file->mapping);
    buffer_free(&file->blocks);
    link_remove(&file->link);
    file->link = (struct link){0};
}

int cache_map(struct cache_file *file, mapping_supplier *supply, struct error *error)
{
    int fd = cache_open_file(file, O_RDONLY, error);

    if (fd < 0)
        return fd;

    HOLD(&file->cache->lock);
    int r = mapping_open(&file->mapping, fd, file->size, supply);

    close(fd);
    file->is_mapped = r == 0;
    return r < 0 ? cache_error(file, r, "map", error) : 0;
}

static int write_file(const struct cache *cache, const char *name, struct span bytes)
{
    int fd = openat(cache->folder.fd, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    if (fd < 0)
        return -errno;

    int r = io_system.write(fd, bytes, 0);

    /* Past the end, this changes nothing. It fails where eviction would. */
    if (r == 0 && punch(fd, MIB * MIB, MIB * MIB + 1) < 0 && errno == EOPNOTSUPP)
        r = -EOPNOTSUPP;
    close(fd);
    return r;
}

/* Renaming over a file would make ext4 write the new one out first, so the two swap names. */
void cache_save_head(const struct cache *cache, struct span bytes)
{
    int folder = cache->folder.fd;

    if (write_file(cache, HEAD_DRAFT_NAME, bytes) < 0 ||
        (renameat2(folder, HEAD_DRAFT_NAME, folder, HEAD_NAME, RENAME_EXCHANGE) < 0 &&
         renameat(folder, HEAD_DRAFT_NAME, folder, HEAD_NAME) < 0))
        unlinkat(folder, HEAD_NAME, 0);
    unlinkat(folder, HEAD_DRAFT_NAME, 0);
}

int cache_load_head(const struct cache *cache, struct buffer *bytes)
{
    int fd = openat(cache->folder.fd, HEAD_NAME, O_RDONLY | O_CLOEXEC);
    ssize_t got = 1;

    if (fd < 0)
        return -errno;
    for (char *room; got > 0 && (room = buffer_reserve(bytes, OBJECT_BLOCK));)
        if ((got = read(fd, room, OBJECT_BLOCK)) > 0)
            bytes->size += (size_t)got;
    close(fd);
    return got == 0 ? 0 : -EIO;
}

static bool is_left_over(const char *name)
{
    return strcmp(name, HEAD_DRAFT_NAME) == 0 ||
           span_starts_with(span_of(name), SPAN(SPILL_PREFIX));
}

struct sweep {
    const struct cache *cache;
    struct buffer attached;
};

static int sweep_file(void *context, const char *name, UNUSED struct error *error)
{
    const struct sweep *sweep = context;

    if (id_of_name(name) ? !ids_have(&sweep->attached, id_of_name(name)) : is_left_over(name))
        unlinkat(sweep->cache->folder.fd, name, 0);
    return 0;
}

int cache_sweep(struct cache *cache, struct error *error)
{
    struct sweep sweep = {.cache = cache};
    HOLD(&cache->lock);

    FOR_EACH (struct cache_file, file, &cache->files)
        ids_add(&sweep.attached, file->id);

    int r =
        ids_sort(&sweep.attached, error) ?: folder_visit(&cache->folder, sweep_file, &sweep, error);

    buffer_free(&sweep.attached);
    return r;
}

void cache_trim(struct cache *cache)
{
    HOLD(&cache->lock);

    FOR_EACH (struct cache_file, file, &cache->files)
        if (file->is_lent && file->is_mapped && !file->is_held)
            file_renew(file, &(struct error){""});
    blocks_evict(cache, 0);
}

struct survey {
    const struct folder *folder;
    uint64_t bytes;
};

static int survey_file(void *context, const char *name, struct error *error)
{
    struct survey *survey = context;
    struct stat status;

    if (id_of_name(name) && fstatat(survey->folder->fd, name, &status, 0) == 0)
        survey->bytes += (uint64_t)status.st_blocks * S_BLKSIZE;
    if (id_of_name(name) || is_left_over(name) || strcmp(name, HEAD_NAME) == 0 ||
        strcmp(name, TAG_NAME) == 0 || strcmp(name, "lost+found") == 0)
        return 0;
    return error_set(
        error, -ENOTEMPTY,
        "%s is not a dictfs cache, and is not empty: it holds %s. Give cache= a folder "
        "of its own",
        survey->folder->path, excerpt(span_of(name)).text);
}

int cache_open(struct cache *cache, const char *path, uint64_t size, struct error *error)
{
    struct survey survey = {.folder = &cache->folder};
    struct statvfs disk;

    *cache = (struct cache){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    link_init(&cache->files);
    link_init(&cache->by_use);

    int r = folder_open(&cache->folder, "cache", &(struct store_options){.place = path}, error)
                ?: folder_visit(&cache->folder, survey_file, &survey, error);

    if (r < 0)
        return r;
    if (fchmod(cache->folder.fd, 0700) < 0 || fstatvfs(cache->folder.fd, &disk) < 0)
        return folder_error(&cache->folder, -errno, "take over", "", error);
    cache->size = MAX(size ?: (disk.f_bavail * disk.f_frsize + survey.bytes) / 2, LEAST_SIZE);
    r = write_file(cache, TAG_NAME, SPAN(TAG_TEXT));
    if (r == -EOPNOTSUPP)
        return error_set(error, r,
                         "the filesystem of %s cannot punch holes in files: give cache= a folder "
                         "on ext4, XFS, Btrfs or tmpfs",
                         cache->folder.path);
    return r < 0 && r != -ENOSPC ? folder_error(&cache->folder, r, "write", TAG_NAME, error) : 0;
}

void cache_close(struct cache *cache)
{
    if (cache->files.next)
        folder_close(&cache->folder);
}
