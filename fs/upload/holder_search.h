/* Searches /proc for a process that still has a file open for writing. */
#pragma once

#include "fs/base/process.h"

struct file_writer {
    pid_t thread, process;
    pid_t parent; /* it may be the shell that was going to run the next writer */
};

/* What is known of an open file, and narrows the search. */
struct holder_facts {
    struct file_identity file;
    bool exact; /* look at every descriptor, however many there are */

    pid_t opener;               /* 0 if it cannot be seen */
    size_t descriptors_at_open; /* the opener's, with this file's */
    unsigned opener_closes;
    bool redirected; /* the opener was last found to have it as a standard stream */

    pid_t newest_at_open;
    uint64_t opened_at, opened_at_tick;

    struct file_writer *writers;
    size_t writer_count;
};

enum holder_status {
    HOLDER_NONE,
    HOLDER_FOUND,
    HOLDER_UNKNOWN, /* a process that may have it cannot be inspected */
    HOLDER_KILLED,  /* a writer is dying of a signal */
};

struct holder {
    enum holder_status status;
    pid_t process;
    int descriptor;
};

/*
 * Searches on behalf of a close by `thread`, whose process is `caller`. `lock` guards the facts. It
 * is held on entry and return, and let go in between.
 */
struct holder holder_search(const struct holder_facts *facts, pthread_mutex_t *lock, pid_t thread,
                            const struct process *caller);
