/*
 * Tells a file's last close from its other FLUSHes.
 *
 * The kernel's own word for it, RELEASE, comes after close() has returned and can carry no error.
 * A FLUSH is in time, but comes with every close of every copy of a descriptor, and from a killed
 * writer too. So at each one we look in /proc at the processes that can have a copy.
 *
 * The opener, the writers and the writers' parents *take part* in the file. Any other process that
 * has inherited it is a *bystander*.
 */
#pragma once

#include "fs/upload/holder_search.h"
#include "fs/upload/pending_close.h"

/* The processes that have had to do with one open file. All calls are thread-safe. */
struct holders {
    pthread_mutex_t judging; /* one close at a time */
    pthread_mutex_t lock;    /* of the rest */
    struct holder_facts facts;
    struct file_writer opening; /* the thread that opened it, which is likely to write too */
    size_t capacity;            /* of facts.writers */

    unsigned judges; /* closes that have, or wait for, `judging` */
    uint64_t events; /* new writers, and closes that were left to a judge at work */
    pid_t keeper;    /* a bystander that was waited for, and kept the file */
    bool ended;      /* the last close has been found */
    bool killed;     /* a process that takes part has died of a signal */

    _Atomic bool bystander_killed;
    _Atomic bool unwatched; /* /proc hides a process that may be a writer, and so its death */
};

enum close {
    CLOSE_LAST,
    CLOSE_NOT_LAST,
    CLOSE_UNKNOWN,
    CLOSE_KILLED, /* a writer has died of a signal, or has lost its client */
};

/* With `exact`, no close is judged by a sample of a process's descriptors. */
void holders_init(struct holders *holders, struct file_identity file, pid_t opener, bool exact);
void holders_free(struct holders *holders);

int holders_add_writer(struct holders *holders, pid_t thread);

enum close holders_judge_close(struct holders *holders, const struct pending_close *pending);

/* Whether this thread takes part, and has a signal waiting that will end what it is doing. */
bool holders_close_abandoned(struct holders *holders, pid_t thread);
