/* The figures that `stats` and `metrics` show, each described once for both. */
#pragma once

#include "dict/base/buffer.h"
#include "fs/base/quota.h"
#include "fs/tree/readable.h"

struct figure {
    const char *name;
    const char *metric; /* NULL if Prometheus would rather work it out from others */
    const char *help;
    unsigned decimals; /* the value is in units of 10^-decimals */
};

enum dictionary_figure {
    FIGURE_ROWS,
    FIGURE_BYTES,
    FIGURE_BYTES_PER_ROW,
    FIGURE_KEY_BYTES,
    FIGURE_VALUE_BYTES,
    FIGURE_INDEX_BYTES,
    FIGURE_LOAD_FACTOR,
    FIGURE_VERSION,
    FIGURE_LOOKUPS,
    FIGURE_MISSES,
    FIGURE_UNPARSED_KEYS,
    FIGURE_LOADS,
    FIGURE_FAILED_LOADS,
    FIGURE_LOADING_ROWS,
    FIGURE_LAST_LOAD_TIME,
    FIGURE_LAST_LOAD_ROWS,
    FIGURE_LAST_LOAD_DUPLICATES,
    FIGURE_LAST_LOAD_SKIPPED,
    FIGURE_LAST_LOAD_SECONDS,
    FIGURE_LAST_LOAD_SPILLED_BYTES,
    FIGURE_DAMAGED,
    FIGURE_ID,
    FIGURE_KEPT_VERSIONS,
    FIGURE_KEPT_BYTES,
    DICTIONARY_FIGURES,
};

enum mount_figure {
    FIGURE_PID,
    FIGURE_DICTIONARIES,
    FIGURE_ALL_ROWS,
    FIGURE_ALL_BYTES,
    FIGURE_SIZE,
    FIGURE_WORK_BYTES,
    FIGURE_WORK_PEAK_BYTES,
    FIGURE_WORK_MEM,
    FIGURE_RSS_BYTES,
    FIGURE_THREADS,
    FIGURE_NODE_BYTES,
    MOUNT_FIGURES,
};

enum bucket_figure {
    FIGURE_SYNCED_TIME,
    FIGURE_BUCKET_REQUESTS,
    FIGURE_BUCKET_RETRIES,
    FIGURE_BUCKET_READ_BYTES,
    FIGURE_BUCKET_WRITTEN_BYTES,
    FIGURE_CACHE_SIZE,
    FIGURE_CACHE_BYTES,
    FIGURE_CACHE_PAGED_BYTES,
    FIGURE_CACHE_HITS,
    FIGURE_CACHE_MISSES,
    FIGURE_CACHE_EVICTED_BYTES,
    BUCKET_FIGURES,
};

enum user_figure {
    FIGURE_USER_WRITERS,
    FIGURE_USER_NAMES,
    FIGURE_USER_BYTES,
    USER_FIGURES,
};

extern const struct figure user_figures[USER_FIGURES], bucket_figures[BUCKET_FIGURES];
extern const struct figure dictionary_figures[DICTIONARY_FIGURES], mount_figures[MOUNT_FIGURES];

void figures_of_dictionary(const struct dictionary_state *state,
                           uint64_t values[DICTIONARY_FIGURES]);
void figures_of_mount(struct mount *mount, const struct dictionary_list *readable,
                      uint64_t values[MOUNT_FIGURES]);

/* Returns how many there are: none unless the store is in a bucket. */
size_t figures_of_bucket(struct mount *mount, uint64_t values[BUCKET_FIGURES]);

void figures_of_user(const struct usage *usage, uint64_t values[USER_FIGURES]);

/* Appends a space, the value and a newline. */
void figure_put(const struct figure *figure, uint64_t value, struct buffer *out);
