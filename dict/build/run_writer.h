/* Gathers shards, from any number of threads, into a new run. */
#pragma once

#include "dict/build/context.h"
#include "dict/run/run.h"
#include "dict/shard/pack.h"

struct run_writer {
    uint64_t seed;
    struct image *image;
    pthread_mutex_t lock;
    struct buffer entries;
    uint64_t key_bytes;
    uint64_t value_bytes;
};

/* See image_new for `overdraw`. Free the writer even if this fails. */
int run_writer_init(struct run_writer *writer, const struct build_context *context, uint64_t seed,
                    bool overdraw, struct error *error);
void run_writer_free(struct run_writer *writer);

/* Packs rows, if there are any, as the shard of a region. */
int run_writer_add(struct run_writer *writer, struct packer *packer, struct rows *rows,
                   struct region region, struct error *error);

/* Gives the run, or NULL if it would have no rows. */
int run_writer_end(struct run_writer *writer, uint64_t dead_bytes, struct run **run,
                   struct error *error);
