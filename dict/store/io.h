/*
 * Every system call that changes a store goes through this table, so that a test can make each one
 * fail, or work out what a power cut after it would leave. Each returns a negative errno on
 * failure.
 */
#pragma once

#include "dict/base/util.h"

struct io {
    /* Makes a file that must not exist yet, and returns its descriptor. */
    int (*create)(int folder, const char *name);
    int (*rename)(int folder, const char *from, const char *to);
    int (*remove)(int folder, const char *name);

    /* Writes all of `bytes`. A failure may leave some of them. */
    int (*write)(int fd, struct span bytes, uint64_t offset);
    int (*truncate)(int fd, uint64_t size);

    /* Sets disk space aside for the first `size` bytes, without changing the file's size. */
    int (*reserve)(int fd, uint64_t size);

    /* Makes a file's bytes, or a folder's names, durable. */
    int (*sync)(int fd);
};

extern const struct io io_system;
