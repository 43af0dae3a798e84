/*
 * A client of one prefix in one bucket. It makes requests side by side, and repeats each until it
 * has an answer or its time is up. So a request may take effect more than once, and even after it
 * has failed. Every function is thread-safe.
 *
 * A request fails with -EHOSTUNREACH if the server did not answer or could not serve it, -EACCES if
 * it refused, -EOPNOTSUPP if it does not know how, and -EBADMSG if its answer is always damaged.
 */
#pragma once

#include "dict/base/buffer.h"
#include "dict/s3/config.h"

/* Besides those of success, these statuses are answers. */
#define HTTP_NOT_MODIFIED 304
#define HTTP_NOT_FOUND 404
#define HTTP_PRECONDITION_FAILED 412

struct s3_key {
    char text[32];
};

struct s3_etag {
    char text[128];
};

/* Set what applies, and zero the rest. */
struct s3_request {
    const char *method;
    struct s3_key key; /* after the prefix; empty to ask the bucket itself */
    const char *query; /* sorted by name and escaped, as a signature needs it */
    const char *if_match, *if_none_match;

    /* The body. With `read`, only its size counts, and that function gives its bytes. */
    struct span body;
    int (*read)(struct s3_request *request, uint64_t offset, struct span *bytes,
                struct error *error);

    /*
     * With `receive`, it asks for the bytes between these offsets, and hands them to that function
     * as they come. That moves `from` past what it is sure of, and a new try starts there.
     */
    uint64_t from, to;
    int (*receive)(struct s3_request *request, uint64_t offset, struct span bytes,
                   struct error *error);

    /* Sees a successful reply. Like `receive`, it may fail with -EBADMSG to have it asked again. */
    int (*verify)(struct s3_request *request, struct error *error);

    bool is_patient; /* a read that waits as long as a write would */

    /* The outcome. */
    int result;
    long status;
    struct s3_etag etag;
    struct buffer reply;
};

static inline void s3_request_free(struct s3_request *request)
{
    buffer_free(&request->reply);
}

static inline bool s3_succeeded(const struct s3_request *request)
{
    return request->result == 0 && request->status / 100 == 2;
}

struct s3_traffic {
    _Atomic uint64_t requests; /* every try */
    _Atomic uint64_t retries;
    _Atomic uint64_t read_bytes, written_bytes;
    _Atomic uint64_t failures; /* for any cause but damage */
};

struct s3;

/* A write is tried for `timeout` nanoseconds, and a read for a quarter of that. */
int s3_open(const char *address, uint64_t timeout, struct s3 **result, struct error *error);
void s3_close(struct s3 *s3);

const struct s3_config *s3_config(const struct s3 *s3);
const struct s3_traffic *s3_traffic(const struct s3 *s3);

/*
 * Sets each request's outcome, and returns the first failure. Damage fails only its own request,
 * and any other failure also those that have not ended.
 */
int s3_perform_all(struct s3 *s3, struct s3_request *const *requests, size_t count,
                   struct error *error);

static inline int s3_perform(struct s3 *s3, struct s3_request *request, struct error *error)
{
    return s3_perform_all(s3, &request, 1, error);
}

/*
 * Fails if a request has run out of time and none has been answered since. Meanwhile requests get
 * only one try, so that nobody queues up behind a dead server.
 */
int s3_check_reach(struct s3 *s3, struct error *error);

/* Makes every request fail promptly, now and from now on. */
void s3_interrupt(struct s3 *s3);

/* Appends text as a value in a query. */
void s3_put_escaped(struct buffer *out, const char *text);
