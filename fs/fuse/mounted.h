/*
 * The mount's own state for one dictionary: its log, and whether the kernel may have cached any of
 * its rows. It lasts while the dictionary is listed or anything refers to it.
 */
#pragma once

#include "dict/catalog/dictionary.h"
#include "fs/base/log.h"
#include "loader/write/export.h"

struct mount;

struct mounted_dictionary {
    struct mount *mount;
    struct dictionary *dictionary;
    struct log log;
    _Atomic uint64_t unlistable; /* the version last logged as too large to list, plus 1 */
    struct export_sizes export_sizes;

    pthread_mutex_t lock; /* held while the kernel is told of a change */
    _Atomic bool cached;
    _Atomic unsigned changes; /* under way */
    _Atomic uint64_t uncached_until;

    /* Under the table's lock. */
    size_t references;
    struct mounted_dictionary *chain;
};

struct mounted_table {
    pthread_mutex_t lock;
    struct mounted_dictionary *buckets[4096];
};

void mounted_table_init(struct mounted_table *mounted_table);
void mounted_table_free(struct mounted_table *mounted_table);

/* A reference to a dictionary's state, or NULL. Whoever drops a dictionary must hold one. */
struct mounted_dictionary *mounted_of(struct mount *mount, struct dictionary *dictionary);

/* The same by name. Fails with -ENOENT or -ENOMEM. */
int mounted_find(struct mount *mount, const char *name, struct mounted_dictionary **result);

struct mounted_dictionary *mounted_ref(struct mounted_dictionary *mounted);
void mounted_unref(struct mounted_dictionary *mounted);
DEFINE_CLEANUP(struct mounted_dictionary *, mounted_unref)

/* Whether the kernel may keep the answer to a lookup. Ask before pinning the version. */
bool mounted_may_cache(struct mounted_dictionary *mounted);

/*
 * Makes the kernel ask again for every row, and keep none until the change ends. A change of
 * `one_row` is seldom the last, so rows then stay out of the cache for a while longer.
 */
void mounted_begin_change(struct mount *mount, struct dictionary *dictionary, bool one_row);
void mounted_end_change(struct mount *mount, struct dictionary *dictionary);
