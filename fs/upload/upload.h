/*
 * An upload is one transaction: all that is written to one open file.
 *
 *     open --last close--> done
 *       `--last close--> parked --rename--> done      a staged file; an answer stays parked
 *
 * It can fail at any point, and then repeats its error to every later call. Each sort of upload is
 * a struct that starts with this one.
 */
#pragma once

#include "dict/base/buffer.h"
#include "dict/base/link.h"
#include "fs/base/quota.h"
#include "fs/fuse/request.h"
#include "fs/upload/last_close.h"

struct stat;
struct upload;

/* `size`, `bytes` and `clear` are needed, one way to write, and `park` or `commit` or both. */
struct upload_type {
    size_t size;
    bool personal; /* it changes nothing, and its log lines are for its writer alone */
    int (*start)(struct upload *upload, const struct node *node, struct error *error);
    int (*write)(struct upload *upload, struct span bytes, struct error *error);

    /* For a temporary file, which behaves as an ordinary one. */
    int (*write_at)(struct upload *upload, uint64_t offset, struct span bytes, struct error *error);
    void (*read)(struct upload *upload, uint64_t offset, size_t size, struct buffer *out);

    int (*park)(struct upload *upload, struct error *error);
    int (*commit)(struct upload *upload, struct error *error);
    uint64_t (*bytes)(const struct upload *upload); /* in memory and spill files */

    /* Frees what the upload holds. It may come twice, or without a start. */
    void (*clear)(struct upload *upload);
};

struct upload_plan {
    const struct upload_type *type;
    struct mounted_dictionary *mounted;
    int flags;  /* of the open */
    bool named; /* its user finds it by name while it is open, and for a moment after */
    bool
        must_see_kills; /* part of it would do harm, so it refuses writers that cannot be watched */
    uint64_t subject;   /* for upload_reserve, if it is known before the start */
    uint64_t park_time; /* the seconds that it waits, parked; 0 to commit at the last close */
};

enum upload_state {
    UPLOAD_OPEN,
    UPLOAD_PARKED,
    UPLOAD_DONE,
    UPLOAD_FAILED,
};

struct upload {
    const struct upload_type *type;
    const struct kind *kind; /* of its node */
    struct log_source source;
    char *label; /* the name that it was written under */
    uint64_t folder, inode;
    uint32_t serial; /* of its node */
    bool must_see_kills;
    uint64_t park_time;
    _Atomic uint64_t size; /* what was written; its type may change that when it parks */
    _Atomic enum upload_state state;
    _Atomic int failure;
    _Atomic bool flushed; /* since the last write */
    struct holders holders;
    _Atomic pid_t closing_thread, renaming_thread; /* that waits for its commit, or 0 */

    pthread_mutex_t lock;
    int flags;
    unsigned opens;
    bool stops_caching; /* it has begun a change of its dictionary's name cache */
    struct claim name_claim, bytes_claim;

    /* Under the table's lock. */
    struct link link;
    struct upload *next_named;
    size_t references;
    uint64_t subject;        /* see upload_reserve; 0 once it is no longer open */
    struct link reservation; /* while it has a subject */
    char *name;              /* or NULL */
    uint64_t expires;
    uint64_t closed_at; /* the latest close that may have been the last */
    _Atomic uint64_t closing_until;
};

/* Whether it is a query, or a staged file that has yet to commit. */
static inline bool upload_waits(const struct upload *upload)
{
    return upload->park_time && upload->state != UPLOAD_DONE;
}

static inline bool upload_is_temporary(const struct upload *upload)
{
    return upload->type->write_at;
}

/* Starts an upload through a blank node. It is open once. Logs a refusal. */
int upload_new(const struct request *request, const struct node *node,
               const struct upload_plan *plan, struct upload **result);

/* For the table, when the last reference goes. */
void upload_free(struct upload *upload);

/* Counts another open of the same file. */
int upload_reopen(struct upload *upload, int flags);

/* `offset` is where the bytes must follow on, or NULL to append. */
int upload_write(struct upload *upload, pid_t thread, const uint64_t *offset, struct span bytes);
int upload_read(struct upload *upload, uint64_t offset, size_t size, struct buffer *out,
                struct error *error);
int upload_truncate(struct upload *upload, uint64_t size);

/* Ends the upload if this is its last close. */
int upload_flush(struct upload *upload, pid_t thread);

/* Undoes one open. After the last, ends an upload whose last close could not be told. */
void upload_release(struct upload *upload);

/* Commits a parked upload. */
int upload_commit(struct upload *upload, pid_t thread);

/* Whether the caller who waits for its commit has been killed or interrupted. For any thread. */
bool upload_is_cancelled(struct upload *upload);

/* Logs a line, with the upload's label in front unless the message starts with it. */
void upload_log(const struct upload *upload, const char *message);

/* A kind's `describe` for the files that show uploads. */
void upload_describe(struct mount *mount, const struct node *node, struct stat *attributes);

/* The kernel checks only the file's own mode when a name is written again, so check for it. */
int upload_check_access(struct request *request, const struct node *node, int flags);
