#include "dict/base/budget.h"

#include <assert.h>

/* How many full shares borrowing leaves room for. */
#define SHARES 16

/* What a job that has not asked for a share is expected to need in its turn. */
#define SMALL_TURN (128 * KIB)

static size_t full_share(const struct budget *budget)
{
    return CLAMP(budget->limit / SHARES, GRANT_LEAST, 32 * MIB);
}

static size_t room_for_shares(const struct budget *budget)
{
    return MIN(budget->limit / 2, SHARES * full_share(budget));
}

size_t grant_share(struct grant *grant)
{
    if (LIKELY(grant->share))
        return grant->share;

    struct budget *budget = grant->budget;
    HOLD(&budget->lock);
    size_t room = room_for_shares(budget), left = room - MIN(budget->shared, room);

    if (!grant->share) {
        grant->share = CLAMP(left / 4, GRANT_LEAST, full_share(budget));
        budget->shared += grant->share;
    }
    return grant->share;
}

void grant_return_share(struct grant *grant)
{
    HOLD(&grant->budget->lock);

    grant->budget->shared -= atomic_exchange(&grant->share, 0);
}

/* Adds to one of a grant's two accounts, unless the budget would pass `ceiling`. */
static bool take(struct budget *budget, size_t *account, size_t bytes, size_t ceiling)
{
    if (bytes > ceiling - MIN(budget->used, ceiling))
        return false;
    *account += bytes;
    budget->used += bytes;
    if (budget->used > budget->peak)
        budget->peak = budget->used;
    return true;
}

static void give_back(struct budget *budget, size_t *account, size_t bytes)
{
    HOLD(&budget->lock);

    assert(bytes <= *account);
    *account -= bytes;
    budget->used -= bytes;
}

static size_t ceiling_for(const struct grant *grant, size_t bytes)
{
    size_t limit = grant->budget->limit;

    if (!grant->turn)
        return limit - grant->budget->for_turns;
    return bytes <= limit / 2 && grant->used <= limit / 2 - bytes ? SIZE_MAX : limit;
}

bool budget_charge(struct grant *grant, size_t bytes)
{
    HOLD(&grant->budget->lock);

    return take(grant->budget, &grant->used, bytes, ceiling_for(grant, bytes));
}

void grant_overdraw(struct grant *grant, size_t bytes)
{
    if (!grant)
        return;

    HOLD(&grant->budget->lock);

    take(grant->budget, &grant->used, bytes, SIZE_MAX);
}

void budget_release(struct grant *grant, size_t bytes)
{
    give_back(grant->budget, &grant->used, bytes);
}

bool grant_borrow(struct grant *grant, size_t bytes)
{
    if (!grant)
        return true;

    struct budget *budget = grant->budget;
    HOLD(&budget->lock);

    return take(budget, &grant->borrowed, bytes, budget->limit - room_for_shares(budget));
}

void grant_repay(struct grant *grant, size_t bytes)
{
    if (grant && bytes)
        give_back(grant->budget, &grant->borrowed, bytes);
}

size_t grant_held(const struct grant *grant)
{
    HOLD(&grant->budget->lock);

    return grant->used + grant->borrowed;
}

bool budget_is_crowded(const struct budget *budget)
{
    return budget->shared > room_for_shares(budget);
}

bool budget_is_tight(const struct budget *budget)
{
    return budget->used > budget->limit - room_for_shares(budget) / 4 * 3;
}

bool budget_is_overdrawn(const struct budget *budget)
{
    return budget->used > budget->limit - budget->for_turns;
}

struct grant *grant_begin_turn(struct grant *grant)
{
    if (!grant)
        return NULL;

    struct budget *budget = grant->budget;
    HOLD(&budget->lock);
    size_t need = grant->share ?: SMALL_TURN;

    assert(!grant->turn);
    while (budget->in_turns > 0 && budget->used + budget->in_turns + need > budget->limit)
        pthread_cond_wait(&budget->turn_ended, &budget->lock);
    grant->turn = need;
    budget->in_turns += need;
    return grant;
}

void grant_end_turn(struct grant **grant)
{
    if (!*grant)
        return;

    struct budget *budget = (*grant)->budget;
    HOLD(&budget->lock);

    budget->in_turns -= (*grant)->turn;
    (*grant)->turn = 0;
    pthread_cond_broadcast(&budget->turn_ended);
}
