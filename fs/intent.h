/*
 * One step of a tool can take several requests, and the right answer to a later one may depend on
 * an earlier one. An intent is a short-lived note of what one thread is doing with one path.
 */
#pragma once

#include "fs/request.h"

enum intent {
    INTENT_WRITE,  /* was sent to look a file up again, and is owed a blank node */
    INTENT_CREATE, /* was told that a name is free, and may count on that with O_EXCL */
    INTENT_DROP,   /* is part way through rm -r of a dictionary */
    INTENT_SWAP,   /* was sent to start mv -T over, and must not see the dictionary it replaces */
    INTENTS,
};

struct intents {
    pthread_mutex_t lock;
    struct intent_ring {
        _Atomic uint64_t busy_until;
        size_t next;
        struct intent_note {
            uint64_t subject, until;
        } notes[256];
    } rings[INTENTS];
};

void intents_init(struct intents *intents);

void intent_note(const struct request *request, enum intent intent, const struct node *folder,
                 const char *name);
bool intent_holds(const struct request *request, enum intent intent, const struct node *folder,
                  const char *name);

/* Ends an intent, and returns whether it held. */
bool intent_end(const struct request *request, enum intent intent, const struct node *folder,
                const char *name);
