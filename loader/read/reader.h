/*
 * The one reader of loads, queries and joins. It takes a file's bytes, cut anywhere, works out how
 * they are written, and has a handler work on the rows: on all cores, but with results in the
 * file's order. It belongs to one thread at a time, and after a failure it can only be closed.
 */
#pragma once

#include "dict/base/pool.h"
#include "loader/read/format.h"

struct reader;
struct sink;

/* What becomes of the rows. Each function finds its own state around the reader. */
struct row_handler {
    size_t most_chunk; /* bytes of text */
    size_t growth;     /* a chunk's output is full at this many times its size */

    /* Learns a file's columns. With JSON it may ask for a larger preview by READ_AGAIN. */
    int (*open)(struct reader *reader, struct file_table *table, const struct heading *heading,
                struct error *error);

    /*
     * Takes rows off a chunk and appends to its output, on any thread. It stops at a bad row, and
     * with READ_AGAIN when the output is full or something must wait for the chunk's turn.
     */
    int (*parse)(struct reader *reader, const struct file_table *table, struct chunk *chunk);

    /* Passes on a chunk's output so far, which is then emptied. One thread at a time, in order. */
    int (*deliver)(struct reader *reader, struct chunk *chunk, struct error *error);

    /* Each of these may be NULL. Without `open_snapshot`, bundles are refused too. */
    int (*end)(struct reader *reader, const struct file_table *table, struct error *error);
    void (*free_work)(struct chunk *chunk);
    int (*open_snapshot)(struct reader *reader, struct sink **place, struct error *error);
};

/* Fill in the first three, but for the source's name, and zero the rest. */
struct reader {
    struct source source;
    const struct row_handler *handler;
    struct pool *pool;

    unsigned files;   /* of a bundle, so far */
    uint64_t skipped; /* rows */

    struct sink *sink;
    struct text_sink *text; /* the last of that chain, once the bytes have proved to be text */
};

/* Copies the name of the file that is about to be read. */
int reader_set_name(struct reader *reader, struct span name, struct error *error);

/*
 * Call it in the grant's turn. What it keeps afterwards cannot queue for memory, so it gives back
 * its buffers while that is tight, and refuses more bytes once it is overdrawn.
 */
int reader_write(struct reader *reader, struct span bytes, struct error *error);

/* Returns once every whole row so far has been delivered, unless the format is still undecided. */
int reader_flush(struct reader *reader, struct error *error);

/* reader_flush for input that has paused: any row that has come is enough to decide the format. */
int reader_pause(struct reader *reader, struct error *error);

/* Whether it has been decided. */
bool reader_knows_format(const struct reader *reader);

/* Delivers the rest, and frees the buffers. */
int reader_end(struct reader *reader, struct error *error);

/* After the failure `code`, finds any that lies earlier in the file, and returns the first. */
int reader_first_failure(struct reader *reader, int code, struct error *error);

void reader_close(struct reader *reader);
