/*
 * A ledger is a dictionary whose whole history follows from a seed, so that readers can check it
 * while its one writer changes it, and take no lock that would hide a race.
 *
 * Each *step* of the history is one transaction. A reader notes the last step that had ended before
 * it asked, and the last that had begun when it had the answer. The answer must be, in all its
 * rows, that of one step between the two: an older one is stale, and a mixture is half a load.
 */
#pragma once

#include <stdatomic.h>

#include "tests/mount/drivers/driver.h"

struct ledger {
    char name[16];
    uint64_t seed;
    uint64_t keys;
    bool swapped; /* some steps put another dictionary in its place */
    _Atomic uint64_t begun, ended;
};

/* Makes the dictionary, as of step 0. */
void ledger_create(const struct ledger *ledger);

/* Takes the next step. */
void ledger_advance(struct ledger *ledger);

/* Each of these asks one question and checks the answer. */
typedef void ledger_check(const struct ledger *ledger, struct random *random);

ledger_check ledger_check_lookups, ledger_check_query, ledger_check_export, ledger_check_rows;
