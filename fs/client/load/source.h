/*
 * A source is the bytes of one file, wherever they come from. It gives its end only once it knows
 * that nothing is missing, so a load that has read every source to its end may commit.
 */
#pragma once

#include <limits.h>

#include "dict/base/buffer.h"
#include "dict/base/error.h"

struct source {
    /* Returns how many bytes it gave, 0 at the end, or a negative errno. */
    ssize_t (*read)(struct source *source, char *into, size_t most, struct error *error);
    void (*free)(struct source *source);
    char name[NAME_MAX + 1]; /* what the daemon is told, and goes by for the format */
    uint64_t size;           /* 0 if it is not known */
};

static inline void source_free(struct source *source)
{
    if (source)
        source->free(source);
}

DEFINE_CLEANUP(struct source *, source_free)

/* Of a name that is too long it keeps the end, which has the extensions. */
void source_set_name(struct source *source, const char *name);

/* Reads until it has `most` bytes or the end. */
ssize_t source_fill(struct source *source, char *into, size_t most, struct error *error);

/* A path of `-` is the standard input. */
int source_open_file(const char *path, struct source **result, struct error *error);

/*
 * What a shell command prints. It fails if that does, or is silent for `timeout` seconds, if not 0.
 */
int source_open_command(const char *command, unsigned timeout, struct source **result,
                        struct error *error);

/*
 * Replaces `*source` with one that gives the same bytes, and sets `head` to up to `most` of the
 * first. Those last as long as the source.
 */
int source_peek(struct source **source, size_t most, struct span *head, struct error *error);

/* Replaces `*source` with its decompressed bytes, and checks their CRC. */
int source_gunzip(struct source **source, struct error *error);
