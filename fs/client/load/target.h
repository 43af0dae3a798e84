/*
 * The dictionary that a load goes to. One that is absent is made under a passing name and renamed
 * once it has its rows, so that no reader takes its emptiness for misses.
 */
#pragma once

#include "fs/client/client.h"

/* Each function complains if it fails. */
struct target {
    const char *path;
    char full_path[PATH_MAX]; /* with no links */
    int fd;
    const struct draft *draft; /* NULL unless it is being made */
};

/* `schema_path` may be NULL, and matters only to a dictionary that is absent. */
enum status target_open(struct target *target, const char *path, const char *schema_path);
enum status target_publish(struct target *target);

/* Drops a dictionary that was made and not published. */
void target_close(struct target *target);
