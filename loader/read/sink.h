/*
 * A file's bytes pass down a chain of sinks, which grows as their first bytes show what they are:
 *
 *   [bundle] -> [decompress] -> snapshot
 *                            -> [encoding] -> text
 *
 * Each takes bytes cut anywhere, and owns the sink after it.
 */
#pragma once

#include "loader/read/reader.h"

struct sink {
    const struct sink_operations *operations;
    struct reader *reader;
    struct sink *next;
};

struct sink_operations {
    size_t size; /* of a struct that starts with the sink */
    int (*write)(struct sink *sink, struct span bytes, struct error *error);
    int (*end)(struct sink *sink, struct error *error);
    void (*release)(struct sink *sink); /* may be NULL; must accept a half-built sink */
};

/* Puts a zeroed sink in `place`, whose owner frees it even if setting it up fails. Or NULL. */
void *sink_new(struct reader *reader, const struct sink_operations *operations,
               struct sink **place);

/* Frees a whole chain. */
void sink_free(struct sink *sink);

static inline int sink_write(struct sink *sink, struct span bytes, struct error *error)
{
    return bytes.size > 0 ? sink->operations->write(sink, bytes, error) : 0;
}

/* Ends a whole chain, from the front. */
int sink_end(struct sink *sink, struct error *error);

/* Enough to know any magic number. A head also ends with the first LF, so no row waits for it. */
#define SINK_HEAD_SIZE 16

/* Builds in `place` the sink for bytes that start with `head`, and may drop some of those. */
typedef int sink_chooser(struct reader *reader, struct span *head, struct sink **place,
                         struct error *error);

/* A sink that holds back the head of its bytes until `choose` has seen it. */
int sink_peek(struct reader *reader, sink_chooser *choose, struct sink **place,
              struct error *error);

/* Each of these chooses for its own layer, or leaves the choice to the next. */
sink_chooser bundle_choose, decompress_choose, content_choose, encoding_choose;
