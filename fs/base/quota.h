/* What each user holds in the daemon, so that none can take all of its memory, disk or threads. */
#pragma once

#include <sys/types.h>

#include "dict/base/buffer.h"
#include "fs/base/options.h"

enum quota {
    QUOTA_WRITERS,
    QUOTA_READERS,     /* open folders and generated files; a small row holds nothing */
    QUOTA_TEXT,        /* the bytes of their listings, text and buffers */
    QUOTA_NAMES,       /* staged files and answers */
    QUOTA_BYTES,       /* what uploads hold in memory and spill files */
    QUOTA_DESCRIPTORS, /* on their way to the library */
    QUOTAS,
};

struct quotas {
    uint64_t limits[QUOTAS];
    pthread_mutex_t lock;
    struct account *accounts; /* of the users who hold anything */
};

/* A part of one user's quota. Zero `amount`. */
struct claim {
    struct quotas *quotas;
    uid_t user;
    enum quota quota;
    uint64_t amount;
    bool exempt; /* it is shown as its user's, but counts against no limit */
};

void quotas_init(struct quotas *quotas, const struct options *options, uint64_t user_bytes);

/* What one user holds of each quota. */
struct usage {
    uid_t user;
    uint64_t held[QUOTAS];
};

struct usage quotas_usage(struct quotas *quotas, uid_t user);

/* Appends a struct usage for each user who holds anything. */
void quotas_list_usage(struct quotas *quotas, struct buffer *out);

/* Changes the amount. Only raising it can fail. */
int claim_set(struct claim *claim, uint64_t amount, struct error *error);
void claim_release(struct claim *claim);
