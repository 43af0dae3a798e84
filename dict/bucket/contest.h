/*
 * Fairness. A host that has lost a race for the head has more to do before its next try than the
 * winner has, and may be further away. So under a stream of commits it would lose for ever. It then
 * asks for a turn, in an object that needs no condition, and the others hold back until it has had
 * that or its time is up. Nothing else depends on their doing so, and so failures are ignored.
 *
 * Calls come one at a time.
 */
#pragma once

#include "dict/bucket/remote.h"

struct turn {
    uint64_t writer; /* 0 if nobody has asked */
    uint64_t nonce, milliseconds;
};

/* A dictionary whose commit has lost, and not won since. */
struct loser {
    uint64_t dictionary;
    uint64_t lost_at;
    unsigned losses;
};

/* It starts zeroed. Times are of clock_now(). */
struct contest {
    struct loser losers[8]; /* the latest ones */
    uint64_t tried_at, looked_at;

    struct turn turn;     /* as last seen */
    uint64_t turn_lapses; /* by this host's clock, so that clocks need not agree */
};

/* Waits out another host's turn, and returns whether there was one. A lone commit asks nobody. */
bool contest_give_way(struct contest *contest, const struct remote *remote);

void contest_lose(struct contest *contest, const struct remote *remote, uint64_t dictionary);
void contest_win(struct contest *contest, const struct remote *remote, uint64_t dictionary);
