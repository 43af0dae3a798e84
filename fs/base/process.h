/* What /proc tells of other processes. A thread's id will do wherever a process's is asked for. */
#pragma once

#include <sys/types.h>

#include "dict/base/util.h"

struct process {
    pid_t id; /* of the whole process */
    pid_t parent;
    bool exiting; /* it has let go of its descriptors, though their FLUSHes may be yet to come */
};

struct file_identity {
    dev_t device;
    uint64_t inode;
};

/* False if /proc is missing, or numbers the processes of another namespace. */
bool process_table_is_ours(void);

/* False if the thread is gone or hidden. */
bool process_read(pid_t thread, struct process *process);

/* Whether the thread runs, or waits for nothing but a CPU. */
bool process_is_runnable(pid_t thread);

/* The id most lately given to a process or thread, or 0 if that is unknown. */
pid_t process_newest(void);

/* The time on the clock of process_started. */
uint64_t process_clock(void);

/* Of a thread that is exiting: whether a signal ended it. */
bool process_was_killed(pid_t thread);

/* The rest can block while the process is in an exec, and an exec can be waiting for our FLUSH. */

uint64_t process_started(pid_t thread);
bool process_is_inspectable(pid_t thread);

/* 1 if it has the file open for writing, 0 if not, or -EACCES if it may not be inspected. */
int process_holds(pid_t thread, struct file_identity file);
