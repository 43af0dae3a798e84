/* A crowd is threads that change some ledgers, one each, and threads that check them all. */
#pragma once

#include "tests/mount/drivers/ledger.h"

struct crowd;

/* Makes the ledgers, each larger than the last. At most four. */
struct crowd *crowd_new(uint64_t seed, size_t ledgers, size_t readers);

/* Every member takes at least one turn between a start and a stop. */
void crowd_start(struct crowd *crowd);
void crowd_stop(struct crowd *crowd);

/* Checks the ledgers at rest, drops them, and prints how many turns each role has taken. */
void crowd_finish(struct crowd *crowd);
