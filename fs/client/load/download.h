/* An http or https URL as a source. */
#pragma once

#include "fs/client/load/source.h"

/* The request header that asks for a file only if it differs from one seen before, or "". */
struct condition {
    char header[512];
};

/* Of any scheme. */
bool is_url(const char *text);

/* The URL's host and last name. Any other part might be a secret. */
struct excerpt url_label(const char *url);

/*
 * Waits for the response to start. If the file has not changed since `*condition` was made, it
 * leaves `*result` NULL. Otherwise it sets `*condition` for the file that it gives.
 */
int download_open(const char *url, unsigned timeout, struct condition *condition,
                  struct source **result, struct error *error);
