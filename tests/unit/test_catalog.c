/* The catalog, and the images and store beneath it, when nothing goes wrong. */
#include <sys/stat.h>

#include "dict/base/limit.h"
#include "dict/store/journal.h"
#include "tests/unit/script.h"

#define APPENDERS 4
#define PIECES 40 /* for each */
#define PIECE_SIZE (100 * KIB)

static const struct access access_bits = {1, 2, 0700};

struct appender {
    pthread_t thread;
    struct image *image;
    char letter;
    int status;
    uint64_t offsets[PIECES];
};

static void *append_pieces(void *argument)
{
    struct appender *appender = argument;
    char piece[PIECE_SIZE];
    struct error error;

    for (size_t i = 0; i < PIECES && appender->status == 0; i++) {
        memset(piece, appender->letter + (int)i, sizeof(piece));

        /* The first piece is tiny, so that the image has bytes to take along when it moves. */
        appender->status = image_append(appender->image, (struct span){piece, i ? PIECE_SIZE : 8},
                                        &appender->offsets[i], &error);
    }
    return NULL;
}

static void an_image_keeps_what_several_threads_append(void **state)
{
    struct fixture *fixture = *state;
    struct appender appenders[APPENDERS];
    struct image *image;

    assert_done(fixture_reopen(fixture), fixture->error);

    struct engine *engine = catalog_engine(fixture->catalog);

    assert_done(image_new(engine->build.images, false, &image, &fixture->error), fixture->error);
    for (size_t i = 0; i < APPENDERS; i++) {
        appenders[i] = (struct appender){.image = image, .letter = (char)(i * PIECES)};
        assert_int_equal(thread_start(&appenders[i].thread, append_pieces, &appenders[i]), 0);
    }
    for (size_t i = 0; i < APPENDERS; i++)
        pthread_join(appenders[i].thread, NULL);
    assert_done(image_seal(image, &fixture->error), fixture->error);

    struct span bytes = image_bytes(image);

    assert_int_equal(bytes.size, APPENDERS * (8 + (PIECES - 1) * PIECE_SIZE));
    assert_int_equal(engine->size.used, bytes.size);
    for (size_t n = 0; n < (size_t)APPENDERS * PIECES; n++) {
        const char *piece = bytes.data + appenders[n / PIECES].offsets[n % PIECES];

        assert_int_equal(appenders[n / PIECES].status, 0);
        assert_int_equal((uint8_t)*piece, n);
        assert_int_equal(memcmp(piece, piece + 1, (n % PIECES ? PIECE_SIZE : 8) - 1), 0);
    }
    image_unref(image);
    assert_int_equal(engine->size.used, 0);
    assert_int_equal(fixture_files(fixture, false), fixture->options.store != NULL);
}

static void so_does_an_image_in_memory(void **state)
{
    ((struct fixture *)*state)->options.store = NULL;
    an_image_keeps_what_several_threads_append(state);
}

static void past_size_a_load_fails_but_a_delete_works(void **state)
{
    struct fixture *fixture = *state;

    PLAY(fixture, ADD("a", 0, 50, 4000), ADD("b", 0, 3, 5));
    fixture->options.size = catalog_engine(fixture->catalog)->size.used - 1;
    PLAY(fixture, DELETE("a", 0, 1));
    fixture->options.size = 100 * KIB;
    assert_done(fixture_reopen(fixture), fixture->error);
    assert_int_equal(fixture_play(fixture, &(struct step)ADD("b", 9, 1, 1)), -ENOSPC);
    assert_non_null(strstr(fixture->error.message, "size="));
    PLAY(fixture, DELETE("a", 1, 40), ADD("b", 9, 1, 1), DROP("a"));
}

static void a_file_stays_until_its_last_reader_is_done(void **state)
{
    struct fixture *fixture = *state;
    struct version *version;
    uint64_t before, after;

    PLAY(fixture, ADD("a", 0, 20, 4000));

    CLEANUP(dictionary_unrefp) struct dictionary *dictionary = catalog_find(fixture->catalog, "a");

    assert_done(dictionary_pin(dictionary, &version, &fixture->error), fixture->error);
    assert_done(digest_rows(version, &before, &fixture->error), fixture->error);
    fixture_play_all(fixture, &(struct step)REPLACE("a", 0, 1, 1), 1);
    assert_int_equal(fixture_files(fixture, false), 2);
    assert_done(digest_rows(version, &after, &fixture->error), fixture->error);
    assert_int_equal(after, before);
    version_unref(version);
    assert_int_equal(fixture_files(fixture, false), 1);
}

