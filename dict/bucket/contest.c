/*
 * Fairness. A host that has lost has more to do before its next try than the winner has, so under a
 * stream of commits it would lose for ever. It then notes a claim in the head, and the others hold
 * back until the next commit, or for as long as it says. Nothing else depends on their doing so.
 */
#include "dict/base/deadline.h"
#include "dict/bucket/bucket_private.h"

#define LOSSES_BEFORE_CLAIM 2
#define SHORTEST_CLAIM SECOND
#define LONGEST_CLAIM (10 * SECOND)
#define MOST_TRIES 4

/* Losses further apart than this belong to different commits. */
#define LONGEST_TRY (60 * SECOND)

/* A claim is timed from when this host first sees it, so clocks need not agree. */
static bool has_live_claim(struct bucket *bucket)
{
    const struct head_fields *fields = &bucket->remote.head.fields;
    struct contest *contest = &bucket->contest;

    if (fields->claimant && fields->claim_sequence != contest->claim_sequence) {
        contest->claim_sequence = fields->claim_sequence;
        contest->claim_lapses =
            clock_now() +
            MIN(fields->claim_milliseconds, LONGEST_CLAIM / MILLISECOND) * MILLISECOND;
    }
    return fields->claimant && clock_now() < contest->claim_lapses;
}

bool contest_must_wait(struct bucket *bucket)
{
    return has_live_claim(bucket) && bucket->remote.head.fields.claimant != bucket->remote.writer;
}

static int try_claim(struct bucket *bucket, uint64_t duration)
{
    CLEANUP(head_free) struct head next = {0};
    struct error ignored;

    if (has_live_claim(bucket) || head_copy(&bucket->remote.head, &next, &ignored) < 0)
        return 0;
    next.fields.claimant = bucket->remote.writer;
    next.fields.claim_sequence = next.fields.sequence + 1;
    next.fields.claim_milliseconds = duration / MILLISECOND;
    return remote_swap(&bucket->remote, &next, &ignored);
}

void contest_lose(struct bucket *bucket, uint64_t dictionary)
{
    struct contest *contest = &bucket->contest;
    uint64_t now = clock_now(), last_try = now - contest->lost_at;
    uint64_t duration = CLAMP(2 * last_try, SHORTEST_CLAIM, LONGEST_CLAIM);

    contest->losses = last_try > LONGEST_TRY ? 1 : contest->losses + 1;
    contest->lost_at = now;
    contest->dictionary = dictionary;
    for (unsigned i = 0; contest->losses >= LOSSES_BEFORE_CLAIM && i < MOST_TRIES; i++)
        if (try_claim(bucket, duration) != REMOTE_MOVED)
            break;
}
