/*
 * Memory is charged before it is allocated, and nothing else is charged.
 *
 * A budget is a mount-wide cap: `work_mem` or `size`. A grant is one job's account with a budget.
 * A job (a load, a compaction, a query) sizes its buffers to fit its share. What it could do
 * without, such as rows that can spill, it borrows, and borrowing leaves room for all the shares.
 *
 * A job that still needs input never waits for memory, which would deadlock `tee a b`: it spills or
 * is refused. A step that needs no more input, such as a commit, queues for a turn instead, and is
 * then not refused.
 *
 * Every function is thread-safe, and a NULL grant accepts every charge.
 */
#pragma once

#include <stdatomic.h>

#include "dict/base/error.h"

struct grant;

struct budget {
    /* Buffers reach these by pointer, so that code which has no budget links without one. */
    bool (*charge)(struct grant *grant, size_t bytes);
    void (*release)(struct grant *grant, size_t bytes);

    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    size_t limit;
    size_t for_turns;      /* the part of the limit that only a job in its turn may use */
    size_t in_turns;       /* what the jobs in their turn are expected to need */
    _Atomic size_t shared; /* the sum of the shares */
    _Atomic size_t used;
    _Atomic size_t peak;
};

struct grant {
    struct budget *budget;
    _Atomic size_t share; /* 0 until it is asked for */
    size_t turn;          /* its part of `in_turns` */
    size_t used;
    size_t borrowed; /* held besides `used` */
};

bool budget_charge(struct grant *grant, size_t bytes);
void budget_release(struct grant *grant, size_t bytes);

// clang-format off
#define BUDGET(bytes) {budget_charge, budget_release, PTHREAD_MUTEX_INITIALIZER, \
                       PTHREAD_COND_INITIALIZER, .limit = (bytes)}
#define GRANT(from) {.budget = (from)}
// clang-format on

/* The least share. Every job must be able to run in this much. */
#define GRANT_LEAST (512 * KIB)

/*
 * How much the job should plan to use: a sixteenth of the budget up to 32 MiB, or less in a crowd.
 * The first call decides, so ask only when there is work. It sets no memory aside.
 */
size_t grant_share(struct grant *grant);
void grant_return_share(struct grant *grant);

/* For what a job needs. */
static inline bool grant_charge(struct grant *grant, size_t bytes)
{
    return !grant || grant->budget->charge(grant, bytes);
}

/* The same, but past the limit if need be. For work that ends in less being used. */
void grant_overdraw(struct grant *grant, size_t bytes);

static inline void grant_release(struct grant *grant, size_t bytes)
{
    if (grant && bytes)
        grant->budget->release(grant, bytes);
}

/* For what a job could spill instead: refused early enough to leave room for new jobs. */
bool grant_borrow(struct grant *grant, size_t bytes);
void grant_repay(struct grant *grant, size_t bytes);

/* What the job has charged and borrowed. */
size_t grant_held(const struct grant *grant);

/* Whether the shares could not all be used at once, so that jobs should work only in their turn. */
bool budget_is_crowded(const struct budget *budget);

/* Whether it is so full that a job should give back what it can before it waits for input. */
bool budget_is_tight(const struct budget *budget);

/* Whether turns have left so much behind that a job which needs more input must be refused. */
bool budget_is_overdrawn(const struct budget *budget);

/*
 * Waits until the budget has room for the job, or no other job is in its turn. Until the turn ends,
 * the job is refused only what would take it alone past half of the budget. Meanwhile it must not
 * wait for input, or for a job that has yet to get its turn.
 */
struct grant *grant_begin_turn(struct grant *grant);
void grant_end_turn(struct grant **grant);

/* Takes a turn until the scope ends. */
#define TURN(which) CLEANUP(grant_end_turn) UNUSED struct grant *turn_ = grant_begin_turn(which)
