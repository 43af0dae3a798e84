/* A snapshot is a version in one file: its schema, then its images as they are. */
#pragma once

#include "dict/build/batch.h"
#include "loader/snapshot/snapshot_format.h"

struct snapshot_writer;

/* Takes its own reference. Reads no rows, so it is quick for any version. */
int snapshot_writer_new(struct version *version, struct snapshot_writer **result,
                        struct error *error);
void snapshot_writer_free(struct snapshot_writer *writer);
uint64_t snapshot_writer_size(const struct snapshot_writer *writer);

/* Appends up to `size` bytes from any offset; fewer only at the end. */
int snapshot_writer_read(struct snapshot_writer *writer, uint64_t offset, size_t size,
                         struct buffer *out, struct error *error);

struct snapshot_reader;

/* Decodes a snapshot into `batch`, which is of ORIGIN_SNAPSHOT. Borrows both arguments. */
int snapshot_reader_new(struct batch *batch, struct grant *grant, struct snapshot_reader **result,
                        struct error *error);
void snapshot_reader_free(struct snapshot_reader *reader);

/* Takes the next bytes, cut anywhere, and returns how many rows they completed, or an errno. */
int64_t snapshot_reader_write(struct snapshot_reader *reader, struct span bytes,
                              struct error *error);

/* Checks that the snapshot was whole, and gives a reference to its schema. */
int snapshot_reader_end(struct snapshot_reader *reader, const struct schema **schema,
                        struct error *error);
