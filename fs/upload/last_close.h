/*
 * Tells a file's last close from its other FLUSHes.
 *
 * The kernel's own word for it, RELEASE, comes after close() has returned and can carry no error.
 * A FLUSH is in time, but comes with every close of every copy of a descriptor, and from a killed
 * writer too. So at each one we look in /proc at the processes that can have a copy.
 */
#pragma once

#include "fs/base/process.h"

/* The processes that have had to do with one open file. */
struct holders {
    struct file_identity file;
    pid_t opener;
    pid_t newest_at_open;
    uint64_t opened_at, opened_at_tick;

    /* The latest writers. The parent of one may be the shell that was going to run the next. */
    struct holders_writer {
        pid_t thread, process, parent;
    } writers[16];
    size_t writers_seen;

    bool bystander_killed; /* a holder that had no part in writing has died of a signal */
};

enum close {
    CLOSE_LAST,
    CLOSE_NOT_LAST,
    CLOSE_UNKNOWN,
    CLOSE_KILLED, /* a writer has died of a signal */
};

void holders_init(struct holders *holders, struct file_identity file, pid_t opener);
void holders_add_writer(struct holders *holders, pid_t thread);

/* Judges a FLUSH by this thread. The file's other FLUSHes must stay unanswered meanwhile. */
enum close holders_judge_close(struct holders *holders, pid_t thread);
