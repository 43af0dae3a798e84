/* What a bucket holds under a name. */
#pragma once

#include "dict/s3/s3.h"

struct s3_item {
    const char *name;      /* after the prefix and the folder */
    uint64_t modified;     /* of an object, in Unix seconds */
    const char *upload_id; /* of an upload */
};

struct s3_listing {
    const char *folder; /* after the prefix, and ending in a slash */
    bool of_uploads;    /* those that are unfinished, rather than objects */
    bool is_sample;     /* one page will do */
    void (*visit)(void *context, const struct s3_item *item);
    void *context;
};

int s3_list(struct s3 *s3, const struct s3_listing *listing, struct error *error);
