/*
 * A disk for a store under test. It passes each call on to the system, unless it is that call's
 * turn to fail, and notes it down. From the notes it can make the folder that a power cut after any
 * call might have left. Syncs are only noted, which keeps the tests quick.
 */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dict/base/buffer.h"
#include "dict/store/io.h"
#include "tests/unit/check.h"

#define DISK_MOST_CALLS 4096
#define DISK_MOST_FILES 128
#define DISK_FOLDER (-1)

enum call_kind {
    CALL_NAME, /* gives a file a name, or with an empty one takes it away */
    CALL_WRITE,
    CALL_TRUNCATE,
    CALL_SYNC,
};

struct call {
    enum call_kind kind;
    int file;
    uint64_t offset;
    struct buffer bytes;
};

static struct {
    pthread_mutex_t lock;
    size_t asked; /* calls so far, failed ones included */
    size_t fail_from, fail_until;
    bool sync_failed;
    size_t count;
    struct call calls[DISK_MOST_CALLS];
    int file_count;
    ino_t inodes[DISK_MOST_FILES];
} disk = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Forgets all, and has `failures` calls fail from the `first` on. */
static inline void disk_reset(size_t first, size_t failures)
{
    HOLD(&disk.lock);

    while (disk.count > 0)
        buffer_free(&disk.calls[--disk.count].bytes);
    disk.asked = 0;
    disk.file_count = 0;
    disk.sync_failed = false;
    disk.fail_from = first;
    disk.fail_until = first + failures;
}

static inline bool disk_refuses(void)
{
    size_t turn = disk.asked++;

    return turn >= disk.fail_from && turn < disk.fail_until;
}

/* Inodes are reused, so the latest file with this one is meant. */
static inline int disk_file(int fd, const char *name)
{
    struct stat status;
    int file = disk.file_count - 1;

    if (fstatat(fd, name, &status, AT_EMPTY_PATH) < 0 || S_ISDIR(status.st_mode))
        return DISK_FOLDER;
    while (file >= 0 && disk.inodes[file] != status.st_ino)
        file--;
    return file;
}

static inline void disk_note(enum call_kind kind, int file, uint64_t offset, struct span bytes)
{
    if (disk.count == DISK_MOST_CALLS)
        abort();
    disk.calls[disk.count] = (struct call){.kind = kind, .file = file, .offset = offset};
    buffer_put(&disk.calls[disk.count++].bytes, bytes);
}

static inline int disk_create(int folder, const char *name)
{
    HOLD(&disk.lock);
    int fd = disk_refuses() ? -EIO : io_system.create(folder, name);
    struct stat status;

    if (fd < 0)
        return fd;
    if (disk.file_count == DISK_MOST_FILES || fstat(fd, &status) < 0)
        abort();
    disk.inodes[disk.file_count] = status.st_ino;
    disk_note(CALL_NAME, disk.file_count++, 0, span_of(name));
    return fd;
}

static inline int disk_rename(int folder, const char *from, const char *to)
{
    HOLD(&disk.lock);

    if (disk_refuses())
        return -EIO;
    disk_note(CALL_NAME, disk_file(folder, from), 0, span_of(to));
    return io_system.rename(folder, from, to);
}

static inline int disk_remove(int folder, const char *name)
{
    HOLD(&disk.lock);
    int file = disk_file(folder, name);

    if (disk_refuses())
        return -EIO;
    if (file != DISK_FOLDER)
        disk_note(CALL_NAME, file, 0, SPAN(""));
    return io_system.remove(folder, name);
}

/* The first write to fail gets half way. */
static inline int disk_write(int fd, struct span bytes, uint64_t offset)
{
    HOLD(&disk.lock);
    bool first = disk.asked == disk.fail_from, refused = disk_refuses();

    if (refused)
        bytes.size = first ? bytes.size / 2 : 0;
    if (bytes.size > 0)
        disk_note(CALL_WRITE, disk_file(fd, ""), offset, bytes);

    int r = io_system.write(fd, bytes, offset);

    return refused ? -ENOSPC : r;
}

