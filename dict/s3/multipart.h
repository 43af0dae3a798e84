/* An object that is sent in parts, before its size is known. */
#pragma once

#include "dict/s3/s3.h"

#define S3_LEAST_PART (5 * MIB) /* but for the last */
#define S3_MOST_PARTS 10000

struct s3_multipart {
    struct s3 *s3;
    struct s3_key key;
    char id[1024]; /* empty until it has begun */
    pthread_mutex_t lock;
    struct buffer etags; /* struct s3_etag, by part */
};

struct s3_multipart s3_multipart(struct s3 *s3, struct s3_key key);

/* One that was not completed stays in the bucket, unseen, until s3_multipart_abort. */
void s3_multipart_free(struct s3_multipart *upload);

int s3_multipart_begin(struct s3_multipart *upload, struct error *error);

/* Sends the request's body as a part; they count from 0. Several threads may do so at once. */
int s3_multipart_send(struct s3_multipart *upload, size_t part, struct s3_request *request,
                      struct error *error);

int s3_multipart_complete(struct s3_multipart *upload, struct error *error);

int s3_multipart_abort(struct s3 *s3, struct s3_key key, const char *id, struct error *error);
