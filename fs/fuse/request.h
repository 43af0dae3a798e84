/* Who is asking. The kernel checks permissions; this is for what a file's mode cannot say. */
#pragma once

#include "dict/catalog/dictionary.h"

struct mounted_dictionary;
struct node;

struct request {
    struct mount *mount;
    struct fuse_req *reply_to;
    uid_t user;
    gid_t group;
    mode_t umask; /* of a request that creates something; the kernel has not applied it */
    pid_t thread; /* 0 if we cannot see the caller */

    /* The caller's other groups, read when first needed. */
    bool has_groups;
    size_t group_count;
    gid_t *groups;
};

struct request request_of(struct fuse_req *reply_to);
void request_free(struct request *request);

/* Whether the caller has R_OK or W_OK. */
bool request_may(struct request *request, struct access access, mode_t wanted);

/* Whether the caller is root, or the user who mounted. */
bool request_is_privileged(const struct request *request);

/* Who causes an event, and where. It goes in the mount's log, and in the dictionary's if any. */
struct log_source {
    struct mount *mount;
    struct mounted_dictionary *mounted;
    uid_t user;
    bool personal; /* other users do not see the lines */
};

void log_event(struct log_source source, const char *format, ...) PRINTF(2, 3);

/* Logs, for the caller alone, why something in `folder` failed, and returns `code`. */
int request_refuse(const struct request *request, const struct node *folder, int code,
                   const char *format, ...) PRINTF(4, 5);
