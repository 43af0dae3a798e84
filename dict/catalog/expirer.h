/* The thread that removes rows when their time comes. While no row has a time, it sleeps. */
#pragma once

#include "dict/catalog/dictionary.h"

struct catalog;

struct expirer {
    pthread_mutex_t lock;
    pthread_cond_t changed; /* waits by the wall clock, so that setting the time is noticed */
    uint64_t due;           /* a Unix time in nanoseconds */
    bool started;
    _Atomic bool stopping;
    pthread_t thread;
};

void expirer_init(struct expirer *expirer);

/*
 * Removes the rows that expired while the catalog was closed, and starts the thread. Its commits
 * are announced, so it is the catalog's owner who starts it, and stops it while it still listens.
 */
int expirer_start(struct catalog *catalog);
void expirer_stop(struct catalog *catalog);

/*
 * Call this after a commit, outside any turn. It removes the rows that came with a time in the past
 * before their writer is answered, and has the others removed in time.
 */
void expirer_notice(struct dictionary *dictionary);

/* Has the thread look at every dictionary soon. */
void expirer_wake(struct catalog *catalog);
