/*
 * Does one small thing for each line of its input, and prints how long they took in microseconds.
 * SIGTERM ends it early, with the figures so far.
 */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dict/base/buffer.h"
#include "tests/bench/tools/tool.h"

#define USAGE                                                              \
    "usage: stopwatch read            open, read and close each\n"         \
    "       stopwatch write FILE      copy FILE, 1 MiB at most, to each\n" \
    "       stopwatch run COMMAND...  run it with each as its last argument"

struct job {
    void (*run)(const struct job *job, char *line);
    struct span content;
    char **command; /* with room for one more argument */
    size_t word_count;
};

static volatile sig_atomic_t stopped;

static void stop(int signal UNUSED)
{
    stopped = true;
}

static struct span read_file(const char *path)
{
    static char content[MIB];
    int fd = open(path, O_RDONLY);
    ssize_t size = fd < 0 ? -1 : read(fd, content, sizeof(content));

    if (size <= 0 || close(fd) < 0)
        err(1, "read %s", path);
    return (struct span){content, (size_t)size};
}

static void job_read(const struct job *job UNUSED, char *line)
{
    read_file(line);
}

static void job_write(const struct job *job, char *line)
{
    int fd = open(line, O_WRONLY | O_CREAT | O_TRUNC, 0644);

    if (fd < 0 || write(fd, job->content.data, job->content.size) != (ssize_t)job->content.size ||
        close(fd) < 0)
        err(1, "write %s", line);
}

static void job_run(const struct job *job, char *line)
{
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status;

    job->command[job->word_count] = line;
    if (posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) ||
        posix_spawnp(&child, job->command[0], &actions, NULL, job->command, environ) ||
        waitpid(child, &status, 0) < 0 || status != 0)
        errx(1, "%s failed for %s", job->command[0], line);
    posix_spawn_file_actions_destroy(&actions);
}

static struct job job_parse(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "read") == 0)
        return (struct job){.run = job_read};
    if (argc == 3 && strcmp(argv[1], "write") == 0)
        return (struct job){.run = job_write, .content = read_file(argv[2])};
    if (argc < 3 || strcmp(argv[1], "run") != 0)
        errx(2, USAGE);

    size_t count = (size_t)argc - 2;
    char **command = memcpy(tool_array(count + 2, sizeof(*argv)), argv + 2, count * sizeof(*argv));

    return (struct job){.run = job_run, .command = command, .word_count = count};
}

static int compare_times(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

static void print_times(uint64_t *times, size_t count)
{
    size_t median = count / 2, p99 = count * 99 / 100;

    qsort(times, count, sizeof(*times), compare_times);
    printf("median %f\np99 %f\n", (double)times[median] / 1e3, (double)times[p99] / 1e3);
}

int main(int argc, char **argv)
{
    struct job job = job_parse(argc, argv);
    CLEANUP(buffer_free) struct buffer times = {0};
    char line[PATH_MAX];

    signal(SIGTERM, stop);
    while (!(stopped && times.size) && fgets(line, sizeof(line), stdin)) {
        line[strcspn(line, "\n")] = '\0';

        uint64_t started = clock_now();

        job.run(&job, line);

        uint64_t time = clock_now() - started;

        buffer_put(&times, (struct span){(char *)&time, sizeof(time)});
    }
    if (buffer_status(&times) < 0 || times.size == 0)
        errx(1, "nothing was timed");
    print_times((uint64_t *)times.data, times.size / sizeof(uint64_t));
    free(job.command);
    return 0;
}
