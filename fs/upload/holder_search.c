/*
 * A descriptor spreads by inheritance, so besides the opener and the writers only a process that is
 * younger than the file can hold it. That keeps the search short on a crowded machine.
 */
#include "fs/upload/holder_search.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "dict/base/deadline.h"
#include "dict/base/pool.h"

/* Up to this many new ids are tried one by one, which is quicker than listing /proc. */
#define MOST_TRIED 8192

/* In so short a time the ids cannot have gone full circle. */
#define YOUNG SECOND

#define MOST_PASSES 4

/* Looking at a descriptor takes 2 us. A table with more than this many may be sampled. */
#define LARGE_TABLE 256
#define SAMPLE_SIZE 48

/* A search that has slept for so long is waiting for an exec, which is waiting for us. */
#define STUCK_AFTER SECOND

/* A search runs on a thread of its own, which may be left behind. The last to leave frees it. */
struct search {
    struct holder_facts facts;
    pid_t thread;
    struct process caller;
    _Atomic pid_t searcher; /* 0 until the thread runs */

    pthread_mutex_t lock;
    pthread_cond_t ended;
    struct holder found;
    bool done, abandoned;

    struct file_writer writers[];
};

static struct holder holder_of(pid_t process, int descriptor)
{
    if (descriptor >= 0)
        return (struct holder){HOLDER_FOUND, process, descriptor};
    return (struct holder){.status = descriptor == -ENOENT ? HOLDER_NONE : HOLDER_UNKNOWN};
}

/*
 * Whether the opener's count of descriptors shows that it has closed the file and kept no copy. A
 * shell that undoes a redirection has one more at that moment: the stream that it had saved.
 */
static bool count_shows_close(const struct search *search, bool may_be_redirected)
{
    const struct holder_facts *facts = &search->facts;
    size_t count = facts->writer_count ? process_descriptor_count(search->thread) : 0;

    if (count && may_be_redirected && facts->redirected)
        return count <= facts->descriptors_at_open;
    return count && facts->opener_closes == 1 && count < facts->descriptors_at_open;
}

/* A copy has either a small number that its maker chose, or the lowest one that was free. */
static int sample_descriptors(const struct search *search)
{
    const struct holder_facts *facts = &search->facts;
    int r = process_find_descriptor_in(search->thread, facts->file, 0, SAMPLE_SIZE);

    if (r != -ENOENT)
        return r;
    if (!count_shows_close(search, true))
        return process_find_descriptor(search->thread, facts->file);
    return process_find_descriptor_in(search->thread, facts->file,
                                      facts->descriptors_at_open - SAMPLE_SIZE / 2, SAMPLE_SIZE);
}

static struct holder ask_caller(const struct search *search)
{
    const struct holder_facts *facts = &search->facts;
    bool is_opener = search->caller.id == facts->opener;
    int r;

    if (search->caller.exiting)
        r = -ENOENT;
    else if (is_opener && !facts->exact && facts->descriptors_at_open > LARGE_TABLE &&
             process_is_inspectable(search->thread))
        r = sample_descriptors(search);
    else
        r = process_find_descriptor(search->thread, facts->file);

    /* sftp-server, for one, forbids inspection. */
    if (r == -EACCES && is_opener && search->caller.threads == 1 &&
        count_shows_close(search, false))
        r = -ENOENT;
    return holder_of(search->caller.id, r);
}

/* Asks a process that is known to have had the file. */
static struct holder ask_known(const struct search *search, pid_t id, bool wrote)
{
    int r = process_find_descriptor(id, search->facts.file);
    struct process process;

    if (r >= 0 || (r == -ENOENT && !wrote) || !process_read(id, &process) || !process.exiting)
        return holder_of(id, r);

    /* When a whole pipeline is killed, the writer's own FLUSH may be yet to come. */
    return (struct holder){.status = wrote && process_was_killed(id) ? HOLDER_KILLED : HOLDER_NONE};
}

static struct holder ask_all_known(const struct search *search)
{
    const struct holder_facts *facts = &search->facts;
    struct holder found = {0};

    if (facts->opener != search->caller.id)
        found = ask_known(search, facts->opener, false);
    if (found.status == HOLDER_NONE)
        found = ask_caller(search);
    for (size_t i = 0; found.status == HOLDER_NONE && i < facts->writer_count; i++)
        if (facts->writers[i].process != search->caller.id)
            found = ask_known(search, facts->writers[i].process, true);
    return found;
}

