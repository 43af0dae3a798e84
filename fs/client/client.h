/* Reaching a mount through its files. Functions that return an int set errno and give -1. */
#pragma once

#include <limits.h>

#include "fs/client/command.h"
#include "fs/share/descriptor.h"

#define TAG_SIZE 32

/* Opens a folder of a mount that has this entry, or complains that `path` is not `what`. */
int client_open(const char *path, const char *entry, const char *what);
int client_open_dictionary(const char *path);

/* Opens a FILE operand, where `-` is the standard input, or complains. */
int client_open_input(const char *path);

int client_write(int fd, struct span bytes);

/* Replaces `out` with a file's bytes, and puts a NUL past their end. */
int client_read(int folder, const char *path, struct buffer *out);

/*
 * A file of ours in a dictionary's folder. There is one at a time, under a name that nobody else
 * uses, and it is removed if a signal ends the process.
 */
struct scratch {
    int dictionary;
    char tag[TAG_SIZE];  /* the part of its name that is unique */
    char path[PATH_MAX]; /* FOLDER/.TAG[.ENDING], within the dictionary */
};

const struct scratch *scratch_name(int dictionary, const char *folder, const char *ending);
int scratch_create(const struct scratch *scratch);
void scratch_remove(const struct scratch *scratch);

/* What a line of the log says of the file, from its ending on; or NULL if it is about another. */
const char *scratch_message(const struct scratch *scratch, const char *line);

/* Says why a call on the file has just failed, in the log's words if it has any. */
enum status scratch_complain(const struct scratch *scratch, const char *dictionary_path);

/* Likewise a dictionary of ours, in the root of a mount. */
struct draft {
    int mount;
    char name[1 + TAG_SIZE];
};

/* Complains, and returns NULL, if it cannot be made. `path` is what it is to become. */
const struct draft *draft_make(int mount, const char *path);
void draft_remove(const struct draft *draft);
