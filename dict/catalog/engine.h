/* What all dictionaries of a mount share. The catalog owns it. */
#pragma once

#include "dict/build/context.h"
#include "dict/catalog/listener.h"
#include "dict/store/store.h"

struct engine_options {
    const char *store;        /* its place, or NULL to keep everything in memory */
    store_opener *open_store; /* for another kind of store than those two, or NULL */
    struct bucket_options bucket;
    bool read_only;
    const char *spill; /* a folder; NULL means the store, else $TMPDIR, else /var/tmp */
    size_t size;
    size_t work_mem;
    double max_load_factor;
    unsigned threads;
    unsigned fan_out_bits; /* a load is cut into 2^this partitions; 0 for the default */

    /* Hears of troubles that no request is waiting for. May be NULL. */
    void (*report)(const char *message);
    struct catalog_listener listener;

    const struct io *io;  /* how the store is written; NULL for io_system */
    size_t journal_slack; /* how far the journal may outgrow twice its content; 0 for the default */
};

struct engine {
    struct engine_options options; /* with `spill` decided */
    struct budget size;
    struct budget work;
    struct pool *pool;
    struct store *store;
    struct build_context build;
    struct compactor *compactor;
    char spill_path[PATH_MAX]; /* the `spill` option made absolute, if it was given */
};

/* Also opens the store. Call engine_stop even after a failure. */
int engine_start(struct engine *engine, const struct engine_options *options, struct error *error);

/* Ends the compactor, which holds references to dictionaries. */
void engine_stop_compactor(struct engine *engine);

/* Every image and grant must be gone. */
void engine_stop(struct engine *engine);
