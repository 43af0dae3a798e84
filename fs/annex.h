/*
 * An annex is what the daemon keeps beside a dictionary: its log, and whether the kernel may have
 * cached any of its rows. It lasts while the dictionary is listed or anything refers to it.
 */
#pragma once

#include "dict/catalog/dictionary.h"
#include "fs/log.h"
#include "loader/write/export.h"

struct mount;

struct annex {
    struct mount *mount;
    struct dictionary *dictionary;
    struct log log;
    _Atomic uint64_t unlistable; /* the version last logged as too large to list, plus 1 */
    struct export_sizes export_sizes;

    pthread_mutex_t lock; /* held while the kernel is told of a change */
    _Atomic bool cached;
    _Atomic unsigned changes; /* under way */
    _Atomic uint64_t restless_until;

    /* Under the table's lock. */
    size_t references;
    struct annex *chain;
};

struct annexes {
    pthread_mutex_t lock;
    struct annex *buckets[4096];
};

void annexes_init(struct annexes *annexes);
void annexes_free(struct annexes *annexes);

/* A reference to the annex of a dictionary, or NULL. Whoever drops a dictionary must hold one. */
struct annex *annex_of(struct mount *mount, struct dictionary *dictionary);

/* The same by name. Fails with -ENOENT or -ENOMEM. */
int annex_find(struct mount *mount, const char *name, struct annex **result);

struct annex *annex_ref(struct annex *annex);
void annex_unref(struct annex *annex);
DEFINE_CLEANUP(struct annex *, annex_unref)

/* Whether the kernel may keep the answer to a lookup. Ask before pinning the version. */
bool annex_may_cache(struct annex *annex);

/* Makes the kernel ask again for every row, and keep none until the change ends. */
struct annex *annex_begin_change(struct annex *annex);
void annex_end_change(struct annex **annex);

/* Lets the dictionary be changed until the scope ends. */
#define CHANGING(which) \
    CLEANUP(annex_end_change) UNUSED struct annex *changing_ = annex_begin_change(which)

/* Keeps rows out of the kernel's cache for a while: a change of one row is seldom the last. */
void annex_expect_changes(struct annex *annex);
