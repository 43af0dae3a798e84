/* Many writers at once: who waits for whom, what they share, and what the listener hears. */
#include <semaphore.h>

#include "dict/catalog/catalog_private.h"
#include "dict/catalog/edit.h"
#include "loader/query/query.h"
#include "tests/unit/script.h"

#define WRITERS 32

/* A disk whose syncs are counted and can be held up, and which can be made to refuse. */
static struct {
    _Atomic unsigned count;
    _Atomic bool hold_next, refuse_files;
    _Atomic size_t longest_write; /* or 0 for any */
    sem_t held, released;
} disk;

static int disk_sync(UNUSED int fd)
{
    disk.count++;
    if (atomic_exchange(&disk.hold_next, false)) {
        sem_post(&disk.held);
        sem_wait(&disk.released);
    }
    return 0;
}

static int disk_create(int folder, const char *name)
{
    return disk.refuse_files ? -ENOSPC : io_system.create(folder, name);
}

static int disk_write(int fd, struct span bytes, uint64_t offset)
{
    return disk.longest_write && bytes.size > disk.longest_write
               ? -ENOSPC
               : io_system.write(fd, bytes, offset);
}

static void open_on_disk(struct fixture *fixture, const char *settings)
{
    static struct io io;

    io = io_system;
    io.sync = disk_sync;
    io.create = disk_create;
    io.write = disk_write;
    fixture->options.io = &io;
    assert_done(fixture_reopen(fixture), fixture->error);
    fixture_restart(fixture, settings);
}

struct writer {
    pthread_t thread;
    struct dictionary *dictionary;
    char key[16];
    struct span value;
    unsigned repeats;
    int result;
    struct error error;
};

static void *write_key(void *argument)
{
    struct writer *writer = argument;
    struct span key = span_of(writer->key);

    for (unsigned i = 0; writer->result == 0 && i <= writer->repeats; i++)
        writer->result = load_row(writer->dictionary, &key, 1, &writer->value, &writer->error);
    return NULL;
}

static void writer_start(struct writer *writer, struct dictionary *dictionary, size_t key,
                         struct span value)
{
    *writer = (struct writer){.dictionary = dictionary, .value = value, .repeats = writer->repeats};
    snprintf(writer->key, sizeof(writer->key), "%zu", key);
    assert_int_equal(thread_start(&writer->thread, write_key, writer), 0);
}

static int writer_finish(struct writer *writer)
{
    pthread_join(writer->thread, NULL);
    return writer->result;
}

static size_t queue_length(struct group_queue *queue)
{
    HOLD(&queue->lock);
    size_t length = 0;

    for (const struct queued *at = queue->first; at; at = at->next)
        length++;
    return length;
}

static void await_queue(struct group_queue *queue, size_t length)
{
    while (queue_length(queue) < length)
        usleep(200);
}

/* Starts a writer, and returns once it is in its sync. Post disk.released to let it go on. */
static void start_and_hold(struct writer *writer, struct dictionary *dictionary)
{
    disk.hold_next = true;
    writer_start(writer, dictionary, 0, SPAN("1"));
    sem_wait(&disk.held);
    disk.count = 0;
}

static void writers_that_wait_share_one_sync_and_fail_alone(void **state)
{
    struct fixture *fixture = *state;
    struct writer writers[WRITERS] = {0};

    open_on_disk(fixture, "columns k v\nduplicates error\n");
    start_and_hold(&writers[0], fixture->dictionary);
    for (size_t i = 1; i < WRITERS; i++) {
        writer_start(&writers[i], fixture->dictionary, i / 2, SPAN("2"));
        await_queue(&fixture->dictionary->edits, i);
    }
    assert_string_equal(fixture_show(fixture), "k/v\n"); /* nothing shows before it is durable */
    sem_post(&disk.released);
    for (size_t i = 0; i < WRITERS; i++)
        assert_int_equal(writer_finish(&writers[i]), i % 2 ? -EBADMSG : 0);
    assert_in_range(disk.count, 1, 2); /* the compactor may have had one */
    assert_int_equal(dictionary_facts(fixture->dictionary).loads, WRITERS / 2);

    uint64_t digest = fixture_digest(fixture);

    assert_done(fixture_reopen(fixture), fixture->error);
    assert_int_equal(fixture_digest(fixture), digest);
}

