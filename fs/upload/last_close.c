/*
 * A descriptor spreads by inheritance, so besides the opener and the writers only a process that is
 * younger than the file can hold it. That keeps the search short on a crowded machine.
 */
#include "fs/upload/last_close.h"

#include <dirent.h>
#include <signal.h>
#include <unistd.h>

#include "dict/base/deadline.h"
#include "dict/base/pool.h"

/* Up to this many new ids are tried one by one, which is quicker than listing /proc. */
#define MOST_TRIED 32

/* In so short a time the ids cannot have gone full circle. */
#define YOUNG SECOND

#define MOST_PASSES 4

/* A search that has slept for so long is waiting for an exec, which is waiting for us. */
#define STUCK_AFTER SECOND

/* A search runs on a thread of its own, which may be left behind. The last to leave frees it. */
struct search {
    struct holders holders;
    pid_t flusher;
    _Atomic pid_t searcher; /* 0 until the thread runs */

    pthread_mutex_t lock;
    pthread_cond_t ended;
    enum close verdict;
    bool done, abandoned;
};

static size_t writer_count(const struct holders *holders)
{
    return MIN(holders->writers_seen, ARRAY_SIZE(holders->writers));
}

void holders_init(struct holders *holders, struct file_identity file, pid_t opener)
{
    struct process process;

    *holders = (struct holders){
        .file = file,
        .opener = process_read(opener, &process) ? process.id : 0,
        .newest_at_open = process_newest(),
        .opened_at = clock_now(),
        .opened_at_tick = process_clock(),
    };
}

void holders_add_writer(struct holders *holders, pid_t thread)
{
    struct process process;

    for (size_t i = 0; i < writer_count(holders); i++)
        if (holders->writers[i].thread == thread)
            return;
    if (process_read(thread, &process))
        holders->writers[holders->writers_seen++ % ARRAY_SIZE(holders->writers)] =
            (struct holders_writer){thread, process.id, process.parent};
}

static bool takes_part(const struct holders *holders, pid_t process)
{
    for (size_t i = 0; i < writer_count(holders); i++)
        if (holders->writers[i].process == process || holders->writers[i].parent == process)
            return true;
    return holders->opener == process;
}

/* CLOSE_LAST if a process that is known to have had the file has it no more. */
static enum close ask_known(const struct holders *holders, pid_t thread, bool wrote)
{
    struct process process;
    int r = process_holds(thread, holders->file);

    if (r > 0)
        return CLOSE_NOT_LAST;
    if (r == 0 && !wrote)
        return CLOSE_LAST;
    if (!process_read(thread, &process))
        return CLOSE_LAST;

    /* When a whole pipeline is killed, the writer's own FLUSH may be queued behind this one. */
    if (process.exiting)
        return wrote && process_was_killed(thread) ? CLOSE_KILLED : CLOSE_LAST;
    return r < 0 ? CLOSE_UNKNOWN : CLOSE_LAST;
}

static enum close ask_all_known(const struct holders *holders, pid_t flusher)
{
    enum close verdict = ask_known(holders, holders->opener, false);

    if (verdict == CLOSE_LAST && flusher != holders->opener)
        verdict = ask_known(holders, flusher, false);
    for (size_t i = 0; verdict == CLOSE_LAST && i < writer_count(holders); i++)
        if (holders->writers[i].process != flusher)
            verdict = ask_known(holders, holders->writers[i].process, true);
    return verdict;
}

static bool stranger_holds(const struct holders *holders, pid_t thread)
{
    bool ours = tgkill(getpid(), thread, 0) == 0;

    return !ours && process_holds(thread, holders->file) > 0;
}

static bool younger_process_holds(const struct holders *holders, pid_t newest)
{
    pid_t born = newest - holders->newest_at_open;
    bool holds = false;

    if (born > 0 && born <= MOST_TRIED && clock_now() - holders->opened_at < YOUNG) {
        for (pid_t id = newest; !holds && id > holders->newest_at_open; id--)
            holds = stranger_holds(holders, id);
        return holds;
    }

    DIR *table = opendir("/proc");

    if (!table)
        return false;
    for (const struct dirent *entry; !holds && (entry = readdir(table));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

        holds = id && process_started(id) >= holders->opened_at_tick && stranger_holds(holders, id);
    }
    closedir(table);
    return holds;
}

/*
 * A descriptor can move to another number, or to a child, behind the back of a pass. But the move
 * ends in a close, and the mover then waits for its FLUSH: so the next pass finds it standing
 * still.
 */
static enum close find_holder(const struct holders *holders, pid_t flusher)
{
    for (unsigned pass = 1;; pass++) {
        pid_t newest = process_newest();
        enum close verdict = ask_all_known(holders, flusher);

        if (verdict != CLOSE_LAST)
            return verdict;
        if (younger_process_holds(holders, newest))
            return CLOSE_NOT_LAST;
        if (pass == MOST_PASSES || (pass > 1 && process_newest() == newest))
            return CLOSE_LAST;
    }
}

static void *run_search(void *argument)
{
    struct search *search = argument;

    search->searcher = gettid();

    enum close verdict = find_holder(&search->holders, search->flusher);

    pthread_mutex_lock(&search->lock);
    search->verdict = verdict;
    search->done = true;
    pthread_cond_signal(&search->ended);

    bool abandoned = search->abandoned;

    pthread_mutex_unlock(&search->lock);
    if (abandoned)
        free(search);
    return NULL;
}

static uint64_t time_run(pthread_t thread)
{
    struct timespec time = {0};
    clockid_t clock;

    if (pthread_getcpuclockid(thread, &clock) == 0)
        clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/*
 * Waits, under the search's lock, until it is done or stuck. One that is only short of a CPU is not
 * stuck: giving up would let the close succeed before the commit, which may yet fail.
 */
static void await_search(struct search *search, pthread_t thread)
{
    for (uint64_t before = 0, after;; before = after) {
        uint64_t deadline = clock_now() + STUCK_AFTER;

        while (!search->done && deadline_wait(&search->ended, &search->lock, deadline))
            continue;
        if (search->done)
            return;

        pid_t searcher = search->searcher;
        bool asleep = searcher && !process_is_runnable(searcher);

        after = time_run(thread);
        if (asleep && after == before)
            return;
    }
}

static enum close find_holder_in_time(const struct holders *holders, pid_t flusher)
{
    struct search *search = malloc(sizeof(*search));
    pthread_t thread;

    if (!search)
        return CLOSE_UNKNOWN;
    *search = (struct search){*holders, flusher, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .verdict = CLOSE_UNKNOWN};
    deadline_init(&search->ended);
    if (thread_start(&thread, run_search, search) < 0) {
        free(search);
        return CLOSE_UNKNOWN;
    }
    pthread_detach(thread);

    pthread_mutex_lock(&search->lock);
    await_search(search, thread);

    enum close verdict = search->verdict;
    bool done = search->done;

    search->abandoned = !done;
    pthread_mutex_unlock(&search->lock);
    if (done)
        free(search);
    return verdict;
}

enum close holders_judge_close(struct holders *holders, pid_t thread)
{
    struct process flusher;

    if (!holders->opener || !process_read(thread, &flusher))
        return CLOSE_UNKNOWN;

    if (flusher.exiting && process_was_killed(thread)) {
        if (takes_part(holders, flusher.id))
            return CLOSE_KILLED;
        holders->bystander_killed = true;
    }
    return find_holder_in_time(holders, thread);
}
