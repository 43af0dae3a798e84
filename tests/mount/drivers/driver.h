/*
 * What the drivers of the mount tests share. A driver works in a mount through system calls alone,
 * and ends at the first thing that is not as it should be.
 */
#pragma once

#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "dict/base/buffer.h"
#include "tests/random.h"

/* A buffer that is freed when its scope ends. */
#define TEXT(name) CLEANUP(buffer_free) struct buffer name = {0}

/* Formats a path that lasts until the scope ends. */
#define PATH(...) path_format((char[PATH_MAX]){""}, __VA_ARGS__)

const char *path_format(char *room, const char *format, ...) PRINTF(2, 3);

/* Ends the driver if `result` is a negative errno. */
void must(int result, const char *action, const char *path);

void *must_allocate(size_t count, size_t element_size);
uint64_t must_parse(const char *number);

/* These two give a negative errno, since some reads and writes are meant to fail. */
int file_read(const char *path, struct buffer *content);
int file_write(const char *path, struct span content);

/* Creates a file with O_EXCL. Only the open may fail. */
int file_claim(const char *path, struct span content);

/* Writes all of `content`, in pieces. */
int file_feed(int fd, struct span content);

/* Appends the rest of an open file. */
int file_drain(int fd, struct buffer *content);

void must_read(const char *path, struct buffer *content);
void must_write(const char *path, struct span content);
void must_save(const char *path, struct span content); /* as sed -i does */
void must_refuse(const char *path, struct span content, int code);
void must_rename(const char *from, const char *to);
void must_remove(const char *path);

/* Makes a dictionary, and writes its schema. */
void must_create(const char *dictionary, const char *schema);

/* Writes a staged file in a folder of a dictionary, which `must_commit` then renames. */
void must_stage(const char *dictionary, const char *folder, struct span content);
void must_commit(const char *dictionary, const char *folder);

/* The `rows` of a dictionary's stats. */
uint64_t rows_in(struct span stats);
uint64_t must_count(const char *dictionary);

/* Takes the first line off `text`, with its newline. */
struct span line_take(struct span *text);

/* The deadline that lies so many seconds ahead, for clock_now. */
static inline uint64_t seconds_ahead(uint64_t seconds)
{
    return clock_now() + seconds * SECOND;
}