static void writers_of_different_dictionaries_share_one_sync(void **state)
{
    struct fixture *fixture = *state;
    struct writer writers[WRITERS] = {0};
    struct dictionary *dictionaries[WRITERS];

    open_on_disk(fixture, "");
    for (size_t i = 0; i < WRITERS; i++)
        assert_done(catalog_create(fixture->catalog, (char[]){(char)('0' + i), 0},
                                   (struct access){0}, &dictionaries[i], &fixture->error),
                    fixture->error);
    start_and_hold(&writers[0], dictionaries[0]);
    for (size_t i = 1; i < WRITERS; i++)
        writer_start(&writers[i], dictionaries[i], i, SPAN("2"));
    await_queue(&fixture->catalog->publications, WRITERS - 1);
    sem_post(&disk.released);
    for (size_t i = 0; i < WRITERS; i++) {
        assert_int_equal(writer_finish(&writers[i]), 0);
        dictionary_unref(dictionaries[i]);
    }
    assert_int_equal(disk.count, 1);

    uint64_t digest = fixture_digest(fixture);

    assert_done(fixture_reopen(fixture), fixture->error);
    assert_int_equal(fixture_digest(fixture), digest);
}

static void a_write_that_the_disk_refuses_does_not_fail_its_group(void **state)
{
    struct fixture *fixture = *state;
    struct random random = random_start();
    struct writer writers[4] = {0};
    char noise[20000];

    for (size_t i = 0; i < sizeof(noise); i++)
        noise[i] = (char)('0' + random_below(&random, 64));
    open_on_disk(fixture, "columns k v\nduplicates first\n");
    start_and_hold(&writers[0], fixture->dictionary);
    for (size_t i = 1; i < ARRAY_SIZE(writers); i++) {
        writer_start(&writers[i], fixture->dictionary, i / 3 + 1,
                     i == 1 ? (struct span){noise, sizeof(noise)} : SPAN("2"));
        await_queue(&fixture->dictionary->edits, i);
    }
    disk.longest_write = sizeof(noise) / 2;
    sem_post(&disk.released);
    for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
        assert_int_equal(writer_finish(&writers[i]), i == 1 ? -ENOSPC : 0);
    disk.longest_write = 0;
    assert_string_equal(fixture_show(fixture), "k/v\n0/1\n1/2\n2/2\n");
}

static void with_all_memory_taken_a_crowd_of_writers_loses_nothing(UNUSED void **state)
{
    CLEANUP(fixture_free)
    struct fixture fixture = fixture_open(16 * MIB, 2, "columns k v\nmerge v sum\n");
    struct budget *work = &catalog_engine(fixture.catalog)->work;
    struct grant others = GRANT(work);
    static struct writer writers[200];

    while (grant_charge(&others, KIB))
        continue;
    for (size_t i = 0; i < ARRAY_SIZE(writers); i++) {
        writers[i].repeats = 9;
        writer_start(&writers[i], fixture.dictionary, i % 2, SPAN("1"));
    }
    for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
        assert_done(writer_finish(&writers[i]), writers[i].error);
    assert_string_equal(fixture_show(&fixture), "k/v\n0/1000\n1/1000\n");
    assert_true(work->peak <= work->limit);
    grant_release(&others, others.used);
}

/* As `split -n r/200` writes them: every file is open, and each gets a little at a time. */
static void two_hundred_loads_and_queries_share_the_least_memory(UNUSED void **state)
{
    enum {
        FILES = 200,
        WRITES = 24,
        LINES = 300
    };
    CLEANUP(fixture_free) struct fixture fixture = fixture_open(16 * MIB, 2, "columns k v\n");
    CLEANUP(buffer_free) struct buffer text = {.data = NULL};
    struct budget *work = &catalog_engine(fixture.catalog)->work;
    struct error *error = &fixture.error;
    struct load *loads[FILES];
    struct query *queries[FILES];
    uint64_t key = 0;

    for (size_t i = 0; i < FILES; i++)
        loads[i] = fixture_begin(&fixture, CHANGE_ADD, "a.noheader.tsv");
    assert_int_equal(work->used + work->shared, 0);
    for (size_t i = 0; i < (size_t)FILES * WRITES; i++) {
        buffer_clear(&text);
        for (size_t line = 0; line < LINES; line++)
            buffer_printf(&text, "%" PRIu64 "\tvalue\n", key++);
        assert_done(load_write(loads[i % FILES], buffer_span(&text), error), *error);
    }
    for (size_t i = 0; i < FILES; i++) {
        assert_done(load_commit(loads[i], error), *error);
        load_free(loads[i]);
    }

    buffer_clear(&text);
    for (size_t line = 0; line < LINES; line++)
        buffer_printf(&text, "%" PRIu64 "\n", --key);
    for (size_t i = 0; i < FILES; i++)
        assert_done(query_new(fixture.dictionary, NULL, "q.hits", (struct query_log){0},
                              &queries[i], error),
                    *error);
    for (size_t i = 0; i < (size_t)FILES * WRITES; i++)
        assert_done(query_write(queries[i % FILES], buffer_span(&text), error), *error);
    for (size_t i = 0; i < FILES; i++) {
        assert_done(query_end(queries[i], error), *error);
        assert_int_equal(query_size(queries[i]), WRITES * (text.size + LINES * strlen("\tvalue")));
        query_free(queries[i]);
    }
    assert_true(work->peak <= work->limit);
}

