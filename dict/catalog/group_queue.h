/*
 * Group commit. Threads queue their requests; the first becomes the leader, serves all that have
 * gathered as one group, and hands the lead to the first that came meanwhile. So a slow step that
 * the group shares, such as a sync, is paid once however many wait, and a lone request pays nothing
 * extra.
 */
#pragma once

#include "dict/base/util.h"

/* A request's place in the queue, kept in its owner's memory. */
struct queued {
    struct queued *next;
    pthread_cond_t woken;
    bool served;
};

struct group_queue {
    pthread_mutex_t lock;
    struct queued *first, *last; /* of those that wait */
    bool led;                    /* a group is being served */
};

// clang-format off
#define GROUP_QUEUE {.lock = PTHREAD_MUTEX_INITIALIZER}
// clang-format on

/* Takes a group as a list, in order of arrival, and must leave its links alone. */
typedef void group_server(void *context, struct queued *group);

/* Returns once the request has been served, by this thread or another. */
void group_queue_submit(struct group_queue *queue, struct queued *request, group_server *serve,
                        void *context);
