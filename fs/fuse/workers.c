#include "fs/fuse/workers.h"

#include <errno.h>
#include <fuse_lowlevel.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dict/base/deadline.h"
#include "dict/base/pool.h"
#include "fs/base/machine.h"

/* Wakes a listener from its read. Nothing else sends it, and it is harmless if something does. */
#define WAKE_SIGNAL SIGURG

/* Until it ends, a thread keeps its stack, and malloc keeps scattered blocks for it. */
#define MOST_RESTING 32
#define LONGEST_REST (2 * SECOND)

#define MOST_HEAVY 8
#define LARGE_REQUEST (16 * KIB)

/* The largest write that kernel_negotiate allows, and ample room for its headers. */
#define BUFFER_SIZE (MIB + 64 * KIB)

struct worker {
    struct workers *workers;
    pthread_t thread;
    struct link link;
    struct fuse_buf buffer;
    bool heavy, has_listened;
};

static void *work(void *argument);

static int spawn_worker(struct workers *workers)
{
    pthread_t thread;
    int r = thread_start(&thread, work, workers);

    if (r == 0) {
        pthread_detach(thread);
        workers->count++;
        workers->summoned = true;
    }
    return r;
}

/*
 * Left to libfuse, the buffer would come from malloc, and in time from pages that a load has used.
 * Each resting worker would then keep a mebibyte resident, of which it needs a page.
 */
static int receive(struct worker *worker)
{
    if (!worker->buffer.mem) {
        void *memory =
            mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        if (memory == MAP_FAILED)
            return -ENOMEM;
        worker->buffer.mem = memory;
    }
    return fuse_session_receive_buf(worker->workers->session, &worker->buffer);
}

static void drop_buffer(struct worker *worker)
{
    if (worker->buffer.mem)
        munmap(TAKE(worker->buffer.mem), BUFFER_SIZE);
    worker->workers->heavy -= worker->heavy;
    worker->heavy = false;
}

/* Faulting a buffer in again halves the speed of a write, so a few workers may keep theirs. */
static void keep_or_drop_buffer(struct worker *worker)
{
    if (worker->heavy)
        return;
    if (worker->workers->heavy < MOST_HEAVY) {
        worker->workers->heavy++;
        worker->heavy = true;
    } else {
        drop_buffer(worker);
    }
}

/* False if no call came for a long time. */
static bool rest(struct worker *worker)
{
    struct workers *workers = worker->workers;
    bool was_called;

    if (worker->heavy)
        drop_buffer(worker);
    workers->resting++;
    was_called = deadline_wait(&workers->needed, &workers->lock, clock_now() + LONGEST_REST);
    workers->resting--;
    workers->summoned = false;
    return was_called;
}

/* Rests until a listener is needed. False if this worker should end instead. */
static bool start_listening(struct worker *worker, bool after_large_request)
{
    struct workers *workers = worker->workers;
    bool may_rest = true;
    HOLD(&workers->lock);

    if (!worker->has_listened)
        workers->summoned = false;
    worker->has_listened = true;
    if (after_large_request)
        keep_or_drop_buffer(worker);
    while (!workers->stopping && workers->listening >= workers->most_listening) {
        if (!may_rest || workers->resting >= MOST_RESTING)
            return false;
        may_rest = rest(worker);
    }
    if (workers->stopping)
        return false;
    link_append(&workers->listeners, &worker->link);
    workers->listening++;
    return true;
}

static void ensure_listener(struct workers *workers)
{
    if (workers->listening > 0 || workers->summoned || workers->stopping)
        return;
    if (workers->resting) {
        workers->summoned = true;
        pthread_cond_signal(&workers->needed);
    } else if (workers->count < workers->most + workers->waiting) {
        spawn_worker(workers); /* failing that, requests wait for one of us */
    }
}

static void stop_listening(struct worker *worker)
{
    HOLD(&worker->workers->lock);

    link_remove(&worker->link);
    worker->workers->listening--;
    ensure_listener(worker->workers);
}

static void exit_worker(struct worker *worker)
{
    HOLD(&worker->workers->lock);

    drop_buffer(worker);
    worker->workers->count--;
    pthread_cond_signal(&worker->workers->ended);
}

static void *work(void *argument)
{
    struct worker worker = {.workers = argument, .thread = pthread_self()};
    struct fuse_session *session = worker.workers->session;
    sigset_t wake;
    int size = 0;

    sigemptyset(&wake);
    sigaddset(&wake, WAKE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &wake, NULL);

    while (start_listening(&worker, size > (int)LARGE_REQUEST)) {
        size = receive(&worker);
        stop_listening(&worker);
        if (size > 0) {
            fuse_session_process_buf(session, &worker.buffer);

            /* libfuse has refused INIT, and the mount would fail every call. */
            if (fuse_session_exited(session))
                kill(getpid(), SIGTERM);
        } else if (size == -ENOMEM) {
            usleep(10000);
        } else if (size != -EINTR) {
            kill(getpid(), SIGTERM);
            break;
        }
    }
    exit_worker(&worker);
    return NULL;
}

static void ignore(UNUSED int signal)
{
}

void workers_init(struct workers *workers, size_t most)
{
    size_t cpus = machine_cpus();

    *workers = (struct workers){
        .most = most,
        .most_listening = CLAMP(cpus, 2, MOST_HEAVY),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    deadline_init(&workers->needed);
    deadline_init(&workers->ended);
    link_init(&workers->listeners);
}

int workers_start(struct workers *workers, struct fuse_session *session)
{
    HOLD(&workers->lock);

    sigaction(WAKE_SIGNAL, &(struct sigaction){.sa_handler = ignore}, NULL);
    workers->session = session;
    return spawn_worker(workers);
}

bool workers_begin_wait(struct workers *workers)
{
    HOLD(&workers->lock);

    if (workers->stopping)
        return false;
    workers->waiting++;
    ensure_listener(workers);
    return true;
}

void workers_end_wait(struct workers *workers)
{
    HOLD(&workers->lock);

    workers->waiting--;
}

void workers_stop(struct workers *workers)
{
    HOLD(&workers->lock);

    while (workers->waiting)
        deadline_wait(&workers->ended, &workers->lock, clock_now() + 10 * MILLISECOND);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->needed);

    /* A signal that comes just before the read is lost, so keep sending it. */
    while (workers->count) {
        FOR_EACH (struct worker, listener, &workers->listeners)
            pthread_kill(listener->thread, WAKE_SIGNAL);
        deadline_wait(&workers->ended, &workers->lock, clock_now() + 10 * MILLISECOND);
    }
}
