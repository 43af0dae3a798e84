/* Damage to a store is refused or fails one dictionary, and is never served. */
#include <fcntl.h>
#include <sys/stat.h>

#include "dict/store/check.h"
#include "dict/store/journal.h"
#include "tests/unit/script.h"

/* A file of the store, open for harm. */
struct victim {
    struct fixture *fixture;
    char name[32];
    int fd;
    struct buffer bytes; /* as they should be */
    uint64_t digest;     /* of the sound catalog */
};

static void victim_free(struct victim *victim)
{
    close(victim->fd);
    buffer_free(&victim->bytes);
}

static struct victim victim_of(struct fixture *fixture, const char *name)
{
    struct victim victim = {.fixture = fixture, .digest = fixture_digest(fixture)};
    struct stat status;

    snprintf(victim.name, sizeof(victim.name), "%s", name);
    victim.fd =
        openat(folder_store_folder(catalog_engine(fixture->catalog)->store)->fd, name, O_RDWR);
    assert_int_equal(fstat(victim.fd, &status), 0);

    size_t size = (size_t)status.st_size;

    assert_int_equal(read(victim.fd, buffer_extend(&victim.bytes, size), size), size);
    return victim;
}

/* The last image of the dictionary "a" that has a file. */
static struct victim victim_image(struct fixture *fixture)
{
    size_t count;
    struct manifest *const *manifest =
        folder_store_manifests(catalog_engine(fixture->catalog)->store, &count);

    while (strcmp((*manifest)->name, "a") != 0)
        manifest++;

    const struct manifest_version *version = (*manifest)->versions[0];
    uint64_t id = 0;

    for (size_t i = version->image_count; id == 0 && i-- > 0;)
        id = image_file_id(version->images[i].image);
    assert_int_not_equal(id, 0);
    return victim_of(fixture, image_name(id).text);
}

static void heal(const struct victim *victim)
{
    fixture_close(victim->fixture);
    assert_int_equal(io_system.write(victim->fd, buffer_span(&victim->bytes), 0), 0);
}

static void flip(const struct victim *victim, size_t at)
{
    char byte = (char)(victim->bytes.data[at] ^ 1 << at % 8);

    assert_int_equal(io_system.write(victim->fd, (struct span){&byte, 1}, at), 0);
}

static void cut(const struct victim *victim, size_t at)
{
    assert_int_equal(ftruncate(victim->fd, (off_t)at), 0);
}

static void remember(void *context, const char *message)
{
    error_set(context, 0, "%s", message);
}

static void assert_check_names(const struct victim *victim)
{
    struct error said = {""}, error;
    struct check check = {.report = remember, .context = &said};
    int r = store_check(victim->fixture->path, &check, &error);

    assert_true(r == -EPROTO || (r == 0 && check.damaged == 1));
    assert_non_null(strstr(r < 0 ? error.message : said.message, victim->name));
}

static void assert_fails_by_name(const struct victim *victim)
{
    struct fixture *fixture = victim->fixture;
    uint64_t digest;

    assert_int_equal(digest_catalog(fixture->catalog, &digest, &fixture->error), -EIO);
    assert_non_null(strstr(fixture->error.message, victim->name));
}

/* Returns how many places were refused. The others must have cost nothing. */
static size_t harm_journal_everywhere(struct fixture *fixture,
                                      void (*harm)(const struct victim *, size_t), size_t *size)
{
    PLAY(fixture, ADD("a", 0, 20, 4000), ADD("b", 0, 3, 5), ADD("b", 1, 1, 6), RENAME("b", "c"),
         REPLACE("a", 0, 20, 4001), ADD("d", 0, 1, 1), DROP("d"));

    CLEANUP(victim_free) struct victim victim = victim_of(fixture, JOURNAL_NAME);
    size_t refused = 0, files = fixture_files(fixture, false);

    *size = victim.bytes.size;
    for (size_t at = 0; at < victim.bytes.size; at++) {
        heal(&victim);
        harm(&victim, at);
        assert_check_names(&victim);
        if (fixture_reopen(fixture) < 0) {
            assert_non_null(strstr(fixture->error.message, "/" JOURNAL_NAME " "));
            refused++;
        } else {
            assert_int_equal(fixture_digest(fixture), victim.digest);
        }
        assert_int_equal(fixture_files(fixture, false), files);
    }
    return refused;
}

