/* What dictctl's commands share. Each is a client of a mount, or of a store, like any other. */
#pragma once

#include <getopt.h>

#include "dict/base/buffer.h"

/* Exit statuses. */
enum status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,  /* the work began and failed, or damage was found */
    STATUS_MISUSED = 2, /* the arguments are wrong, or name nothing that the command can work on */
};

struct command {
    const char *name;
    const char *arguments;
    const char *summary;
    const char
        *program; /* if not NULL, this one beside dictctl is the command, and the rest is unused */
    const char *help;
    const struct option *options; /* ending in COMMON_OPTIONS */
    int least_operands, most_operands;

    /* Hears of each option before `run`. May be NULL. */
    enum status (*set)(int option, const char *value);
    enum status (*run)(char *const *operands, int count);
};

// clang-format off
#define COMMON_OPTIONS {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, {0}
// clang-format on

/*
 * These are programs of their own, because linking libcurl takes ten times as long as all the rest
 * of a start.
 */
#define LOAD_SYNOPSIS                                                         \
    .name = "load", .arguments = "[--replace] [OPTION...] DIR [FILE|URL...]", \
    .summary = "Load files into a dictionary as one transaction, and make it if it is absent."
#define CHECK_SYNOPSIS                     \
    .name = "check", .arguments = "STORE", \
    .summary = "Verify every checksum in a store, and name what is damaged."

extern const struct command command_get, command_join, command_history, command_rollback,
    command_ls;

/* `argv` starts with the command's name. */
enum status command_run(const struct command *command, int argc, char **argv);

/* Flushes the output, and returns what main should. */
int command_exit(enum status status);

enum status print_version(void);

/* Prints a line on stderr, and returns `status`. */
enum status complain(enum status status, const char *format, ...) PRINTF(2, 3);

/* The same for a system call that has just failed on `path`. */
enum status complain_errno(enum status status, const char *path);
