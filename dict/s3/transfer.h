/* One request on its way, for the files of this folder. */
#pragma once

#include <curl/curl.h>

#include "dict/s3/s3.h"

struct transfer {
    struct s3_request *request; /* NULL while the place is free */
    const struct s3_config *config;
    struct s3_traffic *traffic;
    bool server_is_known; /* it has answered before */
    char digest[32];      /* of the body: MD5 in base64 */

    /* Of all its tries. */
    uint64_t due, deadline;
    uint64_t confirmed; /* the request's `from` when the deadline was set */
    unsigned failures, stalls, strikes;

    /* Of the try in hand. */
    CURL *easy; /* NULL between tries */
    struct curl_slist *headers;
    uint64_t active_at;
    uint64_t sent, position;
    int failure; /* of one of the request's own functions */
    char curl_error[CURL_ERROR_SIZE];

    struct error error;
};

/* Makes `easy` for a new try. */
int transfer_prepare(struct transfer *transfer, const struct s3_keys *keys);
void transfer_clear(struct transfer *transfer);

/* A result: the server is in trouble, which may pass. */
#define TRANSFER_UNLUCKY 1

/* Judges a try that has ended: 0 for an answer. Anything else comes with a sentence in `error`. */
int transfer_judge(struct transfer *transfer, CURLcode code);
