/* dictctl: for the times a person wants more from a mount than an errno. */
#include <stdarg.h>
#include <stdio.h>

#include "fs/client/command.h"

static const struct command *const commands[] = {
    &command_load,
    &command_join,
    &command_ls,
    &command_check,
};

enum status complain(enum status status, const char *format, ...)
{
    va_list arguments;

    fputs("dictctl: ", stderr);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    return status;
}

enum status complain_errno(enum status status, const char *path)
{
    return complain(status, "%s: %s", path, strerror(errno));
}

static enum status print_version(void)
{
    puts("dictctl " DICTFS_VERSION);
    return STATUS_DONE;
}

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

static enum status print_help(const struct command *command)
{
    printf("usage: dictctl %s %s\n\n%s\n\n%s", command->name, command->arguments, command->summary,
           command->help);
    return STATUS_DONE;
}

static enum status refuse_usage(const struct command *command)
{
    fprintf(stderr, "usage: dictctl %s %s\n", command->name, command->arguments);
    return STATUS_MISUSED;
}

static enum status run_command(const struct command *command, int argc, char **argv)
{
    for (int option; (option = getopt_long(argc, argv, "hV", command->options, NULL)) >= 0;) {
        if (option == 'h')
            return print_help(command);
        if (option == 'V')
            return print_version();
        if (option == '?' || command->set(option, optarg) != STATUS_DONE)
            return refuse_usage(command);
    }

    int count = argc - optind;

    if (count < command->least_operands || count > command->most_operands)
        return refuse_usage(command);
    return command->run(argv + optind, count);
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
            return run_command(commands[i], argc - 1, argv + 1);
    return complain(STATUS_MISUSED, "there is no command %s; try --help",
                    excerpt(span_of(argv[1])).text);
}

int main(int argc, char **argv)
{
    enum status status = run(argc, argv);

    if (fflush(stdout) != 0 || ferror(stdout))
        status = complain_errno(STATUS_FAILED, "standard output");
    return (int)status;
}
