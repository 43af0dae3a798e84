/* The latest events of each dictionary and of the mount, as lines that are safe to show. */
#pragma once

#include <sys/types.h>

#include "dict/base/buffer.h"
#include "dict/base/link.h"

/* A zeroed log is empty. */
struct log {
    struct event *oldest, *newest;
    size_t count, bytes;
    struct link link; /* among the logs that have events */
};

struct logs {
    pthread_mutex_t lock;
    struct log of_mount;
    struct link in_use;
    size_t count, bytes;
};

/* What decides who may see an event. */
struct event_origin {
    uint64_t dictionary; /* its id, or 0 */
    uid_t user;
    bool personal; /* no business of the dictionary's other readers */
};

void logs_init(struct logs *logs);

/* Adds a line, stamped with the time. `subject`, which goes before the message, may be NULL. */
void log_add(struct logs *logs, struct log *log, struct event_origin origin, const char *subject,
             const char *message);
void log_clear(struct logs *logs, struct log *log);

/* Appends the lines that `may_see` lets through, oldest first. It is called under the lock. */
void log_render(struct logs *logs, const struct log *log,
                bool (*may_see)(const void *viewer, struct event_origin origin), const void *viewer,
                struct buffer *out);
