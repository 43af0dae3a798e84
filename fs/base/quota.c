#include "fs/base/quota.h"

#include <errno.h>
#include <inttypes.h>

struct account {
    struct account *next;
    uid_t user;
    uint64_t held[QUOTAS];
};

static const struct {
    int code;
    const char *what;
} refusals[QUOTAS] = {
    [QUOTA_WRITERS] = {-EMFILE, "files open for writing (user_writers)"},
    [QUOTA_READERS] = {-EMFILE, "folders and generated files open"},
    [QUOTA_TEXT] = {-ENOMEM, "bytes in open listings and reports"},
    [QUOTA_NAMES] = {-EDQUOT, "staged files and answers (user_names): remove some"},
    [QUOTA_BYTES] = {-EDQUOT, "bytes in loads, staged files and answers (user_bytes)"},
};

void quotas_init(struct quotas *quotas, const struct options *options, uint64_t user_bytes)
{
    *quotas = (struct quotas){.lock = PTHREAD_MUTEX_INITIALIZER};
    quotas->limits[QUOTA_WRITERS] = options->user_writers;
    quotas->limits[QUOTA_READERS] = 1024;
    quotas->limits[QUOTA_TEXT] = MAX(options->work_mem / 4, 16 * MIB);
    quotas->limits[QUOTA_NAMES] = options->user_names;
    quotas->limits[QUOTA_BYTES] = user_bytes;
}

static bool is_empty(const struct account *account)
{
    for (size_t i = 0; i < QUOTAS; i++)
        if (account->held[i])
            return false;
    return true;
}

int claim_set(struct claim *claim, uint64_t amount, struct error *error)
{
    if (amount == claim->amount)
        return 0;

    HOLD(&claim->quotas->lock);
    struct account **place = &claim->quotas->accounts;
    uint64_t limit = claim->quotas->limits[claim->quota];

    while (*place && (*place)->user != claim->user)
        place = &(*place)->next;

    uint64_t held = (*place ? (*place)->held[claim->quota] : 0) - claim->amount + amount;

    if (held > limit)
        return error_set(error, refusals[claim->quota].code, "one user may have %" PRIu64 " %s",
                         limit, refusals[claim->quota].what);

    struct account *account = *place ?: calloc(1, sizeof(*account));

    if (!account)
        return error_set(error, -ENOMEM, "out of memory");
    account->user = claim->user;
    account->held[claim->quota] = held;
    claim->amount = amount;
    *place = is_empty(account) ? account->next : account;
    if (*place != account)
        free(account);
    return 0;
}

void claim_release(struct claim *claim)
{
    struct error never;

    claim_set(claim, 0, &never);
}
