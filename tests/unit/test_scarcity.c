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
WRAP(address_t, aligned_alloc, (size_t alignment, size_t size), (alignment, size), ENOMEM, NULL)
WRAP(address_t, reallocarray, (address_t old, size_t count, size_t size), (old, count, size),
     ENOMEM, NULL)
WRAP(string_t, strndup, (const char *text, size_t size), (text, size), ENOMEM, NULL)
WRAP(string_t, strdup, (const char *text), (text), ENOMEM, NULL)
WRAP(address_t, mmap64, (address_t at, size_t size, int access, int flags, int fd, off_t offset),
     (at, size, access, flags, fd, offset), ENOMEM, MAP_FAILED)
WRAP(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off_t offset),
     (fd, bytes, size, offset), ENOSPC, -1)

/* Replaces the dictionary with a snapshot of itself. */
static int play_restore(struct fixture *fixture, struct dictionary *dictionary,
                        UNUSED const struct step *step)
{
    CLEANUP(buffer_free) struct buffer file = {.data = NULL};
    int r = take_snapshot(dictionary, &file, &fixture->error);

    return r < 0 ? r
                 : load_text(dictionary, CHANGE_REPLACE, "a.dict", buffer_span(&file),
                             &fixture->error);
}

static void prepare(struct fixture *fixture, const struct step *steps, size_t count)
{
    fixture_clear(fixture);
    assert_done(fixture_reopen(fixture), fixture->error);
    fixture_play_all(fixture, steps, count);
}

static void assert_scarcity(const struct fixture *fixture, int code)
{
    if (code != -ENOMEM && code != -ENOSPC)
        fail_msg("%d: %s", code, fixture->error.message);
}

/* The last step meets the failures, and so do the merges that follow it. */
static void fail_in_turn(struct fixture *fixture, const struct step *steps, size_t count)
{
    uint64_t expected[8];
    bool reached = true;
    long turn = 0;

    script_expect(steps, count, expected);
    prepare(fixture, steps, count - 1);
    for (; reached; turn++) {
        countdown = turn;

        int r = fixture_play(fixture, &steps[count - 1]);

        fixture_settle(fixture);
        reached = atomic_exchange(&countdown, -1) < 0;
        if (r < 0)
            assert_scarcity(fixture, r);
        assert_true(r == 0 || reached);
        assert_int_equal(fixture_digest(fixture), expected[count - (r < 0)]);
        assert_int_equal(catalog_engine(fixture->catalog)->work.used, 0);
        if (fixture->options.store) {
            assert_no_orphans(fixture);
            assert_done(fixture_reopen(fixture), fixture->error);
            assert_int_equal(fixture_digest(fixture), expected[count - (r < 0)]);
        }
        if (r == 0 && reached)
            prepare(fixture, steps, count - 1);
    }
    print_message("%ld calls failed in turn\n", turn - 1);
    assert_true(turn > 1);
}

#define FAIL_IN_TURN(fixture, ...)                       \
    do {                                                 \
        const struct step steps[] = {__VA_ARGS__};       \
        fail_in_turn(fixture, steps, ARRAY_SIZE(steps)); \
    } while (0)

static void a_load_that_spills_is_whole_or_absent(void **state)
{
    struct fixture *fixture = *state;

    fixture->options.work_mem = 2 * MIB;
    fixture->options.fan_out_bits = 2;
    FAIL_IN_TURN(fixture, ADD("a", 0, 3, 5), ADD("a", 2, 120, 10000));

    CLEANUP(dictionary_unrefp) struct dictionary *dictionary = catalog_find(fixture->catalog, "a");

    assert_true(dictionary_facts(dictionary).last_load.spilled_bytes > 0);
}

static void a_load_that_learns_a_codebook_is_whole_or_absent(void **state)
{
    struct fixture *fixture = *state;

    fixture->options.store = NULL;
    FAIL_IN_TURN(fixture, SCHEMA("a", "index 2\n"), ADD("a", 0, 200, 90));
}

static void a_load_and_its_merge_lose_nothing(void **state)
{
    struct fixture *fixture = *state;

    FAIL_IN_TURN(fixture, ADD("a", 0, 20, 4000), ADD("a", 10, 20, 4001));
}

static void a_load_and_its_merge_lose_nothing_in_memory(void **state)
{
    struct fixture *fixture = *state;

    fixture->options.store = NULL;
    a_load_and_its_merge_lose_nothing(state);
}

static void a_first_load_of_ranges_is_whole_or_absent(void **state)
{
    struct fixture *fixture = *state;

    FAIL_IN_TURN(fixture, SCHEMA("a", "type 1 uint64\nrange 1\n"), ADD_NUMBERS("a", 0, 9, 5));
}

static void a_snapshot_is_restored_whole_or_not_at_all(void **state)
{
    struct fixture *fixture = *state;

    FAIL_IN_TURN(fixture, ADD("a", 0, 90, 9), DELETE("a", 0, 1),
                 {.play = play_restore, .name = "a"});
}

static void changes_to_the_catalog_are_whole_or_absent(void **state)
{
    struct fixture *fixture = *state;

    FAIL_IN_TURN(fixture, ADD("a", 0, 3, 5));
    FAIL_IN_TURN(fixture, ADD("a", 0, 3, 5), SCHEMA("a", "min_rows 2\n"));
    FAIL_IN_TURN(fixture, ADD("a", 0, 3, 5), ADD("b", 0, 20, 4000), RENAME("a", "b"));
    FAIL_IN_TURN(fixture, ADD("a", 0, 20, 4000), DROP("a"));
    FAIL_IN_TURN(fixture, SCHEMA("a", "keep 1\n"), ADD("a", 0, 20, 4000), REPLACE("a", 0, 3, 5));
    FAIL_IN_TURN(fixture, SCHEMA("a", "keep 1\n"), ADD("a", 0, 20, 4000), REPLACE("a", 0, 3, 5),
                 ROLL_BACK("a"));
}

/* In particular, it never takes a lack of memory for damage. */
static void a_start_fails_cleanly_or_recovers_everything(void **state)
{
    struct fixture *fixture = *state;
    const struct step steps[] = {
        ADD("a", 0, 20, 4000),
        ADD("a", 0, 1, 5),
        SCHEMA("b", "type 1 uint64\nrange 1\n"),
        ADD_NUMBERS("b", 0, 9, 5),
    };
    bool reached = true;

    prepare(fixture, steps, ARRAY_SIZE(steps));

    uint64_t digest = fixture_digest(fixture);

    for (long turn = 0; reached; turn++) {
        fixture_close(fixture);
        countdown = turn;

        int r = fixture_reopen(fixture);

        if (r == 0)
            fixture_settle(fixture);
        reached = atomic_exchange(&countdown, -1) < 0;
        if (r < 0)
            assert_scarcity(fixture, r);
        else
            assert_int_equal(fixture_digest(fixture), digest);
        assert_true(r == 0 || reached);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(a_load_that_spills_is_whole_or_absent),
        WITH_STORE(a_load_that_learns_a_codebook_is_whole_or_absent),
        WITH_STORE(a_load_and_its_merge_lose_nothing),
        WITH_STORE(a_load_and_its_merge_lose_nothing_in_memory),
        WITH_STORE(a_first_load_of_ranges_is_whole_or_absent),
        WITH_STORE(a_snapshot_is_restored_whole_or_not_at_all),
        WITH_STORE(changes_to_the_catalog_are_whole_or_absent),
        WITH_STORE(a_start_fails_cleanly_or_recovers_everything),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