static void a_name_has_one_holder(void **state)
{
    struct fixture *fixture = *state;
    CLEANUP(dictionary_unrefp) struct dictionary *draft = NULL, *a = NULL, *b = NULL;
    const struct step load = ADD("", 0, 1, 1);
    struct error error;

    assert_done(fixture_reopen(fixture), fixture->error);
    assert_done(catalog_draft(fixture->catalog, "a", access_bits, &draft, &error), error);
    assert_null(catalog_find(fixture->catalog, "a"));
    assert_done(catalog_create(fixture->catalog, "a", access_bits, &a, &error), error);
    assert_int_equal(play_load(fixture, draft, &load), -EEXIST);
    assert_int_equal(catalog_create(fixture->catalog, "a", access_bits, &b, &error), -EEXIST);
    assert_done(catalog_create(fixture->catalog, "b", access_bits, &b, &error), error);
    assert_true(dictionary_seed(a) != dictionary_seed(b));

    assert_int_equal(catalog_rename(fixture->catalog, b, "a", false, &error), -EEXIST);
    assert_done(catalog_rename(fixture->catalog, b, "a", true, &error), error);
    assert_false(dictionary_is_listed(a));
    assert_int_equal(play_load(fixture, a, &load), -ENOENT);
    assert_int_equal(catalog_drop(fixture->catalog, a, &error), -ENOENT);
    assert_done(play_load(fixture, b, &load), fixture->error);
}

static void ten_thousand_dictionaries_come_back_in_order(void **state)
{
    struct fixture *fixture = *state;
    struct dictionary *dictionary;
    struct dictionary_list list;
    char name[16];

    assert_done(fixture_reopen(fixture), fixture->error);
    for (unsigned i = 0; i < LIMIT_DICTIONARIES; i++) {
        snprintf(name, sizeof(name), "%04u", i * 7919 % LIMIT_DICTIONARIES);
        assert_done(
            catalog_create(fixture->catalog, name, access_bits, &dictionary, &fixture->error),
            fixture->error);
        dictionary_unref(dictionary);
    }
    assert_done(fixture_reopen(fixture), fixture->error);
    assert_int_equal(
        catalog_create(fixture->catalog, "x", access_bits, &dictionary, &fixture->error), -ENOSPC);
    assert_non_null(strstr(fixture->error.message, "10000"));

    assert_int_equal(catalog_list(fixture->catalog, &list), 0);
    assert_int_equal(list.count, LIMIT_DICTIONARIES);
    for (unsigned i = 0; i < list.count; i++) {
        snprintf(name, sizeof(name), "%04u", i);
        dictionary = catalog_find(fixture->catalog, name);
        assert_ptr_equal(dictionary, list.states[i].dictionary);
        dictionary_unref(dictionary);
    }
    dictionary_list_free(&list);
}

static size_t journal_size(const struct fixture *fixture)
{
    struct stat status;
    int folder = folder_store_folder(catalog_engine(fixture->catalog)->store)->fd;

    assert_int_equal(fstatat(folder, JOURNAL_NAME, &status, 0), 0);
    return (size_t)status.st_size;
}

static void one_key_adds_little_to_the_journal_of_a_large_dictionary(void **state)
{
    struct fixture *fixture = *state;

    PLAY(fixture, ADD("a", 0, 50000, 20));

    size_t before = journal_size(fixture);

    fixture_play_all(fixture, &(struct step)ADD("a", 7, 1, 5), 1);
    assert_in_range(journal_size(fixture) - before, 1, 512);
    assert_int_equal(fixture_files(fixture, false), 2);
}

static void the_journal_stays_small(void **state)
{
    struct fixture *fixture = *state;

    PLAY(fixture, ADD("a", 0, 20, 4000));
    for (unsigned i = 0; i < 200; i++) {
        fixture_play_all(fixture, &(struct step)REPLACE("b", i, 4, 10000), 1);
        assert_true(journal_size(fixture) < MIB + 200 * KIB);
    }

    uint64_t digest = fixture_digest(fixture);

    assert_done(fixture_reopen(fixture), fixture->error);
    assert_int_equal(fixture_digest(fixture), digest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(an_image_keeps_what_several_threads_append),
        WITH_STORE(so_does_an_image_in_memory),
        WITH_STORE(past_size_a_load_fails_but_a_delete_works),
        WITH_STORE(a_file_stays_until_its_last_reader_is_done),
        WITH_STORE(a_name_has_one_holder),
        WITH_STORE(ten_thousand_dictionaries_come_back_in_order),
        WITH_STORE(one_key_adds_little_to_the_journal_of_a_large_dictionary),
        WITH_STORE(the_journal_stays_small),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
