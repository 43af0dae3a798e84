/*
 * The threads that answer the kernel. A few listen for requests, and the last of them to take
 * one wakes or starts another, so a lookup never queues behind a commit. The loop of libfuse does
 * that too, but each of its threads keeps a buffer that one large write has made 1 MiB of real
 * memory.
 */
#pragma once

#include "dict/base/link.h"

struct fuse_session;

struct workers {
    struct fuse_session *session;
    size_t most, most_listening;

    pthread_mutex_t lock;
    pthread_cond_t needed, ended;
    struct link listeners;
    _Atomic size_t count;
    size_t listening, resting;
    size_t waiting; /* for the answers to other requests */
    size_t heavy;   /* how many keep a buffer that a large write has filled */
    bool summoned;  /* one has been woken or started to listen, and has yet to run */
    bool stopping;
};

void workers_init(struct workers *workers, size_t most);
int workers_start(struct workers *workers, struct fuse_session *session);

/*
 * Brackets a wait that ends only when other requests are answered, so that there is a worker left
 * to answer them. False if none will be, since the workers are stopping.
 */
bool workers_begin_wait(struct workers *workers);
void workers_end_wait(struct workers *workers);

/* Waits for the requests that are being answered, and takes no more. */
void workers_stop(struct workers *workers);
