/*
 * A query answers a file of keys, in order and from one version. Writing belongs to one thread at a
 * time, and its first failure is sticky. After query_end any number of threads may read.
 */
#pragma once

#include "dict/catalog/dictionary.h"

struct query;

/* Hears lines for the log, one at a time but on any thread. */
struct query_log {
    void (*note)(void *context, const char *message);
    void *context;
};

/* Pins `kept`, or if that is NULL the current version. The name chooses format and filter. */
int query_new(struct dictionary *dictionary, struct version *kept, const char *file_name,
              struct query_log log, struct query **result, struct error *error);
void query_free(struct query *query);
DEFINE_CLEANUP(struct query *, query_free)

/* Takes the next bytes, cut anywhere. */
int query_write(struct query *query, struct span bytes, struct error *error);

/* Answers the rest, and lets go of the version and the reservation. */
int query_end(struct query *query, struct error *error);

/* The size of the answer so far, in memory and spilled. Thread-safe. */
uint64_t query_size(const struct query *query);

/* Appends up to `size` bytes of the answer; fewer only at its end. */
int query_read(const struct query *query, uint64_t offset, size_t size, struct buffer *out,
               struct error *error);

/* What it holds in memory and spill files. */
uint64_t query_bytes(const struct query *query);
