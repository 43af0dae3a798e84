#include "dict/base/budget.h"

#include <assert.h>

/* How many jobs can hold a full share at once. */
#define SHARES 16

static size_t full_share(const struct budget *budget)
{
    return CLAMP(budget->limit / SHARES, GRANT_LEAST, 32 * MIB);
}

static size_t claim_of(const struct grant *grant)
{
    return MAX(grant->reserved, grant->used) + grant->borrowed;
}

/* Changes a grant to `next`, unless that raises the budget's claims above `ceiling`. */
static bool grant_become(struct grant *grant, struct grant next, size_t ceiling)
{
    struct budget *budget = grant->budget;
    size_t claimed = budget->claimed - claim_of(grant) + claim_of(&next);

    if (claimed > budget->claimed && claimed > ceiling)
        return false;
    budget->claimed = claimed;
    budget->used += next.used + next.borrowed - grant->used - grant->borrowed;
    if (budget->used > budget->peak)
        budget->peak = budget->used;

    /* The owner reads `reserved` without the lock, so write it only when it changes. */
    if (grant->reserved != next.reserved)
        grant->reserved = next.reserved;
    grant->used = next.used;
    grant->borrowed = next.borrowed;
    return true;
}

int grant_reserve(struct grant *grant, struct error *error)
{
    struct budget *budget = grant->budget;
    HOLD(&budget->lock);
    struct grant next = *grant;
    size_t spare = budget->limit - MIN(budget->claimed, budget->limit);

    /* Shares shrink as the budget fills, so that a crowd of jobs slows down before it fails. */
    next.reserved = CLAMP(spare / 8, GRANT_LEAST, full_share(budget));
    return grant_become(grant, next, budget->limit) ? 0 : error_memory(error);
}

void grant_unreserve(struct grant *grant)
{
    HOLD(&grant->budget->lock);
    struct grant next = *grant;

    next.reserved = 0;
    grant_become(grant, next, SIZE_MAX);
}

bool budget_adjust(struct grant *grant, size_t used, size_t borrowed, size_t ceiling)
{
    HOLD(&grant->budget->lock);
    struct grant next = *grant;

    next.used += used;
    next.borrowed += borrowed;
    assert(next.used < SIZE_MAX / 2 && next.borrowed < SIZE_MAX / 2);
    return grant_become(grant, next, ceiling);
}

void grant_overdraw(struct grant *grant, size_t bytes)
{
    if (grant)
        budget_adjust(grant, bytes, 0, SIZE_MAX);
}

bool grant_borrow(struct grant *grant, size_t bytes)
{
    if (!grant)
        return true;

    size_t limit = grant->budget->limit;
    size_t headroom = MIN(limit / 2, SHARES * full_share(grant->budget));

    return bytes <= limit && budget_adjust(grant, 0, bytes, limit - headroom);
}

void grant_repay(struct grant *grant, size_t bytes)
{
    if (grant && bytes)
        budget_adjust(grant, 0, -bytes, SIZE_MAX);
}