static inline int disk_truncate(int fd, uint64_t size)
{
    HOLD(&disk.lock);

    if (disk_refuses())
        return -EIO;
    disk_note(CALL_TRUNCATE, disk_file(fd, ""), size, SPAN(""));
    return io_system.truncate(fd, size);
}

static inline int disk_reserve(UNUSED int fd, UNUSED uint64_t size)
{
    HOLD(&disk.lock);

    return disk_refuses() ? -ENOSPC : 0;
}

static inline int disk_sync(int fd)
{
    HOLD(&disk.lock);

    if (disk_refuses()) {
        disk.sync_failed = true;
        return -EIO;
    }
    disk_note(CALL_SYNC, disk_file(fd, ""), 0, SPAN(""));
    return 0;
}

static const struct io disk_io = {
    disk_create, disk_rename, disk_remove, disk_write, disk_truncate, disk_reserve, disk_sync,
};

/* What becomes of the calls that no sync has covered. */
enum fate {
    FATE_LOST,
    FATE_KEPT,
    FATE_MIXED, /* each is lost, kept, or if a write torn, regardless of their order */
};

struct remains {
    char name[32];
    struct buffer bytes;
};

static inline bool disk_is_synced(size_t index, size_t cut)
{
    int owner = disk.calls[index].kind == CALL_NAME ? DISK_FOLDER : disk.calls[index].file;

    while (++index < cut)
        if (disk.calls[index].kind == CALL_SYNC && disk.calls[index].file == owner)
            return true;
    return false;
}

static inline void remains_extend(struct remains *file, size_t size)
{
    size_t more = size - MIN(size, file->bytes.size);

    memset(buffer_extend(&file->bytes, more), 0, more);
}

/* A torn write stops short, or has a stretch of noise in it. */
static inline void remains_write(struct remains *file, const struct call *call, struct random *tear)
{
    size_t size = call->bytes.size, from = tear ? random_below(tear, size) : size;

    if (tear && random_below(tear, 2))
        size = from;
    remains_extend(file, call->offset + size);
    memcpy(file->bytes.data + call->offset, call->bytes.data, size);
    for (size_t i = from; i < MIN(size, from + 512); i++)
        file->bytes.data[call->offset + i] = (char)random_next(tear);
}

static inline void remains_apply(struct remains *files, const struct call *call,
                                 struct random *tear)
{
    struct remains *file = &files[call->file];

    if (call->kind == CALL_WRITE) {
        remains_write(file, call, tear);
    } else if (call->kind == CALL_TRUNCATE) {
        remains_extend(file, call->offset);
        file->bytes.size = call->offset;
    } else {
        for (int i = 0; i < disk.file_count; i++)
            if (span_equal(span_of(files[i].name), buffer_span(&call->bytes)))
                files[i].name[0] = '\0';
        snprintf(file->name, sizeof(file->name), "%.*s", (int)call->bytes.size, call->bytes.data);
    }
}

/* Fills the empty folder `path` with what a power cut after `cut` calls could leave. */
static inline void disk_cut_power(size_t cut, enum fate fate, struct random *random,
                                  const char *path)
{
    struct remains files[DISK_MOST_FILES] = {0};
    int folder = open(path, O_RDONLY | O_DIRECTORY);

    for (size_t i = 0; i < cut; i++) {
        bool safe = fate == FATE_KEPT || disk_is_synced(i, cut);

        if (disk.calls[i].kind != CALL_SYNC &&
            (safe || (fate == FATE_MIXED && random_below(random, 3) > 0)))
            remains_apply(files, &disk.calls[i], !safe && random_below(random, 2) ? random : NULL);
    }
    for (int i = 0; i < disk.file_count; i++) {
        if (files[i].name[0]) {
            int fd = io_system.create(folder, files[i].name);

            assert_int_equal(io_system.write(fd, buffer_span(&files[i].bytes), 0), 0);
            close(fd);
        }
        buffer_free(&files[i].bytes);
    }
    close(folder);
}
