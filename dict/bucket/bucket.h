/* A store in an S3 bucket, which any number of hosts share. docs/store.md tells how it works. */
#pragma once

#include "dict/store/check.h"
#include "dict/store/store.h"

#define BUCKET_DEFAULT_TIMEOUT_SECONDS 60

/*
 * Makes a store if the prefix has none, and returns once it has fetched what fits the cache. With
 * the bucket out of reach, it opens what the cache has.
 */
store_opener bucket_store_open;

/* store_check for a bucket. It reads every object afresh, through a cache under `scratch`. */
int bucket_check(const char *address, const char *scratch, struct check *check,
                 struct error *error);
