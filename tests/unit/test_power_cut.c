/* Whatever call the disk stops at or refuses, the store keeps what it acknowledged. */
#include "tests/unit/disk.h"
#include "tests/unit/script.h"

static const struct step steps[] = {
    ADD("a", 0, 3, 5),
    ADD("a", 1, 1, 6),
    ADD("b", 0, 20, 4000),
    ADD("b", 10, 20, 4001), /* the two files are merged */
    DELETE("b", 5, 2),
    SCHEMA("ranges", "columns from value\ntype from uint64\nrange from\n"),
    ADD_NUMBERS("ranges", 100, 18, 4000),
    CHOWN("a", 1000),
    RENAME("a", "c"),
    REPLACE("c", 0, 4, 4000),
    REPLACE("c", 0, 4, 5), /* the journal is now mostly waste */
    REPLACE("b", 0, 18, 4002),
    RENAME("c", "b"),
    DROP("ranges"),
    ADD("b", 7, 1, 3),
    SCHEMA("b", "keep 2\n"),
    REPLACE("b", 0, 18, 4003),
    ADD("b", 9, 18, 4004), /* the merge leaves its two files to the kept versions */
    ROLL_BACK("b"),
    REPLACE("b", 0, 18, 4005), /* the oldest is let go, but shares a file */
    SCHEMA("b", "keep 0\n"),
};

#define STEPS ARRAY_SIZE(steps)

static uint64_t expected[STEPS + 1];
static struct fixture live, survivor;

static int set_up(UNUSED void **state)
{
    script_expect(steps, STEPS, expected);
    fixture_init(&live);
    fixture_init(&survivor);
    live.options.io = &disk_io;
    live.options.journal_slack = 1;
    return 0;
}

static int tear_down(UNUSED void **state)
{
    fixture_free(&live);
    fixture_free(&survivor);
    disk_reset(0, 0);
    return 0;
}

static void start_over(size_t first_failure, size_t failures)
{
    fixture_clear(&live);
    disk_reset(first_failure, failures);
}

static uint64_t digest_after_cut(size_t cut, enum fate fate, struct random *random)
{
    fixture_clear(&survivor);
    disk_cut_power(cut, fate, random, survivor.path);
    assert_done(fixture_reopen(&survivor), survivor.error);
    assert_no_orphans(&survivor);
    return fixture_digest(&survivor);
}

static size_t count_namings(const char *name)
{
    size_t count = 0;

    for (size_t i = 0; i < disk.count; i++)
        count += disk.calls[i].kind == CALL_NAME &&
                 span_equal(buffer_span(&disk.calls[i].bytes), span_of(name));
    return count;
}

static void a_power_cut_after_any_call_keeps_each_change_whole_or_absent(UNUSED void **state)
{
    static const enum fate fates[] = {FATE_LOST, FATE_KEPT, FATE_MIXED, FATE_MIXED, FATE_MIXED};
    struct random random = random_start();
    size_t acknowledged_at[STEPS], done = 0;

    start_over(0, 0);
    assert_done(fixture_reopen(&live), live.error);
    for (size_t i = 0; i < STEPS; i++) {
        assert_done(fixture_play(&live, &steps[i]), live.error);
        pthread_mutex_lock(&disk.lock);
        acknowledged_at[i] = disk.count;
        pthread_mutex_unlock(&disk.lock);
        fixture_settle(&live);
    }
    fixture_close(&live);
    assert_true(count_namings("journal") >= 2); /* the first one, and a checkpoint */

    for (size_t cut = 0; cut <= disk.count; cut++) {
        while (done < STEPS && acknowledged_at[done] <= cut)
            done++;
        for (size_t i = 0; i < ARRAY_SIZE(fates); i++) {
            uint64_t digest = digest_after_cut(cut, fates[i], &random);

            if (digest != expected[done] && digest != expected[MIN(done + 1, STEPS)])
                fail_msg("a cut after call %zu, in step %zu, left something else", cut, done);
        }
    }
}

/* Plays from step `done` until one fails, and returns how many are then done. */
static size_t play_until_failure(size_t done)
{
    for (; done < STEPS; done++) {
        int r = fixture_play(&live, &steps[done]);

        fixture_settle(&live);
        if (r < 0) {
            assert_true(r == -EIO || r == -ENOSPC || r == -EROFS);
            assert_non_null(strstr(live.error.message, live.path));
            break;
        }
    }
    return done;
}

/* What a killed daemon left in the kernel's cache is served by the next, which must secure it. */
static void what_is_served_after_a_kill_survives_a_power_cut(UNUSED void **state)
{
    struct random random = random_start();

    for (size_t last_call = 0, done = 0; done < STEPS; last_call++) {
        start_over(last_call, DISK_MOST_CALLS);
        done = fixture_reopen(&live) < 0 ? 0 : play_until_failure(0);
        fixture_close(&live);
        disk.fail_until = 0;
        assert_done(fixture_reopen(&live), live.error);
        assert_no_orphans(&live);

        uint64_t served = fixture_digest(&live);

        fixture_close(&live);
        assert_true(served == expected[done] || served == expected[MIN(done + 1, STEPS)]);
        assert_int_equal(digest_after_cut(disk.count, FATE_MIXED, &random), served);
    }
}

static void a_failed_call_changes_nothing_and_a_failed_sync_stops_all_writes(UNUSED void **state)
{
    size_t turn = 0;

    do {
        start_over(turn, 1);
        if (fixture_reopen(&live) < 0) {
            assert_done(fixture_reopen(&live), live.error);
            disk.sync_failed = false;
        }

        size_t done = play_until_failure(0);

        assert_int_equal(fixture_digest(&live), expected[done]);
        if (disk.sync_failed) {
            assert_int_equal(fixture_play(&live, &steps[0]), -EROFS);
            assert_done(fixture_reopen(&live), live.error);
            assert_int_equal(fixture_digest(&live), expected[done]);
        }
        assert_int_equal(play_until_failure(done), STEPS);
        disk.fail_until = 0;
        assert_done(fixture_reopen(&live), live.error);
        assert_int_equal(fixture_digest(&live), expected[STEPS]);
        assert_no_orphans(&live);
    } while (++turn < disk.asked);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_power_cut_after_any_call_keeps_each_change_whole_or_absent),
        cmocka_unit_test(what_is_served_after_a_kill_survives_a_power_cut),
        cmocka_unit_test(a_failed_call_changes_nothing_and_a_failed_sync_stops_all_writes),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
