/*
 * What --if-changed remembers: for each URL that was loaded into a dictionary, the condition that
 * asks for a newer file. It is one file of the caller's for each dictionary, with lines of a
 * digest, a blank and a condition. The digest is of the URL, which may hold a password, and of the
 * dictionary's id, so a dictionary that was made anew has seen nothing.
 */
#pragma once

#include "fs/client/load/download.h"

struct seen {
    char *path;
    uint64_t id;
    struct buffer lines;
};

/* `dictionary` is open, and is or will be at `path`. */
int seen_open(struct seen *seen, int dictionary, const char *path, struct error *error);
void seen_free(struct seen *seen);

struct condition seen_get(const struct seen *seen, const char *request);
void seen_set(struct seen *seen, const char *request, const struct condition *condition);
void seen_clear(struct seen *seen);
int seen_save(const struct seen *seen, struct error *error);
