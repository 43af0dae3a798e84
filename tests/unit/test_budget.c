#include <errno.h>

#include "dict/base/arena.h"
#include "dict/base/buffer.h"
#include "tests/unit/check.h"

static void a_reservation_survives_a_greedy_neighbour(void **state UNUSED)
{
    struct budget budget = BUDGET(16 * MIB);
    struct grant modest = GRANT(&budget), greedy = GRANT(&budget);
    struct error error;

    assert_int_equal(grant_reserve(&modest, &error), 0);
    assert_true(grant_charge(&greedy, 16 * MIB - modest.reserved));
    assert_false(grant_charge(&greedy, 1));
    assert_int_equal(grant_reserve(&(struct grant)GRANT(&budget), &error), -ENOMEM);
    assert_true(grant_charge(&modest, modest.reserved));
    assert_int_equal(budget.peak, 16 * MIB);

    grant_release(&greedy, greedy.used);
    grant_release(&modest, modest.used);
    grant_unreserve(&modest);
    assert_int_equal(budget.used, 0);
    assert_int_equal(budget.claimed, 0);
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
    assert_int_equal(budget.claimed, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reservation_survives_a_greedy_neighbour),
        cmocka_unit_test(borrowing_leaves_room_for_new_jobs),
        cmocka_unit_test(buffers_and_arenas_give_back_what_they_charged),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
