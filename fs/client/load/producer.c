/* A shell command as a source. Its output ends only when it has exited with 0. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fs/client/load/source.h"

#define EXIT_POLL_MICROSECONDS 2000

struct producer {
    struct source source;
    int output;
    pid_t pid; /* 0 once it has been waited for */
    unsigned timeout;
};

static int stalled(const struct producer *producer, struct error *error)
{
    return error_set(error, -ETIMEDOUT, "it has stalled for %u seconds", producer->timeout);
}

static int await_exit(struct producer *producer, struct error *error)
{
    const uint64_t deadline = clock_now() + producer->timeout * SECOND;
    int status;
    pid_t ended;

    while ((ended = waitpid(producer->pid, &status, producer->timeout ? WNOHANG : 0)) == 0) {
        if (clock_now() > deadline)
            return stalled(producer, error);
        usleep(EXIT_POLL_MICROSECONDS);
    }
    if (ended < 0)
        return error_set(error, -errno, "%s", strerror(errno));
    producer->pid = 0;
    if (WIFSIGNALED(status))
        return error_set(error, -ECHILD, "it was killed by signal %d", WTERMSIG(status));
    if (WEXITSTATUS(status) != 0)
        return error_set(error, -ECHILD, "it exited with status %d", WEXITSTATUS(status));
    return 0;
}

static ssize_t producer_read(struct source *source, char *into, size_t most, struct error *error)
{
    struct producer *producer = CONTAINER_OF(source, struct producer, source);
    struct pollfd wanted = {.fd = producer->output, .events = POLLIN};

    if (producer->timeout && poll(&wanted, 1, (int)producer->timeout * 1000) == 0)
        return stalled(producer, error);

    ssize_t got = read(producer->output, into, most);

    if (got < 0)
        return error_set(error, -errno, "%s", strerror(errno));
    return got > 0 || !producer->pid ? got : await_exit(producer, error);
}

static void producer_free(struct source *source)
{
    struct producer *producer = CONTAINER_OF(source, struct producer, source);

    if (producer->pid)
        kill(producer->pid, SIGTERM);
    close(producer->output);
    free(producer);
}

/* Returns an errno, as posix_spawn does. */
static int spawn(const char *command, int output, pid_t *pid)
{
    const char *const arguments[] = {"sh", "-c", command, NULL};
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);

    if (code != 0)
        return code;

    /* If this were inherited as ignored, there would be no exit status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    code = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (code == 0)
        code = posix_spawn(pid, "/bin/sh", &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

int source_open_command(const char *command, unsigned timeout, struct source **result,
                        struct error *error)
{
    CLEANUP(freep) struct producer *producer = calloc(1, sizeof(*producer));
    int ends[2];

    if (!producer || pipe2(ends, O_CLOEXEC) < 0)
        return error_set(error, -errno, "%s", strerror(errno));

    int code = spawn(command, ends[1], &producer->pid);

    close(ends[1]);
    if (code != 0) {
        close(ends[0]);
        return error_set(error, -code, "%s", strerror(code));
    }
    producer->source =
        (struct source){.read = producer_read, .free = producer_free, .name = "output"};
    producer->output = ends[0];
    producer->timeout = timeout;
    *result = &TAKE(producer)->source;
    return 0;
}
