#include <errno.h>
#include <unistd.h>

#include "dict/base/arena.h"
#include "dict/base/buffer.h"
#include "dict/base/pool.h"
#include "tests/unit/check.h"

static void a_crowd_of_idle_jobs_costs_nothing(void **state UNUSED)
{
    struct budget budget = BUDGET(64 * MIB);
    struct grant crowd[1000], worker = GRANT(&budget);

    for (size_t i = 0; i < ARRAY_SIZE(crowd); i++) {
        crowd[i] = (struct grant)GRANT(&budget);
        assert_in_range(grant_share(&crowd[i]), i ? GRANT_LEAST : 4 * MIB,
                        i < 20 ? 4 * MIB : GRANT_LEAST);
    }
    assert_true(grant_charge(&worker, 64 * MIB));
    assert_false(grant_charge(&worker, 1));
    for (size_t i = 0; i < ARRAY_SIZE(crowd); i++)
        grant_return_share(&crowd[i]);
    assert_int_equal(grant_share(&worker), 4 * MIB);
}

static void *charge_in_turn(void *grant)
{
    TURN(grant);

    return grant_charge(grant, MIB) ? grant : NULL;
}

static void on_a_full_budget_turns_come_one_at_a_time_and_are_not_refused(void **state UNUSED)
{
    struct budget budget = BUDGET(16 * MIB);
    struct grant greedy = GRANT(&budget), first = GRANT(&budget), second = GRANT(&budget);
    pthread_t thread;
    void *charged;

    budget.for_turns = MIB;
    assert_true(grant_charge(&greedy, 15 * MIB));
    assert_false(grant_charge(&greedy, 1));

    struct grant *turn = grant_begin_turn(&first);

    assert_true(grant_charge(&first, 2 * MIB));
    assert_false(grant_charge(&first, 7 * MIB));
    assert_int_equal(thread_start(&thread, charge_in_turn, &second), 0);
    usleep(20000);
    assert_int_equal(budget.used, 17 * MIB);
    grant_release(&first, 2 * MIB);
    grant_end_turn(&turn);
    pthread_join(thread, &charged);
    assert_non_null(charged);
}

static void borrowing_leaves_room_for_new_jobs(void **state UNUSED)
{
    struct budget budget = BUDGET(16 * MIB);
    struct grant borrower = GRANT(&budget);

    while (grant_borrow(&borrower, 64 * KIB))
        continue;
    assert_int_equal(budget.used, 8 * MIB);
}

static void buffers_and_arenas_give_back_what_they_charged(void **state UNUSED)
{
    struct budget budget = BUDGET(16 * MIB);
    struct grant grant = GRANT(&budget);
    struct buffer buffer = {.grant = &grant};
    struct arena arena = {.grant = &grant};

    for (size_t size = 1; size < 4 * MIB; size *= 3) {
        assert_non_null(buffer_extend(&buffer, size));
        assert_non_null(arena_alloc(&arena, size));
    }
    assert_null(arena_alloc(&arena, 16 * MIB));
    assert_null(buffer_extend(&buffer, 16 * MIB));
    assert_int_equal(buffer_status(&buffer), -ENOMEM);
    buffer_free(&buffer);
    arena_free(&arena);
    assert_int_equal(budget.used, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowd_of_idle_jobs_costs_nothing),
        cmocka_unit_test(on_a_full_budget_turns_come_one_at_a_time_and_are_not_refused),
        cmocka_unit_test(borrowing_leaves_room_for_new_jobs),
        cmocka_unit_test(buffers_and_arenas_give_back_what_they_charged),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
