#include "fs/base/quota.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

struct account {
    struct account *next;
    struct usage usage;
    uint64_t exempt[QUOTAS]; /* the part of that which no limit counts */
};

static const struct {
    int code;
    const char *what;
} refusals[QUOTAS] = {
    [QUOTA_WRITERS] = {-EMFILE, "files open for writing (user_writers)"},
    [QUOTA_READERS] = {-EMFILE, "folders and generated files open"},
    [QUOTA_TEXT] = {-ENOMEM, "bytes in open listings, reports and exports"},
    [QUOTA_NAMES] = {-EDQUOT, "staged files and answers (user_names): remove some"},
    [QUOTA_BYTES] = {-EDQUOT, "bytes in loads, staged files and answers (user_bytes)"},
    [QUOTA_DESCRIPTORS] = {-EMFILE, "descriptors on their way to the library"},
};

void quotas_init(struct quotas *quotas, const struct options *options, uint64_t user_bytes)
{
    *quotas = (struct quotas){.lock = PTHREAD_MUTEX_INITIALIZER};
    quotas->limits[QUOTA_WRITERS] = options->user_writers;
    quotas->limits[QUOTA_READERS] = 1024;
    quotas->limits[QUOTA_TEXT] = MAX(options->work_mem / 4, 16 * MIB);
    quotas->limits[QUOTA_NAMES] = options->user_names;
    quotas->limits[QUOTA_BYTES] = user_bytes;
    quotas->limits[QUOTA_DESCRIPTORS] = MIN((uint64_t)sysconf(_SC_OPEN_MAX) / 4, 8192);
}

static bool is_empty(const struct account *account)
{
    for (size_t i = 0; i < QUOTAS; i++)
        if (account->usage.held[i])
            return false;
    return true;
}

struct usage quotas_usage(struct quotas *quotas, uid_t user)
{
    HOLD(&quotas->lock);

    for (const struct account *account = quotas->accounts; account; account = account->next)
        if (account->usage.user == user)
            return account->usage;
    return (struct usage){.user = user};
}

void quotas_list_usage(struct quotas *quotas, struct buffer *out)
{
    HOLD(&quotas->lock);

    for (const struct account *account = quotas->accounts; account; account = account->next)
        buffer_put(out, (struct span){(const char *)&account->usage, sizeof(account->usage)});
}

int claim_set(struct claim *claim, uint64_t amount, struct error *error)
{
    if (amount == claim->amount)
        return 0;

    HOLD(&claim->quotas->lock);
    struct account **place = &claim->quotas->accounts;
    uint64_t limit = claim->quotas->limits[claim->quota];

    while (*place && (*place)->usage.user != claim->user)
        place = &(*place)->next;

    uint64_t held = (*place ? (*place)->usage.held[claim->quota] : 0) - claim->amount + amount;

    if (!claim->exempt && held - (*place ? (*place)->exempt[claim->quota] : 0) > limit)
        return error_set(error, refusals[claim->quota].code, "one user may have %" PRIu64 " %s",
                         limit, refusals[claim->quota].what);

    struct account *account = *place ?: calloc(1, sizeof(*account));

    if (!account)
        return error_set(error, -ENOMEM, "out of memory");
    account->usage.user = claim->user;
    account->usage.held[claim->quota] = held;
    if (claim->exempt)
        account->exempt[claim->quota] += amount - claim->amount;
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
