/* The daemon's side of the share_page: it tells the library of changes, and of the daemon's end. */
#pragma once

#include <semaphore.h>

#include "dict/catalog/dictionary.h"
#include "fs/share/protocol.h"

struct beacon {
    struct share_page *page; /* NULL if it could not be made */
    int failure;             /* why readers cannot rely on it, or 0 */
    int descriptor;          /* of the page, sealed */
    uint64_t daemon;

    /* The thread that holds the page's futex, and the list in which the kernel finds that. */
    pthread_t thread;
    sem_t holding, ending;
    struct robust_list_head list;
    struct robust_list entry;
};

/* The mount works without a beacon, so a failure is kept for the library to hear of. */
void beacon_start(struct beacon *beacon);

/* Tells readers that the daemon is gone. beacon_signal may still be called, until beacon_free. */
void beacon_stop(struct beacon *beacon);
void beacon_free(struct beacon *beacon);

static inline uint64_t beacon_slot(const struct dictionary *dictionary)
{
    return dictionary_id(dictionary) % SHARE_SLOTS;
}

/* Makes each reader of the dictionary ask for it again before its next lookup. */
void beacon_signal(struct beacon *beacon, const struct dictionary *dictionary);
