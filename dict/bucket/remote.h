/* The head in the bucket, and this host's copy of it. Calls come one at a time. */
#pragma once

#include "dict/bucket/head.h"

struct remote {
    struct s3 *s3;
    uint64_t writer; /* this mount's id */

    struct head head; /* its sequence is 0 until one is read. It never goes back. */
    struct s3_etag etag;
    struct head_fields floor; /* until then, those of a head that the cache had; or zeros */

    bool is_probed;
    bool wants_bare_etags; /* the server takes an ETag in If-Match only without its quotes */
};

/* Takes one request if nothing has changed. Fails with -ENOENT if there is no head. */
int remote_refresh(struct remote *remote, struct error *error);

/* A result: another writer came first. `head` is now a later one. */
#define REMOTE_MOVED 1

/*
 * Makes a changed copy of `head` the next one, and takes it over. After a failure it may yet take
 * effect, and the message says so.
 */
int remote_swap(struct remote *remote, struct head *next, struct error *error);

/* Makes the first head, unless the prefix has a store's remains, or another host does so first. */
int remote_create(struct remote *remote, struct error *error);

/* Fails with -EOPNOTSUPP unless the server honours conditional writes. Asks only once. */
int remote_probe(struct remote *remote, struct error *error);

/* An ETag as If-Match wants it. */
struct s3_etag remote_condition(const struct remote *remote, struct s3_etag etag);
