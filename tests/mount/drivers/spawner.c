#include "tests/mount/drivers/spawner.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static int await(pid_t child)
{
    int status;

    if (child < 0 || waitpid(child, &status, 0) < 0)
        err(1, "cannot run a child");
    return status;
}

/* Go leaves the closing to the exec. Python and Java close everything first, and Java is slow. */
void spawn_bystander(struct random *random)
{
    char name[] = "true", *arguments[] = {name, NULL};
    uint64_t style = random_below(random, 3);
    pid_t child = -1;

    if (style == 0)
        errno = posix_spawnp(&child, name, NULL, NULL, arguments, environ);
    else
        child = fork();
    if (child == 0) {
        if (style == 2)
            usleep(2000);
        closefrom(STDERR_FILENO + 1);
        execvp(name, arguments);
        _exit(1);
    }
    if (await(child) != 0)
        errx(1, "true failed");
}

void write_and_be_killed(const char *path, struct span content)
{
    char shell[] = "sh", flag[] = "-c", script[] = "exec >\"$0\" && cat && kill -KILL $$";
    char target[PATH_MAX], *arguments[] = {shell, flag, script, target, NULL};
    posix_spawn_file_actions_t actions;
    int input[2];
    pid_t child = -1;

    path_format(target, "%s", path);
    if (pipe2(input, O_CLOEXEC) < 0 || posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO) ||
        posix_spawnp(&child, shell, &actions, NULL, arguments, environ))
        errx(1, "cannot start a shell");
    posix_spawn_file_actions_destroy(&actions);
    close(input[0]);
    must(file_feed(input[1], content), "feed the writer of", path);
    close(input[1]);

    int status = await(child);

    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
        errx(1, "the writer of %s ended with status %d", path, status);
}