static void *play_in_thread(void *fixture)
{
    return fixture_play(fixture, &(struct step)ADD("d", 1, 20000, 20)) == 0 ? fixture : NULL;
}

static void nobody_waits_for_a_large_load(void **state)
{
    struct fixture *fixture = *state;
    struct writer writer = {0};
    struct error error;
    pthread_t thread;
    void *loaded;

    open_on_disk(fixture, "columns k v\n");
    disk.hold_next = true; /* the sync of its run */
    assert_int_equal(thread_start(&thread, play_in_thread, fixture), 0);
    sem_wait(&disk.held);
    writer_start(&writer, fixture->dictionary, 0, SPAN("1"));
    assert_int_equal(writer_finish(&writer), 0);
    assert_done(commit_schema(fixture->dictionary, SPAN("min_rows 5\n"), true, &error), error);
    assert_done(catalog_rename(fixture->catalog, fixture->dictionary, "e", false, &error), error);
    sem_post(&disk.released);
    pthread_join(thread, &loaded);
    assert_non_null(loaded);

    CLEANUP(dictionary_state_free)
    struct dictionary_state after = dictionary_state(fixture->dictionary);

    assert_int_equal(after.version->rows, 20001);
    assert_int_equal(after.version->schema->min_rows, 5);
    assert_string_equal(after.facts.name, "e");
}

static size_t run_count(struct fixture *fixture, const char *name)
{
    CLEANUP(dictionary_unrefp) struct dictionary *dictionary = catalog_find(fixture->catalog, name);
    CLEANUP(dictionary_state_free) struct dictionary_state now = dictionary_state(dictionary);

    return now.version->run_count;
}

static void await_one_run(struct fixture *fixture, const char *name)
{
    for (uint64_t deadline = clock_now() + 60 * SECOND; run_count(fixture, name) > 1; usleep(1000))
        assert_true(clock_now() < deadline);
}

static _Atomic unsigned failures_reported;

static void count_failure(const char *message)
{
    failures_reported += strstr(message, "cannot compact") != NULL;
}

static void a_failed_compaction_is_tried_until_it_works(void **state)
{
    struct fixture *fixture = *state;

    fixture->options.report = count_failure;
    open_on_disk(fixture, "");
    fixture_play_all(fixture, &(struct step)ADD("d", 0, 12, 4000), 1);
    disk.refuse_files = true;
    assert_done(fixture_play(fixture, &(struct step)ADD("d", 20, 12, 4000)), fixture->error);
    while (failures_reported < 3)
        usleep(1000);
    disk.refuse_files = false;
    await_one_run(fixture, "d");
}

struct slow_edit {
    struct edit edit;
    struct fixture *fixture;
};

static int apply_slowly(struct edit *edit, UNUSED const struct manifest *current,
                        UNUSED struct manifest **next, UNUSED struct error *error)
{
    struct fixture *fixture = CONTAINER_OF(edit, struct slow_edit, edit)->fixture;

    fixture->dictionary->slow_edit = true;
    compactor_wake(catalog_engine(fixture->catalog)->compactor, fixture->dictionary);
    assert_done(fixture_play(fixture, &(struct step)ADD("other", 0, 20, 4000)), fixture->error);
    assert_done(fixture_play(fixture, &(struct step)ADD("other", 20, 20, 4000)), fixture->error);
    await_one_run(fixture, "other");
    return 0;
}

