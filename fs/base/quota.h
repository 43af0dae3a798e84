/* What each user holds in the daemon, so that none can take all of its memory, disk or threads. */
#pragma once

#include <sys/types.h>

#include "fs/base/options.h"

enum quota {
    QUOTA_WRITERS,
    QUOTA_READERS, /* open folders and generated files; a small row holds nothing */
    QUOTA_TEXT,    /* the bytes of their listings and text */
    QUOTA_NAMES,   /* staged files and answers */
    QUOTA_BYTES,   /* what uploads hold in memory and spill files */
    QUOTAS,
};

struct quotas {
    uint64_t limits[QUOTAS];
    pthread_mutex_t lock;
    struct account *accounts; /* of the users who hold anything */
};

/* A part of one user's quota. Set the first three and zero `amount`. */
struct claim {
    struct quotas *quotas;
    uid_t user;
    enum quota quota;
    uint64_t amount;
};

void quotas_init(struct quotas *quotas, const struct options *options, uint64_t user_bytes);

/* Changes the amount. Only raising it can fail. */
int claim_set(struct claim *claim, uint64_t amount, struct error *error);
void claim_release(struct claim *claim);
