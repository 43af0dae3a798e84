/* Gathers shards, from any number of threads, into a new run. */
#pragma once

#include "dict/build/context.h"
#include "dict/coding/trainer.h"
#include "dict/shard/pack.h"
#include "dict/version/version.h"

struct run_writer {
    const struct build_context *context;
    uint64_t seed;
    bool overdraw;

    struct trainer *trainer; /* only during run_writer_learn */
    uint64_t expected_rows;  /* for it: the caller's latest guess at all the run's rows */
    struct encoder *encoder; /* NULL without a codebook */
    struct image *codebook;
    struct buffer learned; /* the encoder's own copy of a new codebook */

    struct image *image;
    pthread_mutex_t lock; /* for what follows */
    struct buffer entries;
    uint64_t key_bytes;
    uint64_t value_bytes;
};

/* See image_new for `overdraw`. Free the writer even if this fails. */
int run_writer_init(struct run_writer *writer, const struct build_context *context, uint64_t seed,
                    bool overdraw, struct error *error);
void run_writer_free(struct run_writer *writer);

/* What run_writer_add returns when a pass of run_writer_learn has had enough rows. */
#define RUN_WRITER_ENOUGH 2

struct rehearsal {
    size_t width; /* values a row */
    size_t memory;
    struct grant *grant;
    const struct version *version; /* whose codebooks may do; or NULL */
    size_t replaced_runs;          /* how many of its newest the new run will replace */

    /* Calls run_writer_add, on this thread and text keys first, until that returns other than 0. */
    int (*pass)(void *context, struct error *error);
    void *context;
};

/* Chooses a codebook, before any rows are packed. Short of memory, the run just has none. */
int run_writer_learn(struct run_writer *writer, const struct rehearsal *rehearsal,
                     struct error *error);

/* Packs rows, if there are any, as the shard of a region, and spoils them. */
int run_writer_add(struct run_writer *writer, struct packer *packer, struct rows *rows,
                   struct region region, struct error *error);

/* Gives the run, or NULL if it would have no rows. */
int run_writer_end(struct run_writer *writer, uint64_t dead_bytes, struct run **run,
                   struct error *error);
