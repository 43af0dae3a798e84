/*
 * One step of a tool can take several requests, and the right answer to a later one may depend on
 * an earlier one. A hint is a short-lived note of what one thread is doing with one path.
 */
#pragma once

#include "fs/fuse/request.h"

/* Long enough for a busy machine to come to the next request of the same step. */
#define HINT_LIFE (10 * SECOND)

enum hint {
    HINT_WRITE,   /* was sent to look a file up again, and is owed a blank node */
    HINT_CREATE,  /* was told that a name is free, and may count on that with O_EXCL */
    HINT_DROP,    /* is part way through rm -r of a dictionary */
    HINT_SWAP,    /* was sent to start mv -T over, and must not see the dictionary it replaces */
    HINT_RESTART, /* was sent to start a removal or rename over, with its folder unlocked */
    HINT_HOLD,    /* has made a holding folder, and is about to move a file into it */
    HINT_FOLLOW,  /* has read a link, and is about to look up where it leads */
    HINTS,
};

struct hints {
    pthread_mutex_t lock;
    struct hint_ring {
        _Atomic uint64_t busy_until;
        size_t next;
        struct hint_entry {
            uint64_t subject, until;
        } notes[256];
    } rings[HINTS];
};

void hints_init(struct hints *hints);

void hint_set(const struct request *request, enum hint hint, const struct node *folder,
              const char *name);
bool hint_is_set(const struct request *request, enum hint hint, const struct node *folder,
                 const char *name);

/* Ends a hint, and returns whether it held. */
bool hint_take(const struct request *request, enum hint hint, const struct node *folder,
               const char *name);
