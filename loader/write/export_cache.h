/* The latest measures of one dictionary's files, so that only new runs cost time. Thread-safe. */
#pragma once

#include "loader/write/text_layout.h"

#define EXPORT_FILES 5

struct export_cache {
    pthread_mutex_t lock;
    struct text_layout *layouts[EXPORT_FILES];
    struct text_layout *digest;

    /* Of one changes.tsv: what tells its two versions from all others, and its shards' offsets. */
    struct buffer compared, change_starts;
};

// clang-format off
#define EXPORT_CACHE {.lock = PTHREAD_MUTEX_INITIALIZER}
// clang-format on

void export_cache_free(struct export_cache *cache);

/* A reference to the layout in one of the cache's places, whatever its version; or NULL. */
struct text_layout *export_cache_get(struct export_cache *cache, struct text_layout *const *place);

/* Takes its own reference. */
void export_cache_set(struct export_cache *cache, struct text_layout **place,
                      struct text_layout *layout);