static void a_flipped_bit_in_the_journal_is_refused_unless_it_hit_a_watermark(void **state)
{
    size_t size, refused = harm_journal_everywhere(*state, flip, &size);

    assert_int_equal(size - refused, 32); /* either watermark will do */
}

static void a_journal_cut_anywhere_is_refused(void **state)
{
    size_t size, refused = harm_journal_everywhere(*state, cut, &size);

    assert_int_equal(refused, size);
}

/* Every byte near the ends, where the headers and lists are, and a sample between. */
static size_t next_place(size_t at, size_t size, struct random *random)
{
    size_t edge = 160;

    if (at < edge || at >= size - edge)
        return at + 1;
    return MIN(at + 1 + random_below(random, size / 100), size - edge);
}

static void harm_image_everywhere(struct fixture *fixture,
                                  void (*harm)(const struct victim *, size_t))
{
    CLEANUP(victim_free) struct victim victim = victim_image(fixture);
    struct random random = random_start();
    uint64_t digest;

    for (size_t at = 0; at < victim.bytes.size; at = next_place(at, victim.bytes.size, &random)) {
        heal(&victim);
        harm(&victim, at);
        assert_check_names(&victim);
        assert_done(fixture_reopen(fixture), fixture->error);
        assert_fails_by_name(&victim);

        CLEANUP(dictionary_unrefp)
        struct dictionary *other = catalog_find(fixture->catalog, "other");

        assert_done(digest_version(other, &digest, &fixture->error), fixture->error);
    }
    heal(&victim);
    assert_done(fixture_reopen(fixture), fixture->error);
    assert_int_equal(fixture_digest(fixture), victim.digest);
}

static void a_damaged_run_fails_only_its_own_dictionary(void **state)
{
    struct fixture *fixture = *state;

    PLAY(fixture, ADD("a", 0, 20, 4000), ADD("other", 0, 3, 5));
    harm_image_everywhere(fixture, flip);
    harm_image_everywhere(fixture, cut);
}

static void a_damaged_range_index_fails_only_its_own_dictionary(void **state)
{
    struct fixture *fixture = *state;

    PLAY(fixture, SCHEMA("a", "type 1 uint64\nrange 1\n"), ADD_NUMBERS("a", 0, 20000, 2),
         ADD("other", 0, 3, 5));
    harm_image_everywhere(fixture, flip);
}

static void a_run_cut_while_it_is_served_gives_eio_for_good(void **state)
{
    struct fixture *fixture = *state;

    PLAY(fixture, ADD("a", 0, 100, 1000));

    CLEANUP(victim_free) struct victim victim = victim_image(fixture);
    struct random random = random_start();

    for (size_t at = 0; at < victim.bytes.size; at = next_place(at, victim.bytes.size, &random)) {
        heal(&victim);
        assert_done(fixture_reopen(fixture), fixture->error);
        assert_int_equal(fixture_digest(fixture), victim.digest); /* every shard is verified */
        cut(&victim, at);
        assert_fails_by_name(&victim);
        cut(&victim, victim.bytes.size);
        assert_fails_by_name(&victim);
    }
}

static void a_dictionary_with_a_missing_file_lasts_until_it_is_dropped(void **state)
{
    struct fixture *fixture = *state;

    PLAY(fixture, ADD("a", 0, 20, 4000));

    CLEANUP(victim_free) struct victim victim = victim_image(fixture);
    int folder = folder_store_folder(catalog_engine(fixture->catalog)->store)->fd;

    assert_int_equal(unlinkat(folder, victim.name, 0), 0);
    assert_check_names(&victim);
    PLAY(fixture, RENAME("a", "b"));
    for (unsigned i = 0; i < 20; i++) /* past a checkpoint */
        PLAY(fixture, REPLACE("c", i, 4, 15000));
    assert_fails_by_name(&victim);
    assert_int_equal(fixture_play(fixture, &(struct step)ADD("b", 0, 1, 1)), -EIO);
    PLAY(fixture, DROP("b"));
    fixture_digest(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(a_flipped_bit_in_the_journal_is_refused_unless_it_hit_a_watermark),
        WITH_STORE(a_journal_cut_anywhere_is_refused),
        WITH_STORE(a_damaged_run_fails_only_its_own_dictionary),
        WITH_STORE(a_damaged_range_index_fails_only_its_own_dictionary),
        WITH_STORE(a_run_cut_while_it_is_served_gives_eio_for_good),
        WITH_STORE(a_dictionary_with_a_missing_file_lasts_until_it_is_dropped),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
