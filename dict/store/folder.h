/* The folder of a store, which the journal and the images' files share; or of a bucket's cache. */
#pragma once

#include <stdatomic.h>

#include "dict/store/store.h"

struct folder {
    int fd;
    char *path; /* absolute */
    const struct io *io;
    void (*report)(const char *message); /* or NULL */

    /* Set for good by a failed sync: after one, nobody knows what the disk holds. */
    _Atomic bool read_only;
};

/*
 * Opens options->place. Unless `read_only`, makes it if it is missing and locks out other daemons.
 * Messages call it "the `role`". Call folder_close even after a failure.
 */
int folder_open(struct folder *folder, const char *role, const struct store_options *options,
                struct error *error);
void folder_close(struct folder *folder);

/* Calls `visit` with each name in the folder, until it fails. */
int folder_visit(const struct folder *folder,
                 int (*visit)(void *context, const char *name, struct error *error), void *context,
                 struct error *error);

/* Fails with -EROFS if nothing may be written. */
int folder_check_writable(const struct folder *folder, struct error *error);

/* Fails with -ENOSPC unless its disk has `bytes` free. */
int folder_check_space(const struct folder *folder, uint64_t bytes, struct error *error);

/* Makes the file `name`, open as `fd`, durable; or the folder's own names. */
int folder_sync_file(struct folder *folder, int fd, const char *name, struct error *error);
int folder_sync(struct folder *folder, struct error *error);

/* Returns `code`, with "cannot VERB PATH/NAME: CAUSE". */
int folder_error(const struct folder *folder, int code, const char *verb, const char *name,
                 struct error *error);

/* Returns -EIO, with "PATH/NAME is damaged: WHAT". */
int folder_damaged(const struct folder *folder, const char *name, const char *what,
                   struct error *error);
