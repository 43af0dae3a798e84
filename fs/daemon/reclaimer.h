/* The thread that frees what is no longer needed: expired names, surplus nodes and heap. */
#pragma once

#include "dict/base/util.h"

struct reclaimer {
    pthread_t thread;
    bool started;

    pthread_mutex_t lock;
    pthread_cond_t called;
    _Atomic bool wanted;
    bool stopping;
};

/* The reclaimer must be the member of a struct daemon, whose mount it works on. */
void reclaimer_init(struct reclaimer *reclaimer);
int reclaimer_start(struct reclaimer *reclaimer);
void reclaimer_stop(struct reclaimer *reclaimer);

/* Asks for a round now, instead of within a second. */
void reclaimer_wake(struct reclaimer *reclaimer);
