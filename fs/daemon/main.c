/*
 * The daemon's life. It forks before it does anything else, since threads do not survive a fork.
 * The child reports its own failures on the terminal, and the parent waits to learn how it fared.
 */
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fs/base/report.h"
#include "fs/daemon/daemon.h"

#define EXIT_USAGE 2

/* The first descriptor after the standard three: the pipe on which the parent waits. */
#define READY_FD 3

/*
 * Left alone, glibc raises its thresholds as large blocks are freed, and keeps their memory. This
 * way each arena keeps at most 4 MiB at its end, which spares middling loads most of their faults.
 */
static void tune_process(void)
{
    struct rlimit files;

    mallopt(M_MMAP_THRESHOLD, (int)MIB);
    mallopt(M_TRIM_THRESHOLD, (int)(4 * MIB));
    if (!getenv("MALLOC_ARENA_MAX"))
        mallopt(M_ARENA_MAX, 4);

    /* Each staged file and answer may hold a spill file open. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void leave_terminal(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    report_to_syslog();
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    close(null);
    if (write(READY_FD, "", 1) < 0)
        report("the command that started the daemon did not wait for it");
    close(READY_FD);
}

static int serve(struct options *options)
{
    static struct daemon daemon;
    struct error error;
    sigset_t stops;
    int received;

    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGHUP);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    tune_process();

    int r = daemon_start(&daemon, options, &error);

    if (r < 0) {
        report(error.message);
    } else {
        if (chdir("/") < 0)
            report("cannot leave the working directory");
        if (!options->foreground)
            leave_terminal();
        sigwait(&stops, &received);
    }
    daemon_stop(&daemon);
    return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int await_child(pid_t child, int ready, const char *mountpoint)
{
    struct statfs facts;
    char byte;
    int status;

    if (read(ready, &byte, 1) != 1) {
        if (waitpid(child, &status, 0) == child && WIFSIGNALED(status))
            report("the daemon was killed while it started");
        return EXIT_FAILURE;
    }
    if (statfs(mountpoint, &facts) < 0 && errno != EACCES) {
        report("the mount does not answer; syslog may say why");
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

static int serve_in_background(struct options *options)
{
    int ready[2];
    pid_t child = pipe(ready) < 0 ? -1 : fork();

    if (child < 0) {
        perror("dictfs: cannot start the daemon");
        return EXIT_FAILURE;
    }
    if (child > 0) {
        close(ready[1]);
        return await_child(child, ready[0], options->mountpoint);
    }

    /* An inherited pipe would keep whoever reads it waiting for as long as the daemon lives. */
    dup2(ready[1], READY_FD);
    fcntl(READY_FD, F_SETFD, FD_CLOEXEC);
    closefrom(READY_FD + 1);
    setsid();
    return serve(options);
}

/* A file of the store must never take the number of a standard stream that was left closed. */
static void fill_standard_streams(void)
{
    int fd;

    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

int main(int argc, char **argv)
{
    CLEANUP(options_free) struct options options = {0};
    struct error error;

    fill_standard_streams();
    report_to_stderr();
    if (options_parse(&options, argc, argv, &error) < 0) {
        report(error.message);
        fputs("Try 'dictfs --help'.\n", stderr);
        return EXIT_USAGE;
    }
    if (options.help || options.version) {
        fputs(options.help ? options_usage : "dictfs " DICTFS_VERSION "\n", stdout);
        return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    return options.foreground ? serve(&options) : serve_in_background(&options);
}
