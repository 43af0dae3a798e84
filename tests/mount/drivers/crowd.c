#include "tests/mount/drivers/crowd.h"

#include <unistd.h>

#include "tests/mount/drivers/spawner.h"

/* From a load that rides in the journal to one that takes all workers. */
static const uint64_t ledger_keys[] = {100, 2000, 30000, 300000};

struct role {
    const char *name;
    ledger_check *check; /* NULL for the writer */
    useconds_t rest;     /* at most, between turns: cached lookups would starve all else */
};

/* Its children inherit whatever the other threads have open. */
static void spawn(UNUSED const struct ledger *ledger, struct random *random)
{
    spawn_bystander(random);
}

/* A crowd has one reader in each role, and any further readers in the last. */
static const struct role roles[] = {
    {"changes", NULL, 2000},
    {"queries", ledger_check_query, 20000},
    {"exports", ledger_check_export, 50000},
    {"counts", ledger_check_rows, 50000},
    {"spawns", spawn, 10000},
    {"lookups", ledger_check_lookups, 4000},
};

struct member {
    struct crowd *crowd;
    const struct role *role;
    struct random random;
    pthread_t thread;
};

struct crowd {
    struct ledger ledgers[ARRAY_SIZE(ledger_keys)];
    size_t ledger_count, member_count;
    atomic_bool stopping;
    _Atomic uint64_t turns[ARRAY_SIZE(roles)];
    struct member members[]; /* first the writers, in the order of their ledgers */
};

struct crowd *crowd_new(uint64_t seed, size_t ledgers, size_t readers)
{
    size_t members = ledgers + readers;
    struct crowd *crowd = must_allocate(1, sizeof(*crowd) + members * sizeof(struct member));
    struct random random = {seed};

    crowd->ledger_count = ledgers;
    crowd->member_count = members;
    for (size_t i = 0; i < ledgers; i++) {
        struct ledger *ledger = &crowd->ledgers[i];

        snprintf(ledger->name, sizeof(ledger->name), "ledger%c", (char)('0' + i));
        ledger->seed = random_next(&random);
        ledger->keys = ledger_keys[i];
        ledger->swapped = i % 2;
        ledger_create(ledger);
    }
    for (size_t i = 0; i < members; i++) {
        size_t role = i < ledgers ? 0 : MIN(1 + i - ledgers, ARRAY_SIZE(roles) - 1);

        crowd->members[i] = (struct member){crowd, &roles[role], .random = {random_next(&random)}};
    }
    return crowd;
}

static void *member_run(void *argument)
{
    struct member *member = argument;
    struct crowd *crowd = member->crowd;
    const struct role *role = member->role;
    struct random *random = &member->random;

    do {
        if (role->check)
            role->check(&crowd->ledgers[random_below(random, crowd->ledger_count)], random);
        else
            ledger_advance(&crowd->ledgers[member - crowd->members]);
        crowd->turns[role - roles]++;
        usleep((useconds_t)random_below(random, role->rest));
    } while (!crowd->stopping);
    return NULL;
}

void crowd_start(struct crowd *crowd)
{
    crowd->stopping = false;
    for (size_t i = 0; i < crowd->member_count; i++) {
        struct member *member = &crowd->members[i];

        must(-pthread_create(&member->thread, NULL, member_run, member), "start", "a thread");
    }
}

void crowd_stop(struct crowd *crowd)
{
    crowd->stopping = true;
    for (size_t i = 0; i < crowd->member_count; i++)
        pthread_join(crowd->members[i].thread, NULL);
}

void crowd_finish(struct crowd *crowd)
{
    for (size_t i = 0; i < crowd->ledger_count; i++) {
        ledger_check_export(&crowd->ledgers[i], NULL);
        must_remove(crowd->ledgers[i].name);
    }
    for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
        fprintf(stderr, "%s %" PRIu64 "%c", roles[i].name, crowd->turns[i],
                i + 1 < ARRAY_SIZE(roles) ? ' ' : '\n');
    free(crowd);
}
