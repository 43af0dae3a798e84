/* A load that others overtake while it is built must end as if it had come after them. */
#include <xxhash.h>

#include "tests/unit/records.h"

#define KEYS 40000
#define ROUNDS 10

static struct random random_numbers;

/* A load that has been read, and is committed a step at a time. */
struct pending {
    struct grant grant;
    struct version *version;
    struct commit commit;
};

static void pending_start(struct pending *pending, struct fixture *fixture, enum change change,
                          enum origin origin, struct span records)
{
    struct commit *commit = &pending->commit;

    *pending = (struct pending){GRANT(&catalog_engine(fixture->catalog)->work),
                                fixture_pin(fixture), .commit.dictionary = fixture->dictionary};
    commit->schema = pending->version->schema;
    assert_done(commit_new_batch(fixture->dictionary, change, origin, &pending->grant,
                                 &commit->batch, &fixture->error),
                fixture->error);
    assert_done(batch_add(commit->batch, commit->schema, records, &fixture->error), fixture->error);
}

static void pending_free(struct pending *pending)
{
    commit_clear(&pending->commit);
    batch_free(pending->commit.batch);
    version_unref(pending->version);
    grant_return_share(&pending->grant);
}

/* Rows for `count` different keys. */
static struct buffer random_rows(size_t count)
{
    struct buffer records = {.data = NULL};
    uint64_t key = random_below(&random_numbers, KEYS);

    for (size_t i = 0; i < count; i++, key += 7) {
        struct cell value = cell_number(random_below(&random_numbers, 1000));

        record_append(&records, cell_number(key % KEYS), 0, 0, &value, 1);
    }
    return records;
}

/* Makes the same change to both, and it may fail in both. */
static void change_both(struct fixture *both, enum change change, struct buffer records)
{
    struct load_figures figures;

    assert_int_equal(
        fixture_load_records(&both[0], change, buffer_span(&records), &figures, &both[0].error),
        fixture_load_records(&both[1], change, buffer_span(&records), &figures, &both[1].error));
    buffer_free(&records);
}

static void overtake_at_random(struct fixture *both)
{
    for (uint64_t left = random_below(&random_numbers, 6); left > 0; left--) {
        uint64_t draw = random_below(&random_numbers, 60);
        size_t rows = draw < 3 ? KEYS : 1 + random_below(&random_numbers, draw < 10 ? 3000 : 60);
        enum change change = draw % 2                  ? CHANGE_ADD
                             : draw == 0 || draw == 10 ? CHANGE_REPLACE
                                                       : CHANGE_DELETE;

        change_both(both, change, random_rows(rows));
    }
    if (random_below(&random_numbers, 4) == 0)
        fixture_settle(&both[0]);
}

/* Of the rows as they are shown, so that merge states may differ where their results do not. */
static uint64_t digest_shown(const struct fixture *fixture)
{
    CLEANUP(version_unrefp) struct version *version = fixture_pin(fixture);
    CLEANUP(buffer_free) struct buffer text = {.data = NULL};
    CLEANUP(arena_free) struct arena scratch = {.grant = NULL};
    uint64_t digest = 0, rows = 0;

    for (uint64_t key = 0; key < KEYS; key++) {
        struct hit hit = find_key(version, cell_number(key));

        buffer_clear(&text);
        arena_clear(&scratch);
        for (size_t slot = 0; hit.shard && slot < version->schema->value_count; slot++)
            column_format(version->schema->slots[slot], hit_value(&hit, slot, &scratch), &text);
        digest = XXH3_64bits_withSeed(text.data, text.size, digest + (hit.shard != NULL));
        rows += hit.shard != NULL;
    }
    assert_int_equal(version->rows, rows);
    return digest;
}

/* Returns whether the load caught up, rather than being built again. */
static bool race(struct fixture *both, enum change change, enum origin origin)
{
    CLEANUP(buffer_free) struct buffer records = random_rows(KEYS / 2);
    CLEANUP(pending_free) struct pending overtaken;
    CLEANUP(pending_free) struct pending serial;
    bool caught_up = false;

    pending_start(&overtaken, &both[0], change, origin, buffer_span(&records));
    pending_start(&serial, &both[1], change, origin, buffer_span(&records));
    for (int step = 0; step < 3; step++) {
        assert_done(commit_build(&overtaken.commit, &both[0].error), both[0].error);
        caught_up |= overtaken.commit.overlay.run_count > 1;
        overtake_at_random(both);
    }
    assert_done(commit_publish(&overtaken.commit, &both[0].error), both[0].error);
    assert_done(commit_publish(&serial.commit, &both[1].error), both[1].error);
    assert_int_equal(digest_shown(&both[0]), digest_shown(&both[1]));
    fixture_settle(&both[0]);
    assert_int_equal(digest_shown(&both[0]), digest_shown(&both[1]));
    return caught_up;
}

