/* Where a bucket is, and who asks: from its address, and AWS's usual variables and files. */
#pragma once

#include <limits.h>

#include "dict/base/error.h"

#define S3_SCHEME "s3://"

/* Leaves room in S3's 1,024 bytes for what a store puts after it. */
#define S3_LONGEST_PREFIX 900

struct s3_keys {
    char id[256];
    char secret[256];
    char token[8192]; /* or empty */
};

struct s3_config {
    char name[1280]; /* s3://BUCKET/PREFIX, for messages */
    char bucket[256];
    char prefix[S3_LONGEST_PREFIX + 2]; /* empty, or ending in a slash */
    char endpoint[1024];
    char url[1536]; /* of the bucket, without a final slash */
    char region[64];
    char ca_bundle[PATH_MAX]; /* or empty */

    struct s3_keys keys;
    bool keys_are_in_files; /* and so may be renewed */
    char profile[256];
    char config_file[PATH_MAX], credentials_file[PATH_MAX]; /* absolute, or empty */
};

static inline bool s3_is_address(const char *text)
{
    return span_starts_with(span_of(text), SPAN(S3_SCHEME));
}

/* `address` is s3://BUCKET or s3://BUCKET/PREFIX. It contacts nobody. */
int s3_config_read(const char *address, struct s3_config *config, struct error *error);

/* Reads the profile's keys as the files have them now. */
int s3_keys_read(const struct s3_config *config, struct s3_keys *keys, struct error *error);

/* Overwrites the secrets in the environment, where `ps e` would show them. */
void s3_hide_secrets(void);
