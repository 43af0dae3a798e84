/*
 * The mount's own state for one dictionary: its log, and the names that the kernel has cached.
 * It lasts while the dictionary is listed or anything refers to it.
 */
#pragma once

#include "dict/catalog/dictionary.h"
#include "fs/base/log.h"
#include "fs/fuse/name_cache.h"
#include "loader/write/export.h"

struct mount;

/* In the order of how much each says. */
enum schema_write {
    SCHEMA_WRITE_NONE,
    SCHEMA_WRITE_APPEND,
    SCHEMA_WRITE_WHOLE,
};

struct mounted_dictionary {
    struct mount *mount;
    struct dictionary *dictionary;
    struct log log;
    _Atomic uint64_t unlistable; /* the version last logged as too large to list, plus 1 */
    struct export_cache exports;
    struct name_cache names;
    _Atomic unsigned temporaries; /* editors' files, which a lookup in keys/ must then look for */
    _Atomic enum schema_write schema_refused; /* at a close, and so perhaps unnoticed */

    /* Under the table's lock. */
    size_t references;
    struct mounted_dictionary *chain;
};

struct mounted_table {
    pthread_mutex_t lock;
    struct mounted_dictionary *buckets[4096];
};

void mounted_table_init(struct mounted_table *table);
void mounted_table_free(struct mounted_table *table);

/* A reference to a dictionary's state, or NULL. Whoever drops a dictionary must hold one. */
struct mounted_dictionary *mounted_of(struct mount *mount, struct dictionary *dictionary);

/* The same by name. Fails with -ENOENT or -ENOMEM. */
int mounted_find(struct mount *mount, const char *name, struct mounted_dictionary **result);

struct mounted_dictionary *mounted_ref(struct mounted_dictionary *mounted);
void mounted_unref(struct mounted_dictionary *mounted);
DEFINE_CLEANUP(struct mounted_dictionary *, mounted_unref)
