/*
 * Memory is charged before it is allocated.
 *
 * A budget is a mount-wide cap: `work_mem` or `size`. A grant is one job's account with a budget.
 * A job (a load, a merge, a query) reserves a share when it starts and sizes its buffers to fit
 * that, so its neighbours cannot starve it. What it could do without, such as rows that can spill,
 * it borrows. Nothing ever waits for memory, which would deadlock `tee a b`.
 *
 * Every function is thread-safe, and a NULL grant accepts every charge.
 */
#pragma once

#include <stdatomic.h>

#include "dict/base/error.h"

struct grant;

struct budget {
    /* budget_adjust. Buffers reach it by this pointer, so code with no budget links without one. */
    bool (*adjust)(struct grant *grant, size_t used, size_t borrowed, size_t ceiling);
    pthread_mutex_t lock;
    size_t limit;
    size_t claimed; /* over all grants, the larger of reserved and used */
    _Atomic size_t used;
    _Atomic size_t peak;
};

struct grant {
    struct budget *budget;
    size_t reserved;
    size_t used;
    size_t borrowed; /* held besides `used`, so that borrowing never eats the reservation */
};

/*
 * Adds to a grant's `used` and `borrowed`, modulo 2^64 so that either may be negative, unless that
 * raises the budget's claims above `ceiling`.
 */
bool budget_adjust(struct grant *grant, size_t used, size_t borrowed, size_t ceiling);

// clang-format off
#define BUDGET(bytes) {.adjust = budget_adjust, .lock = PTHREAD_MUTEX_INITIALIZER, .limit = (bytes)}
#define GRANT(from) {.budget = (from)}
// clang-format on

/* The least that grant_reserve sets aside. Every job must be able to run in this much. */
#define GRANT_LEAST (512 * KIB)

/* Reserves a job's share, a sixteenth of the budget up to 32 MiB, or fails with -ENOMEM. */
int grant_reserve(struct grant *grant, struct error *error);
void grant_unreserve(struct grant *grant);

/* For what a job needs: taken from its reservation, then from whatever the budget has left. */
static inline bool grant_charge(struct grant *grant, size_t bytes)
{
    return !grant || (bytes <= grant->budget->limit &&
                      grant->budget->adjust(grant, bytes, 0, grant->budget->limit));
}

/* The same, but past the limit if need be. For work that ends in less being used. */
void grant_overdraw(struct grant *grant, size_t bytes);

static inline void grant_release(struct grant *grant, size_t bytes)
{
    if (grant && bytes)
        grant->budget->adjust(grant, -bytes, 0, SIZE_MAX);
}

/* For what a job could spill instead: refused early enough to leave room for new jobs. */
bool grant_borrow(struct grant *grant, size_t bytes);
void grant_repay(struct grant *grant, size_t bytes);