static void race_under(const char *settings)
{
    static const enum change changes[] = {CHANGE_ADD, CHANGE_ADD, CHANGE_DELETE, CHANGE_ADD,
                                          CHANGE_REPLACE};
    struct fixture both[] = {fixture_open(64 * MIB, 2, settings),
                             fixture_open(64 * MIB, 1, settings)};
    unsigned caught_up = 0;

    for (size_t round = 0; round < ROUNDS || caught_up < 2; round++) {
        assert_in_range(round, 0, 10 * ROUNDS);
        caught_up += race(both, changes[round % ARRAY_SIZE(changes)],
                          round % 3 == 1 ? ORIGIN_SNAPSHOT : ORIGIN_FILE);
    }
    fixture_free(&both[0]);
    fixture_free(&both[1]);
}

#define TYPES "columns k v\ntype k uint64\ntype v uint64\n"

static void the_last_row_wins(UNUSED void **state)
{
    race_under(TYPES);
}

static void the_first_row_wins(UNUSED void **state)
{
    race_under(TYPES "duplicates first\n");
}

static void sums_count_every_row_once(UNUSED void **state)
{
    race_under(TYPES "merge v sum\n");
}

static void lists_keep_their_order(UNUSED void **state)
{
    race_under(TYPES "merge v list\n");
}

static int load_one(struct fixture *fixture, enum change change, uint64_t key, uint64_t value)
{
    CLEANUP(buffer_free) struct buffer records = {.data = NULL};
    struct load_figures figures;

    record_append(&records, cell_number(key), 0, 0,
                  &(struct cell){.number = value, .kind = CELL_NUMBER}, 1);
    return fixture_load_records(fixture, change, buffer_span(&records), &figures, &fixture->error);
}

/* Builds a load of every key, lets `overtake` in, and expects the commit to fail with `cause`. */
static void assert_refused_late(const char *settings, int (*overtake)(struct fixture *), int code,
                                const char *cause)
{
    CLEANUP(fixture_free) struct fixture fixture = fixture_open(64 * MIB, 2, settings);
    CLEANUP(buffer_free) struct buffer records = random_rows(KEYS);
    CLEANUP(pending_free) struct pending load;

    pending_start(&load, &fixture, CHANGE_ADD, ORIGIN_FILE, buffer_span(&records));
    assert_done(commit_build(&load.commit, &fixture.error), fixture.error);
    assert_done(overtake(&fixture), fixture.error);

    uint64_t before = digest_shown(&fixture);

    assert_int_equal(commit_publish(&load.commit, &fixture.error), code);
    assert_non_null(strstr(fixture.error.message, cause));
    assert_int_equal(digest_shown(&fixture), before);
}

static int add_the_largest_numbers(struct fixture *fixture)
{
    int r = 0;

    for (uint64_t key = 0; r == 0 && key < 20; key++)
        r = load_one(fixture, CHANGE_ADD, key, UINT64_MAX);
    return r;
}

static int change_the_shape(struct fixture *fixture)
{
    return commit_schema(fixture->dictionary, SPAN("merge v max\n"), true, &fixture->error);
}

static void what_overtakes_a_load_can_make_it_fail(UNUSED void **state)
{
    assert_refused_late(TYPES "duplicates error\n", add_the_largest_numbers, -EBADMSG,
                        "is there already");
    assert_refused_late(TYPES "merge v sum\n", add_the_largest_numbers, -EBADMSG, "column");
    assert_refused_late(TYPES, change_the_shape, -EBUSY, "`merge`");
}

