/* What /proc tells of other processes. A thread's id will do wherever a process's is asked for. */
#pragma once

#include <sys/types.h>

#include "dict/base/util.h"

struct process {
    pid_t id; /* of the whole process */
    pid_t parent;
    char name[16];
    unsigned threads;
    bool asleep;  /* it waits for something other than a CPU or a disk */
    bool in_exec; /* it has given up its old program, and not yet mapped the new one */
    bool exiting; /* it has let go of its descriptors, though their FLUSHes may be yet to come */

    /* Signals that wait for its system call to return. */
    bool doomed;      /* one will kill it */
    bool interrupted; /* SIGINT, which it may catch */
};

/* One open of a file for writing. Its node shows the serial as the nanoseconds of its atime. */
struct file_identity {
    dev_t device;
    uint64_t inode;
    uint32_t serial;
};

/* False if /proc is missing, or numbers the processes of another namespace. */
bool process_table_is_ours(void);

/* False if the thread is gone or hidden. */
bool process_read(pid_t thread, struct process *process);

/*
 * Whether a process has this id, even one that /proc hides. A further thread's id does not count.
 */
bool process_exists(pid_t id);

/* The same for any thread. */
bool process_has_thread(pid_t thread);

/* Whether the thread runs, or waits for nothing but a CPU. */
bool process_is_runnable(pid_t thread);

/* The nanoseconds that a process has spent on a CPU. */
uint64_t process_cpu_time(pid_t id);

/* The id most lately given to a process or thread, or 0 if that is unknown. */
pid_t process_newest(void);

/* The time on the clock of process_started. */
uint64_t process_clock(void);

/* Of a thread that is exiting: whether a signal ended it. */
bool process_was_killed(pid_t thread);

/* How many descriptors it has, even if it may not be inspected. 0 before Linux 6.2. */
size_t process_descriptor_count(pid_t thread);

/* The rest can block while the process is in an exec, and an exec can be waiting for our FLUSH. */

uint64_t process_started(pid_t thread);
bool process_is_inspectable(pid_t thread);

/* Whether the thread is known to be inside open(2) or access(2), which show no attributes. */
bool process_only_checks_access(pid_t thread);

/*
 * The lowest descriptor by which it has the file open for writing. Fails with -ENOENT if there is
 * none, and with -EACCES if it may not be inspected.
 */
int process_find_descriptor(pid_t thread, struct file_identity file);

/* The same among `count` numbers from `first` on, for a process that may be inspected. */
int process_find_descriptor_in(pid_t thread, struct file_identity file, size_t first, size_t count);
