/*
 * The names of one dictionary's rows that the kernel may answer for by itself: rows, misses, and
 * the folders that depend on the schema. All are withdrawn before a change is published, and none
 * is cached until it has been. Otherwise a reader could get one row of the new version from us, and
 * then another of the old one from the kernel.
 */
#pragma once

#include "dict/base/link.h"

struct mount;
struct node;
struct request;

struct name_cache {
    struct mount *mount;
    _Atomic uint64_t generation; /* grows when a change begins */
    _Atomic unsigned changes;    /* under way */
    _Atomic uint64_t paused_until;
    _Atomic bool in_use; /* the kernel may hold one of the names */

    /* Requests that name_cache_begin_locked_change has sent back, and when the last one lapses. */
    _Atomic unsigned restarts;
    _Atomic uint64_t restarts_lapse;

    pthread_mutex_t withdrawing;
    struct link nodes; /* under the lock of the node table */
};

/* The misses that the kernel has cached, of all dictionaries, oldest first. */
struct misses {
    pthread_mutex_t lock;
    struct link list;
    size_t count;
};

void name_cache_init(struct name_cache *cache, struct mount *mount);
void misses_init(struct misses *misses);
void misses_free(struct misses *misses);

/* Withdraws old misses if there is little room for new ones. May wait for requests. */
void misses_make_room(struct mount *mount, uint64_t now);

/* Take this before pinning the version that will answer a lookup. */
uint64_t name_cache_ticket(const struct name_cache *cache);

/* Whether the kernel may keep that answer, which is then recorded. `node` is NULL for a miss. */
bool name_cache_admit(struct name_cache *cache, uint64_t ticket, struct node *folder,
                      const char *name, struct node *node);

/* Withdraws every name. The caller's request must hold the lock of no folder of rows. */
void name_cache_begin_change(struct name_cache *cache);
void name_cache_end_change(struct name_cache *cache);

/* Caches nothing for a moment: a change of one row is seldom the last. */
void name_cache_pause(struct name_cache *cache);

/*
 * Begins a change for an UNLINK or RENAME, during which the kernel keeps `folder` locked. Where
 * names have to be withdrawn first, it begins nothing and fails with -ESTALE. Reply with that: the
 * kernel unlocks the folder and starts the call over.
 */
int name_cache_begin_locked_change(const struct request *request, const struct node *folder,
                                   const char *name);

/* Call at each GETATTR of a folder, which is where such a call is met again. */
void name_cache_resume(const struct request *request, const struct node *folder);

/* While this holds, the attributes of the dictionary's folders must not be cached. */
bool name_cache_awaits_restart(const struct name_cache *cache);