static void a_slow_edit_does_not_hold_up_the_compactor(void **state)
{
    struct fixture *fixture = *state;
    struct slow_edit slow = {{.apply = apply_slowly}, fixture};
    struct error error;

    open_on_disk(fixture, "");
    fixture_play_all(fixture, (struct step[]){ADD("d", 0, 200, 4000), ADD("d", 200, 1, 1)}, 2);
    assert_int_equal(run_count(fixture, "d"), 2);
    assert_done(dictionary_edit(fixture->dictionary, &slow.edit, &error), error);
}

static void hear(struct fixture *fixture, char moment, const struct catalog_event *event)
{
    CLEANUP(dictionary_state_free)
    struct dictionary_state now = dictionary_state(event->dictionary);

    /* These come from another thread, at any time. */
    if (event->kind == EVENT_COMPACTED)
        return;
    buffer_printf(&fixture->log, "%c%c %s %" PRIu64 " ", moment, "1*c-mad"[event->kind],
                  now.facts.name, now.version ? now.version->rows : 0);
}

static void hear_before(void *fixture, const struct catalog_event *event)
{
    hear(fixture, '<', event);
}

static void hear_after(void *fixture, const struct catalog_event *event)
{
    hear(fixture, '>', event);
}

static void the_listener_hears_of_every_change(void **state)
{
    struct fixture *fixture = *state;

    fixture->options.listener = (struct catalog_listener){hear_before, hear_after, fixture};
    PLAY(fixture, ADD("a", 0, 20, 4000), ADD("a", 20, 20, 4000), SCHEMA("b", ""), CHOWN("a", 5),
         RENAME("a", "b"));
    assert_int_equal(run_count(fixture, "b"), 1);

    CLEANUP(dictionary_unrefp) struct dictionary *b = catalog_find(fixture->catalog, "b");

    assert_done(load_row(b, &SPAN("1"), 1, NULL, &fixture->error), fixture->error);
    assert_int_equal(fixture_play(fixture, &(struct step)SCHEMA("b", "nonsense")), -EBADMSG);
    fixture_play_all(fixture, &(struct step)DROP("b"), 1);
    assert_string_equal(fixture_string(&fixture->log),
                        "<c a 0 >c a 20 <* a 20 >* a 40 <c b 0 >c b 0 <a a 40 >a a 40 "
                        "<d b 0 <m a 40 >m b 40 >d b 0 <1 b 40 >1 b 39 <d b 39 >d b 0 ");
}

static void what_would_fail_at_the_close_fails_the_check(void **state)
{
    struct fixture *fixture = *state;
    struct error *error = &fixture->error;

    open_on_disk(fixture, "columns k v\ntype v uint64\nmerge v sum\n");
    assert_done(load_row(fixture->dictionary, &SPAN("a"), 1, &SPAN("18446744073709551615"), error),
                *error);
    assert_int_equal(load_row_check(fixture->dictionary, &SPAN("a"), 1, SPAN("1"), error),
                     -EBADMSG);
    assert_done(load_row_check(fixture->dictionary, &SPAN("b"), 1, SPAN("1"), error), *error);

    /* The mount fills up between the check and the close. */
    catalog_engine(fixture->catalog)->size.limit = 1;
    assert_done(load_row(fixture->dictionary, &SPAN("b"), 1, &SPAN("1"), error), *error);
    assert_int_equal(load_row_check(fixture->dictionary, &SPAN("c"), 1, SPAN("1"), error), -ENOSPC);
    assert_done(load_row(fixture->dictionary, &SPAN("a"), 1, NULL, error), *error);
    assert_string_equal(fixture_show(fixture), "k/v\nb/1\n");

    folder_store_folder(catalog_engine(fixture->catalog)->store)->read_only = true;
    assert_int_equal(dictionary_check_room(fixture->dictionary, 0, error), -EROFS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(writers_that_wait_share_one_sync_and_fail_alone),
        WITH_STORE(writers_of_different_dictionaries_share_one_sync),
        WITH_STORE(a_write_that_the_disk_refuses_does_not_fail_its_group),
        cmocka_unit_test(with_all_memory_taken_a_crowd_of_writers_loses_nothing),
        cmocka_unit_test(two_hundred_loads_and_queries_share_the_least_memory),
        WITH_STORE(nobody_waits_for_a_large_load),
        WITH_STORE(a_failed_compaction_is_tried_until_it_works),
        WITH_STORE(a_slow_edit_does_not_hold_up_the_compactor),
        WITH_STORE(the_listener_hears_of_every_change),
        WITH_STORE(what_would_fail_at_the_close_fails_the_check),
    };

    sem_init(&disk.held, 0, 0);
    sem_init(&disk.released, 0, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
