#include "tests/mount/drivers/driver.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_SIZE (64 * KIB)

const char *path_format(char *room, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(room, PATH_MAX, format, arguments);
    va_end(arguments);
    return room;
}

void must(int result, const char *action, const char *path)
{
    if (result < 0)
        errx(1, "cannot %s %s: %s", action, path, strerror(-result));
}

void *must_allocate(size_t count, size_t element_size)
{
    void *array = calloc(count, element_size);

    if (!array)
        err(1, "cannot allocate");
    return array;
}

uint64_t must_parse(const char *number)
{
    char *end;
    uint64_t value = strtoull(number, &end, 0);

    if (end == number)
        errx(1, "'%s' is not a number", number);
    return value;
}

int file_drain(int fd, struct buffer *content)
{
    for (;;) {
        char *room = buffer_reserve(content, READ_SIZE);

        if (!room)
            return -ENOMEM;

        ssize_t size = read(fd, room, READ_SIZE);

        if (size <= 0)
            return size < 0 ? -errno : 0;
        content->size += (size_t)size;
    }
}

int file_read(const char *path, struct buffer *content)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    buffer_clear(content);
    if (fd < 0)
        return -errno;

    int r = file_drain(fd, content);

    close(fd);
    return r;
}

/* Cuts the content at places that follow from its size, so that a seed replays them. */
int file_feed(int fd, struct span content)
{
    struct random random = {content.size};

    while (content.size > 0) {
        size_t piece = 1 + random_magnitude(&random, 22);
        ssize_t size = write(fd, content.data, MIN(piece, content.size));

        if (size < 0)
            return -errno;
        content = span_from(content, (size_t)size);
    }
    return 0;
}

int file_write(const char *path, struct span content)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

    if (fd < 0)
        return -errno;

    int r = file_feed(fd, content);

    return close(fd) < 0 && r == 0 ? -errno : r;
}

int file_claim(const char *path, struct span content)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    if (fd < 0)
        return -errno;
    must(file_feed(fd, content), "write", path);
    must(close(fd) < 0 ? -errno : 0, "close", path);
    return 0;
}

void must_save(const char *path, struct span content)
{
    char temporary[PATH_MAX];

    path_format(temporary, "%.*s/sedXXXXXX", (int)(strrchr(path, '/') - path), path);

    int fd = mkostemp(temporary, O_CLOEXEC);

    must(fd < 0 ? -errno : file_feed(fd, content), "write", temporary);
    must(close(fd) < 0 ? -errno : 0, "close", temporary);
    must_rename(temporary, path);
}

void must_read(const char *path, struct buffer *content)
{
    must(file_read(path, content), "read", path);
}

void must_write(const char *path, struct span content)
{
    must(file_write(path, content), "write", path);
}

void must_refuse(const char *path, struct span content, int code)
{
    int r = file_write(path, content);

    if (r != -code)
        errx(1, "writing %s gave '%s', not '%s'", path, strerror(-r), strerror(code));
}

void must_rename(const char *from, const char *to)
{
    if (rename(from, to) < 0)
        err(1, "cannot rename %s to %s", from, to);
}

void must_remove(const char *path)
{
    if (remove(path) < 0)
        err(1, "cannot remove %s", path);
}

void must_create(const char *dictionary, const char *schema)
{
    if (mkdir(dictionary, 0755) < 0)
        err(1, "cannot make %s", dictionary);
    must_write(PATH("%s/schema", dictionary), span_of(schema));
}

void must_stage(const char *dictionary, const char *folder, struct span content)
{
    must_write(PATH("%s/%s/.staged.tsv", dictionary, folder), content);
}

void must_commit(const char *dictionary, const char *folder)
{
    must_rename(PATH("%s/%s/.staged.tsv", dictionary, folder),
                PATH("%s/%s/staged.tsv", dictionary, folder));
}

uint64_t rows_in(struct span stats)
{
    while (stats.size > 0) {
        struct span line = line_take(&stats);

        if (strncmp(line.data, "rows ", strlen("rows ")) == 0)
            return must_parse(line.data + strlen("rows "));
    }
    errx(1, "a dictionary's stats have no rows");
}

uint64_t must_count(const char *dictionary)
{
    TEXT(stats);

    must_read(PATH("%s/stats", dictionary), &stats);
    return rows_in(buffer_span(&stats));
}

struct span line_take(struct span *text)
{
    const char *end = memchr(text->data, '\n', text->size);

    if (!end)
        errx(1, "a file ends in the middle of the line '%.*s'", (int)text->size, text->data);

    struct span line = {text->data, (size_t)(end + 1 - text->data)};

    *text = span_from(*text, line.size);
    return line;
}