/* One that cannot be inspected counts only if it is a child of the opener. */
static struct holder ask_younger(const struct search *search, pid_t id)
{
    int r = id == search->caller.id ? -ENOENT : process_find_descriptor(id, search->facts.file);
    struct process process;

    if (r == -EACCES &&
        (!process_read(id, &process) || process.exiting || process.parent != search->facts.opener))
        r = -ENOENT;
    return holder_of(id, r);
}

/* Whether every process younger than the file has one of a few ids, which end at `newest`. */
static bool ids_tell_age(const struct holder_facts *facts, pid_t newest)
{
    pid_t born = newest - facts->newest_at_open;

    return newest && born >= 0 && born <= MOST_TRIED && clock_now() - facts->opened_at < YOUNG;
}

static struct holder ask_all_younger(const struct search *search, pid_t newest)
{
    const struct holder_facts *facts = &search->facts;
    struct holder found = {0};

    if (ids_tell_age(facts, newest)) {
        for (pid_t id = newest; found.status == HOLDER_NONE && id > facts->newest_at_open; id--)
            if (process_exists(id))
                found = ask_younger(search, id);
        return found;
    }

    DIR *table = opendir("/proc");

    if (!table)
        return found;
    for (const struct dirent *entry; found.status == HOLDER_NONE && (entry = readdir(table));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

        if (id && id != search->caller.id && process_started(id) >= facts->opened_at_tick)
            found = ask_younger(search, id);
    }
    closedir(table);
    return found;
}

/*
 * A descriptor can move to another number, or to a child, behind the back of a pass. But the move
 * ends in a close, and the mover then waits for its FLUSH: so the next pass finds it standing
 * still, or the FLUSH makes our caller search again.
 */
static struct holder find_holder(const struct search *search)
{
    for (unsigned pass = 1;; pass++) {
        pid_t newest = process_newest();
        struct holder found = ask_all_known(search);

        if (found.status == HOLDER_NONE)
            found = ask_all_younger(search, newest);
        if (found.status != HOLDER_NONE || pass == MOST_PASSES ||
            (pass > 1 && process_newest() == newest))
            return found;
    }
}

/*
 * Whether only the caller can hold the file, and it stands still. Inspecting it then cannot block,
 * so one look will do, with no thread.
 */
static bool caller_is_alone(const struct search *search)
{
    const struct holder_facts *facts = &search->facts;
    const struct process *caller = &search->caller;

    if (caller->id != facts->opener || caller->threads != 1 || caller->in_exec)
        return false;
    for (size_t i = 0; i < facts->writer_count; i++)
        if (facts->writers[i].process != caller->id)
            return false;

    pid_t newest = process_newest();

    if (!ids_tell_age(facts, newest))
        return false;
    for (pid_t id = newest; id > facts->newest_at_open; id--)
        if (process_exists(id))
            return false;
    return newest == facts->newest_at_open || process_newest() == newest;
}

static void *run_search(void *argument)
{
    struct search *search = argument;

    search->searcher = gettid();

    struct holder found = find_holder(search);

    pthread_mutex_lock(&search->lock);
    search->found = found;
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

/* Takes over the search. */
static struct holder find_holder_in_time(struct search *search)
{
    pthread_t thread;

    if (caller_is_alone(search)) {
        struct holder found = ask_caller(search);

        free(search);
        return found;
    }
    if (thread_start(&thread, run_search, search) < 0) {
        free(search);
        return (struct holder){.status = HOLDER_UNKNOWN};
    }
    pthread_detach(thread);

    pthread_mutex_lock(&search->lock);
    await_search(search, thread);

    struct holder found = search->found;
    bool done = search->done;

    search->abandoned = !done;
    pthread_mutex_unlock(&search->lock);
    if (done)
        free(search);
    return found;
}

struct holder holder_search(const struct holder_facts *facts, pthread_mutex_t *lock, pid_t thread,
                            const struct process *caller)
{
    struct search *search = malloc(sizeof(*search) + facts->writer_count * sizeof(*facts->writers));

    if (!search)
        return (struct holder){.status = HOLDER_UNKNOWN};
    *search = (struct search){*facts, thread, *caller, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .found.status = HOLDER_UNKNOWN};
    deadline_init(&search->ended);
    search->facts.writers = search->writers;
    for (size_t i = 0; i < facts->writer_count; i++)
        search->writers[i] = facts->writers[i];

    pthread_mutex_unlock(lock);

    struct holder found = find_holder_in_time(search);

    pthread_mutex_lock(lock);
    return found;
}
