#include "fs/upload/last_close.h"

#include <errno.h>
#include <unistd.h>

#include "dict/base/deadline.h"

/* A bystander that sleeps or computes for this long is not about to exec. */
#define SPAWN_TIME (250 * MILLISECOND)

/* However little of a CPU it gets. */
#define LONGEST_SPAWN (10 * SECOND)

void holders_init(struct holders *holders, struct file_identity file, pid_t opener, bool exact)
{
    struct process process;

    *holders = (struct holders){
        .judging = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .facts = {.file = file, .exact = exact},
    };
    if (!process_read(opener, &process)) {
        holders->unwatched = true;
        return;
    }
    holders->opening = (struct file_writer){opener, process.id, process.parent};
    holders->facts.opener = process.id;
    holders->facts.descriptors_at_open = process_descriptor_count(opener);
    holders->facts.newest_at_open = process_newest();
    holders->facts.opened_at = clock_now();
    holders->facts.opened_at_tick = process_clock();
}

void holders_free(struct holders *holders)
{
    free(holders->facts.writers);
}

static bool takes_part(const struct holder_facts *facts, pid_t process)
{
    for (size_t i = 0; i < facts->writer_count; i++)
        if (facts->writers[i].process == process || facts->writers[i].parent == process)
            return true;
    return facts->opener == process;
}

/* A writer that has gone had its FLUSH judged first. One of each parent stays, to name it. */
static void forget_gone_writers(struct holder_facts *facts)
{
    size_t kept = 0;

    for (size_t i = 0; i < facts->writer_count; i++) {
        struct file_writer writer = facts->writers[i];
        bool has_sibling = false;

        for (size_t j = 0; j < kept; j++)
            has_sibling |= facts->writers[j].parent == writer.parent;
        if (process_has_thread(writer.process) || (!has_sibling && process_exists(writer.parent)))
            facts->writers[kept++] = writer;
    }
    facts->writer_count = kept;
}

static int make_room(struct holders *holders)
{
    struct holder_facts *facts = &holders->facts;

    if (facts->writer_count < holders->capacity)
        return 0;
    forget_gone_writers(facts);
    if (facts->writer_count < holders->capacity / 2)
        return 0;

    size_t capacity = MAX(2 * holders->capacity, 4);
    struct file_writer *writers = reallocarray(facts->writers, capacity, sizeof(*writers));

    if (!writers)
        return -ENOMEM;
    facts->writers = writers;
    holders->capacity = capacity;
    return 0;
}

int holders_add_writer(struct holders *holders, pid_t thread)
{
    struct holder_facts *facts = &holders->facts;
    struct process process = {.id = thread};
    HOLD(&holders->lock);

    for (size_t i = 0; i < facts->writer_count; i++)
        if (facts->writers[i].thread == thread)
            return 0;
    if (thread && thread == holders->opening.thread)
        process = (struct process){holders->opening.process, .parent = holders->opening.parent};
    else if (!process_read(thread, &process))
        holders->unwatched = true;
    for (size_t i = 0; i < facts->writer_count; i++)
        if (facts->writers[i].process == process.id) {
            facts->writers[i].thread = thread;
            return 0;
        }

    int r = make_room(holders);

    if (r < 0)
        return r;
    facts->writers[facts->writer_count++] =
        (struct file_writer){thread, process.id, process.parent};
    holders->events++;
    return 0;
}

/* These close each file that arrives whole. When the connection breaks they exit, and with 0. */
static bool serves_uploads(const struct process *process)
{
    static const char *const names[] = {"sftp-server", "scp", "sshd", "sshd-session"};

    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (strcmp(process->name, names[i]) == 0)
            return true;
    return false;
}

/* Notes what the caller's own state tells. Returns false if that settles the verdict. */
static bool enter(struct holders *holders, pid_t thread, const struct process *caller,
                  enum close *verdict)
{
    bool killed = caller->exiting ? process_was_killed(thread) : caller->doomed;
    HOLD(&holders->lock);
    bool is_opener = caller->id == holders->facts.opener;
    bool is_bystander = !takes_part(&holders->facts, caller->id);

    holders->facts.opener_closes += is_opener;
    if (is_bystander && killed)
        holders->bystander_killed = true;
    else if (killed || (is_opener && caller->exiting && serves_uploads(caller)))
        holders->killed = true;

