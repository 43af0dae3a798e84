/* Two catalogs, as hosts, on one store that takes a commit only from a host that is up to date. */
#include "dict/store/stored_image.h"
#include "tests/unit/script.h"

#define MOST_MANIFESTS 8
#define WRITES 300

static struct {
    pthread_mutex_t lock;
    struct budget size;
    struct stored_images images;
    uint64_t commits;
    size_t count;
    struct manifest *manifests[MOST_MANIFESTS];
} shared = {PTHREAD_MUTEX_INITIALIZER, .size = BUDGET(SIZE_MAX)};

struct host {
    struct store store;
    uint64_t own_commits;
};

static uint64_t generation_of(const struct store *store)
{
    return 1 + shared.commits - CONTAINER_OF(store, struct host, store)->own_commits;
}

static int shared_list(struct store *store, struct store_listing *listing,
                       UNUSED struct error *error)
{
    HOLD(&shared.lock);

    *listing = (struct store_listing){generation_of(store), shared.count,
                                      calloc(MOST_MANIFESTS, sizeof(struct manifest *))};
    for (size_t i = 0; i < shared.count; i++)
        listing->manifests[i] = manifest_ref(shared.manifests[i]);
    return 0;
}

static void forget(uint64_t id)
{
    for (size_t i = 0; i < shared.count; i++) {
        if (shared.manifests[i]->id == id) {
            manifest_unref(shared.manifests[i]);
            shared.manifests[i] = shared.manifests[--shared.count];
        }
    }
}

static int shared_commit(struct store *store, uint64_t generation,
                         const struct store_change *changes, size_t count,
                         UNUSED struct error *error)
{
    HOLD(&shared.lock);

    if (generation != generation_of(store))
        return STORE_OVERTAKEN;
    for (size_t i = 0; i < count; i++) {
        forget(changes[i].dropped);
        if (changes[i].manifest) {
            forget(changes[i].manifest->id);
            shared.manifests[shared.count++] = manifest_ref(changes[i].manifest);
        }
    }
    shared.commits++;
    CONTAINER_OF(store, struct host, store)->own_commits++;
    return 0;
}

static int shared_check_room(UNUSED struct store *store, UNUSED size_t bytes,
                             UNUSED struct error *error)
{
    return 0;
}

static void shared_close(struct store *store)
{
    free(store);
}

static int shared_open(UNUSED const struct store_options *options, struct store **result,
                       struct error *error)
{
    static const struct store_ops ops = {shared_list, shared_commit, shared_check_room,
                                         .close = shared_close};
    struct host *host = calloc(1, sizeof(*host));

    if (!host)
        return error_memory(error);
    host->store = (struct store){&ops, .images = &shared.images.factory};
    *result = &host->store;
    return 0;
}

static struct fixture hosts[2];
static _Atomic unsigned events_heard[EVENT_DROPPED + 1]; /* by the second host */

static void hear(UNUSED void *context, const struct catalog_event *event)
{
    events_heard[event->kind]++;
}

static int set_up(UNUSED void **state)
{
    shared.images = stored_images(&home_memory, &shared.size, NULL);
    for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
        hosts[i] = fixture_in_memory(64 * MIB, 2);
        hosts[i].options.open_store = shared_open;
        hosts[i].options.listener.after = i ? hear : NULL;
        assert_done(fixture_reopen(&hosts[i]), hosts[i].error);
    }
    return 0;
}

static int tear_down(UNUSED void **state)
{
    for (size_t i = 0; i < ARRAY_SIZE(hosts); i++)
        fixture_free(&hosts[i]);
    while (shared.count > 0)
        forget(shared.manifests[0]->id);
    assert_int_equal(shared.size.used, 0);
    return 0;
}

static void assert_hosts_agree(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(hosts); i++)
        fixture_settle(&hosts[i]);
    for (size_t i = 0; i < ARRAY_SIZE(hosts); i++)
        assert_done(catalog_refresh(hosts[i].catalog, &hosts[i].error), hosts[i].error);
    assert_int_equal(fixture_digest(&hosts[0]), fixture_digest(&hosts[1]));
}

static void changes_of_both_hosts_take_effect_in_one_order(UNUSED void **state)
{
    static const struct step steps[] = {
        ADD("a", 0, 9000, 9),  ADD("b", 0, 3, 5),           ADD("a", 5000, 9000, 10),
        ADD("b", 2, 3, 6),     DELETE("a", 7, 50),          CHOWN("a", 5),
        CHOWN("b", 6),         ADD("c", 0, 1, 1),           RENAME("a", "b"),
        REPLACE("c", 5, 5, 5), SCHEMA("b", "min_rows 3\n"), DROP("c"),
    };
    uint64_t expected[ARRAY_SIZE(steps) + 1];

    script_expect(steps, ARRAY_SIZE(steps), expected);
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        fixture_play_all(&hosts[i % 2], &steps[i], 1);
        assert_int_equal(fixture_digest(&hosts[i % 2]), expected[i + 1]);
    }
    assert_hosts_agree();
}

static void a_name_that_another_host_has_taken_is_refused(UNUSED void **state)
{
    fixture_play_all(&hosts[0], &(struct step)ADD("a", 0, 3, 5), 1);
    assert_int_equal(fixture_play(&hosts[1], &(struct step)ADD("a", 9, 3, 5)), -EEXIST);
    fixture_play_all(&hosts[0], &(struct step)DROP("a"), 1);
    assert_int_equal(fixture_play(&hosts[1], &(struct step)ADD("a", 9, 3, 5)), -ENOENT);
    assert_hosts_agree();
}

static void what_another_host_did_is_announced(UNUSED void **state)
{
    static const struct step steps[] = {ADD("a", 0, 3, 5), ADD("a", 3, 1, 5), CHOWN("a", 5),
                                        RENAME("a", "b"), DROP("b")};
    static const enum catalog_event_kind kinds[] = {EVENT_CREATED, EVENT_ROWS, EVENT_ACCESS,
                                                    EVENT_RENAMED, EVENT_DROPPED};

    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        events_heard[kinds[i]] = 0;
        fixture_play_all(&hosts[0], &steps[i], 1);
        assert_hosts_agree();
        assert_int_equal(events_heard[kinds[i]], 1);
    }
}

static void *add_ones(void *argument)
{
    struct fixture *host = argument;
    struct error error;

    for (int i = 0; i < WRITES; i++)
        if (load_row(host->dictionary, &SPAN("n"), 1, &SPAN("1"), &error) < 0)
            return NULL;
    return host;
}

static void racing_hosts_count_every_write_once(UNUSED void **state)
{
    pthread_t threads[4];
    void *done;

    fixture_restart(&hosts[0], "columns k v\nmerge v sum\n");
    assert_hosts_agree();
    hosts[1].dictionary = catalog_find(hosts[1].catalog, "d");
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        assert_int_equal(thread_start(&threads[i], add_ones, &hosts[i % 2]), 0);
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
        pthread_join(threads[i], &done);
        assert_non_null(done);
    }
    assert_hosts_agree();
    assert_string_equal(fixture_show(&hosts[1]), "k/v\nn/1200\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(changes_of_both_hosts_take_effect_in_one_order, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_name_that_another_host_has_taken_is_refused, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(what_another_host_did_is_announced, set_up, tear_down),
        cmocka_unit_test_setup_teardown(racing_hosts_count_every_write_once, set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