static void a_load_lands_with_no_room_to_catch_up_cheaply(UNUSED void **state)
{
    CLEANUP(fixture_free) struct fixture fixture = fixture_open(64 * MIB, 2, TYPES "merge v sum\n");
    CLEANUP(buffer_free) struct buffer records = random_rows(KEYS);
    struct budget *size = &catalog_engine(fixture.catalog)->size;
    CLEANUP(pending_free) struct pending load;

    assert_done(load_one(&fixture, CHANGE_ADD, KEYS - 1, 1), fixture.error);
    pending_start(&load, &fixture, CHANGE_ADD, ORIGIN_FILE, buffer_span(&records));
    assert_done(commit_build(&load.commit, &fixture.error), fixture.error);
    assert_done(load_one(&fixture, CHANGE_ADD, 5, 1000000), fixture.error);
    fixture_settle(&fixture);
    size->limit = size->used + size->used / 2;
    assert_done(commit_publish(&load.commit, &fixture.error), fixture.error);

    CLEANUP(version_unrefp) struct version *version = fixture_pin(&fixture);
    struct hit hit = find_key(version, cell_number(5));
    ARENA_ON_STACK(scratch, NULL);

    assert_in_range(hit_value(&hit, 0, &scratch).number, 1000000, 1000999);
    assert_int_equal(version->rows, KEYS);
}

static void ranges_that_overtake_a_load_are_in_its_index(UNUSED void **state)
{
    CLEANUP(fixture_free) struct fixture fixture = fixture_open(64 * MIB, 2, TYPES "range k\n");
    CLEANUP(buffer_free) struct buffer text = {.data = NULL};
    CLEANUP(load_freep) struct load *load = fixture_begin(&fixture, CHANGE_ADD, "a.tsv");
    struct error *error = &fixture.error;

    for (unsigned i = 1; i <= KEYS; i++)
        buffer_printf(&text, "%u\t1\n", 10 * i);
    assert_done(load_write(load, buffer_span(&text), error), *error);
    assert_done(load_build(load, error), *error);
    assert_done(fixture_load(&fixture, CHANGE_ADD, "b.tsv", SPAN("15\t2\n20\t2\n")), *error);
    assert_done(load_commit(load, error), *error);

    CLEANUP(version_unrefp) struct version *version = fixture_pin(&fixture);
    ARENA_ON_STACK(scratch, NULL);

    assert_int_equal(version->rows, KEYS + 1);
    for (unsigned point = 10; point < 30; point++) {
        char digits[8];
        struct span spelt = {digits, (size_t)sprintf(digits, "%u", point)};
        struct probe probe;
        struct hit hit;

        assert_int_equal(probe_parse(version->schema, &spelt, &scratch, &probe), 0);
        assert_done(version_lookup(version, &probe, 1, &hit, error), *error);
        assert_int_equal(hit_value(&hit, 0, &scratch).number, point >= 15 && point < 20 ? 2 : 1);
    }
}

/* Says yes from the given poll on. */
struct countdown {
    _Atomic int polls_left;
};

static bool count_down(void *context)
{
    return ((struct countdown *)context)->polls_left-- <= 0;
}

static void a_cancelled_load_changes_nothing_at_any_poll(UNUSED void **state)
{
    CLEANUP(fixture_free) struct fixture fixture = fixture_open(64 * MIB, 2, TYPES "merge v sum\n");
    CLEANUP(buffer_free) struct buffer records = random_rows(KEYS);
    uint64_t empty = digest_shown(&fixture);
    int polls = 0;

    for (int r = -ECANCELED; r != 0; polls++) {
        CLEANUP(pending_free) struct pending load;
        struct countdown countdown = {polls};

        assert_int_equal(r, -ECANCELED);
        assert_int_equal(digest_shown(&fixture), empty);
        assert_int_equal(catalog_engine(fixture.catalog)->size.used, 0);
        pending_start(&load, &fixture, CHANGE_ADD, ORIGIN_FILE, buffer_span(&records));
        load.commit.cancel = (struct cancel){count_down, &countdown};
        r = commit_publish(&load.commit, &fixture.error);
    }
    assert_true(polls > 2); /* one in the build at least, and the last */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_row_wins),
        cmocka_unit_test(the_first_row_wins),
        cmocka_unit_test(sums_count_every_row_once),
        cmocka_unit_test(lists_keep_their_order),
        cmocka_unit_test(what_overtakes_a_load_can_make_it_fail),
        cmocka_unit_test(a_load_lands_with_no_room_to_catch_up_cheaply),
        cmocka_unit_test(ranges_that_overtake_a_load_are_in_its_index),
        cmocka_unit_test(a_cancelled_load_changes_nothing_at_any_poll),
    };

    random_numbers = random_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
