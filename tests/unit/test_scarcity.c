/*
 * Each allocation, mapping and pwrite fails in turn, across loads that spill, merges, a snapshot
 * and a recovery. The linker sends this program's calls of them here.
 */
#include <sys/mman.h>

#include "tests/unit/script.h"

/* How many more calls succeed before one fails. Negative once it has, or while none should. */
static _Atomic long countdown = -1;

static bool refuses(int code)
{
    if (countdown-- != 0)
        return false;
    errno = code;
    return true;
}

#define WRAP(type, name, parameters, arguments, code, failure)      \
    type __real_##name parameters, __wrap_##name parameters;        \
    type __wrap_##name parameters                                   \
    {                                                               \
        return refuses(code) ? (failure) : __real_##name arguments; \
    }

typedef void *address_t;
typedef char *string_t;

WRAP(address_t, malloc, (size_t size), (size), ENOMEM, NULL)
WRAP(address_t, calloc, (size_t count, size_t size), (count, size), ENOMEM, NULL)
WRAP(address_t, realloc, (address_t old, size_t size), (old, size), ENOMEM, NULL)
WRAP(string_t, strdup, (const char *text), (text), ENOMEM, NULL)
WRAP(address_t, mmap64, (address_t at, size_t size, int access, int flags, int fd, off_t offset),
     (at, size, access, flags, fd, offset), ENOMEM, MAP_FAILED)
WRAP(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off_t offset),
     (fd, bytes, size, offset), ENOSPC, -1)

/* Replaces the dictionary with a snapshot of itself. */
static int play_restore(struct stage *stage, struct dictionary *dictionary,
                        UNUSED const struct step *step)
{
    CLEANUP(buffer_free) struct buffer file = {.data = NULL};
    int r = take_snapshot(dictionary, &file, &stage->error);

    return r < 0
               ? r
               : load_text(dictionary, CHANGE_REPLACE, "a.dict", buffer_span(&file), &stage->error);
}

static void prepare(struct stage *stage, const struct step *steps, size_t count)
{
    stage_clear(stage);
    assert_done(stage_reopen(stage), stage->error);
    stage_play_all(stage, steps, count);
}

static void assert_scarcity(const struct stage *stage, int code)
{
    if (code != -ENOMEM && code != -ENOSPC)
        fail_msg("%d: %s", code, stage->error.message);
}

/* The last step meets the failures, and so do the merges that follow it. */
static void fail_in_turn(struct stage *stage, const struct step *steps, size_t count)
{
    uint64_t expected[8];
    bool reached = true;
    long turn = 0;

    script_expect(steps, count, expected);
    prepare(stage, steps, count - 1);
    for (; reached; turn++) {
        countdown = turn;

        int r = stage_play(stage, &steps[count - 1]);

        stage_settle(stage);
        reached = atomic_exchange(&countdown, -1) < 0;
        if (r < 0)
            assert_scarcity(stage, r);
        assert_true(r == 0 || reached);
        assert_int_equal(stage_digest(stage), expected[count - (r < 0)]);
        assert_int_equal(catalog_engine(stage->catalog)->work.claimed, 0);
        if (stage->options.store) {
            assert_no_orphans(stage);
            assert_done(stage_reopen(stage), stage->error);
            assert_int_equal(stage_digest(stage), expected[count - (r < 0)]);
        }
        if (r == 0 && reached)
            prepare(stage, steps, count - 1);
    }
    print_message("%ld calls failed in turn\n", turn - 1);
    assert_true(turn > 1);
}

#define FAIL_IN_TURN(stage, ...)                       \
    do {                                               \
        const struct step steps[] = {__VA_ARGS__};     \
        fail_in_turn(stage, steps, ARRAY_SIZE(steps)); \
    } while (0)

static void a_load_that_spills_is_whole_or_absent(void **state)
{
    struct stage *stage = *state;

    stage->options.work_mem = 2 * MIB;
    stage->options.fan_out_bits = 2;
    FAIL_IN_TURN(stage, ADD("a", 0, 3, 5), ADD("a", 2, 150, 8000));

    CLEANUP(dictionary_unrefp) struct dictionary *dictionary = catalog_find(stage->catalog, "a");

    assert_true(dictionary_facts(dictionary).last_load.spilled_bytes > 0);
}

static void a_load_and_its_merge_lose_nothing(void **state)
{
    struct stage *stage = *state;

    FAIL_IN_TURN(stage, ADD("a", 0, 20, 4000), ADD("a", 10, 20, 4001));
}

static void a_load_and_its_merge_lose_nothing_in_memory(void **state)
{
    struct stage *stage = *state;

    stage->options.store = NULL;
    a_load_and_its_merge_lose_nothing(state);
}

static void a_first_load_of_ranges_is_whole_or_absent(void **state)
{
    struct stage *stage = *state;

    FAIL_IN_TURN(stage, SCHEMA("a", "type 1 uint64\nrange 1\n"), ADD_NUMBERS("a", 0, 9, 5));
}

static void a_snapshot_is_restored_whole_or_not_at_all(void **state)
{
    struct stage *stage = *state;

    FAIL_IN_TURN(stage, ADD("a", 0, 90, 9), DELETE("a", 0, 1), {.play = play_restore, .name = "a"});
}

static void changes_to_the_catalog_are_whole_or_absent(void **state)
{
    struct stage *stage = *state;

    FAIL_IN_TURN(stage, ADD("a", 0, 3, 5));
    FAIL_IN_TURN(stage, ADD("a", 0, 3, 5), SCHEMA("a", "min_rows 2\n"));
    FAIL_IN_TURN(stage, ADD("a", 0, 3, 5), ADD("b", 0, 20, 4000), RENAME("a", "b"));
    FAIL_IN_TURN(stage, ADD("a", 0, 20, 4000), DROP("a"));
}

/* In particular, it never takes a lack of memory for damage. */
static void a_start_fails_cleanly_or_recovers_everything(void **state)
{
    struct stage *stage = *state;
    const struct step steps[] = {
        ADD("a", 0, 20, 4000),
        ADD("a", 0, 1, 5),
        SCHEMA("b", "type 1 uint64\nrange 1\n"),
        ADD_NUMBERS("b", 0, 9, 5),
    };
    bool reached = true;

    prepare(stage, steps, ARRAY_SIZE(steps));

    uint64_t digest = stage_digest(stage);

    for (long turn = 0; reached; turn++) {
        stage_close(stage);
        countdown = turn;

        int r = stage_reopen(stage);

        if (r == 0)
            stage_settle(stage);
        reached = atomic_exchange(&countdown, -1) < 0;
        if (r < 0)
            assert_scarcity(stage, r);
        else
            assert_int_equal(stage_digest(stage), digest);
        assert_true(r == 0 || reached);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STAGED(a_load_that_spills_is_whole_or_absent),
        STAGED(a_load_and_its_merge_lose_nothing),
        STAGED(a_load_and_its_merge_lose_nothing_in_memory),
        STAGED(a_first_load_of_ranges_is_whole_or_absent),
        STAGED(a_snapshot_is_restored_whole_or_not_at_all),
        STAGED(changes_to_the_catalog_are_whole_or_absent),
        STAGED(a_start_fails_cleanly_or_recovers_everything),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
