#include "fs/client/command.h"

#include <stdarg.h>
#include <stdio.h>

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

enum status print_version(void)
{
    puts("dictctl " DICTFS_VERSION);
    return STATUS_DONE;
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

enum status command_run(const struct command *command, int argc, char **argv)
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

int command_exit(enum status status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        status = complain_errno(STATUS_FAILED, "standard output");
    return (int)status;
}
