/* The command line. What is not an option of ours is left for libfuse. */
#pragma once

#include <fuse_opt.h>

#include "dict/base/error.h"

struct options {
    bool help, version, foreground;
    bool shared; /* allow_other */

    /* Absolute, since the daemon leaves its working directory. The last two may be NULL. */
    char *mountpoint, *store, *spill;

    /* A bucket's address, in place of `store`; and what goes with one. Times are in nanoseconds. */
    const char *bucket;
    char *cache;
    uint64_t cache_size, poll, grace, bucket_timeout;
    bool read_only;
    const char *bucket_setting; /* the name of one of those that was given */

    uint64_t size, work_mem, threads, list_max;
    double max_load_factor;

    uint64_t user_writers, user_names;
    uint64_t user_bytes;                     /* 0 leaves it to the size of the spill disk */
    uint64_t staged_timeout, answer_timeout; /* seconds */
    uint64_t node_cache;
    uint64_t max_threads;
    uint64_t max_read; /* 0 for no limit */
    bool old_kernel, no_proc;

    struct fuse_args for_libfuse;
};

/* Fills in the defaults too. Call options_free whatever it returns. */
int options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_free(struct options *options);

extern const char options_usage[];
