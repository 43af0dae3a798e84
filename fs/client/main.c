/* dictctl: for the times a person wants more from a mount than an errno. */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "fs/client/command.h"

static const struct command command_load = {LOAD_SYNOPSIS, .program = "dictctl-load"};
static const struct command command_check = {CHECK_SYNOPSIS, .program = "dictctl-check"};

static const struct command *const commands[] = {
    &command_load,     &command_get, &command_join,  &command_history,
    &command_rollback, &command_ls,  &command_check,
};

static enum status print_commands(FILE *out, enum status status)
{
    fputs("usage: dictctl COMMAND [ARGUMENT...]\n\n", out);
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        fprintf(out, "  dictctl %s %s\n      %s\n", commands[i]->name, commands[i]->arguments,
                commands[i]->summary);
    fputs("\nEvery command takes --help and --version. The exit status is 0 for success, 1 for a\n"
          "failure or damage, and 2 for wrong arguments.\n",
          out);
    return status;
}

static enum status run_beside(const char *program, char **argv)
{
    char path[PATH_MAX + NAME_MAX];

    if (!realpath("/proc/self/exe", path))
        return complain_errno(STATUS_FAILED, "/proc/self/exe");
    snprintf(strrchr(path, '/'), NAME_MAX, "/%s", program);
    execv(path, argv);
    return complain_errno(STATUS_FAILED, path);
}

static enum status run(int argc, char **argv)
{
    if (argc < 2)
        return print_commands(stderr, STATUS_MISUSED);
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        return print_commands(stdout, STATUS_DONE);
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
        return print_version();
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return commands[i]->program ? run_beside(commands[i]->program, argv + 1)
                                        : command_run(commands[i], argc - 1, argv + 1);
    return complain(STATUS_MISUSED, "there is no command %s; try --help",
                    excerpt(span_of(argv[1])).text);
}

int main(int argc, char **argv)
{
    return command_exit(run(argc, argv));
}