    /* The judge at work may be waiting for this very process to get through its exec. */
    if (is_bystander && (holders->judges || holders->ended)) {
        holders->events++;
        *verdict = CLOSE_NOT_LAST;
        return false;
    }
    holders->judges++;
    return true;
}

/* A spawned child has a copy of each descriptor, until it has called exec or closed them. */
struct spawn_watch {
    struct pending_closes *closes;
    pid_t child;
    uint64_t since, looked_at, asleep, cpu_time;
};

/* Returns whether the holder may still be such a child, after a short wait. */
static bool await_spawn(struct spawn_watch *watch, pid_t child)
{
    uint64_t now = clock_now(), cpu_time = process_cpu_time(child);
    struct process process;

    if (watch->child != child)
        *watch = (struct spawn_watch){watch->closes, child, watch->since ?: now, now, 0, cpu_time};

    /* It closes its copies one by one, and may sleep only because we are slow with another. */
    if (process_read(child, &process) && process.asleep &&
        !pending_closes_have(watch->closes, child))
        watch->asleep += now - watch->looked_at;
    watch->looked_at = now;
    if (watch->asleep > SPAWN_TIME || cpu_time > watch->cpu_time + SPAWN_TIME ||
        now - watch->since > LONGEST_SPAWN)
        return false;
    usleep(
        (useconds_t)(CLAMP((now - watch->since) / 4, MILLISECOND / 10, 10 * MILLISECOND) / 1000));
    return true;
}

/* A standard stream was handed to the child on purpose. */
static bool may_be_spawning(const struct holders *holders, pid_t caller, struct holder found)
{
    return found.status == HOLDER_FOUND && found.descriptor > STDERR_FILENO &&
           found.process != holders->keeper && takes_part(&holders->facts, caller) &&
           !takes_part(&holders->facts, found.process);
}

static enum close verdict_of(const struct holders *holders, enum holder_status status)
{
    if (holders->killed || status == HOLDER_KILLED)
        return CLOSE_KILLED;
    if (status == HOLDER_UNKNOWN)
        return CLOSE_UNKNOWN;
    return status == HOLDER_FOUND ? CLOSE_NOT_LAST : CLOSE_LAST;
}

/* Searches until a search is not overtaken by events. The lock is let go while it runs. */
static enum close judge(struct holders *holders, const struct pending_close *pending,
                        const struct process *process)
{
    struct spawn_watch watch = {.closes = pending->closes};
    HOLD(&holders->lock);
    struct holder found = {0};

    for (bool again = true; again && !holders->ended && !holders->killed;) {
        uint64_t events = holders->events;

        found = holder_search(&holders->facts, &holders->lock, pending->thread, process);
        holders->killed |= found.status == HOLDER_KILLED;
        if (found.status == HOLDER_FOUND && found.process == holders->facts.opener)
            holders->facts.redirected = found.descriptor <= STDERR_FILENO;

        again = may_be_spawning(holders, process->id, found);
        if (again) {
            pthread_mutex_unlock(&holders->lock);
            again = await_spawn(&watch, found.process);
            pthread_mutex_lock(&holders->lock);
            if (!again)
                holders->keeper = found.process;
        }

        /* A process that takes part and still holds the file will have its own close judged. */
        if (found.status != HOLDER_FOUND || !takes_part(&holders->facts, found.process))
            again |= events != holders->events;
    }

    enum close verdict = verdict_of(holders, found.status);

    holders->ended |= verdict == CLOSE_LAST;
    holders->judges--;
    return verdict;
}

enum close holders_judge_close(struct holders *holders, const struct pending_close *pending)
{
    struct process process;
    enum close verdict;

    if (!holders->facts.opener)
        return CLOSE_UNKNOWN;
    if (!process_read(pending->thread, &process)) {
        HOLD(&holders->lock);

        /* With nothing written, it was most likely the one who was meant to write. */
        if (!holders->facts.writer_count)
            holders->unwatched = true;
        return CLOSE_UNKNOWN;
    }
    if (!enter(holders, pending->thread, &process, &verdict))
        return verdict;

    HOLD(&holders->judging);
    return judge(holders, pending, &process);
}

bool holders_close_abandoned(struct holders *holders, pid_t thread)
{
    struct process caller;

    if (!process_read(thread, &caller) || caller.exiting || !(caller.doomed || caller.interrupted))
        return false;

    HOLD(&holders->lock);
    return takes_part(&holders->facts, caller.id);
}
