/* A store of format 1 moves to format 2 with its first write, and no sooner. */
#include "dict/store/journal.h"
#include "tests/unit/disk.h"
#include "tests/unit/script.h"

#define FORMAT_AT 8

static const struct step first_write = ADD("new", 0, 20, 4000);

static struct buffer read_file(const char *folder, const char *name)
{
    struct buffer bytes = {.data = NULL};
    char path[PATH_MAX];
    struct stat status;

    snprintf(path, sizeof(path), "%s/%s", folder, name);

    int fd = open(path, O_RDONLY);

    assert_int_equal(fstat(fd, &status), 0);
    assert_int_equal(
        read(fd, buffer_extend(&bytes, (size_t)status.st_size), (size_t)status.st_size),
        status.st_size);
    close(fd);
    return bytes;
}

static uint64_t format_of(const struct fixture *fixture)
{
    CLEANUP(buffer_free) struct buffer journal = read_file(fixture->path, JOURNAL_NAME);

    return load64(journal.data + FORMAT_AT);
}

/* Copies the release's store through the noting disk, and opens it. */
static void open_golden(struct fixture *fixture)
{
    DIR *listing = opendir(GOLDEN "/store-1");
    int folder = open(fixture->path, O_RDONLY | O_DIRECTORY);

    fixture_clear(fixture);
    disk_reset(0, 0);
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_name[0] == '.')
            continue;

        CLEANUP(buffer_free) struct buffer bytes = read_file(GOLDEN "/store-1", entry->d_name);
        int fd = disk_create(folder, entry->d_name);

        assert_int_equal(disk_write(fd, buffer_span(&bytes), 0) | disk_sync(fd) | disk_sync(folder),
                         0);
        close(fd);
    }
    close(folder);
    closedir(listing);
    fixture->options.io = &disk_io;
    assert_done(fixture_reopen(fixture), fixture->error);
}

static void starting_and_reading_add_nothing_to_the_journal(void **state)
{
    struct fixture *fixture = *state;

    open_golden(fixture);
    fixture_digest(fixture);
    assert_no_orphans(fixture);
    fixture_close(fixture);

    CLEANUP(buffer_free) struct buffer was = read_file(GOLDEN "/store-1", JOURNAL_NAME);
    CLEANUP(buffer_free) struct buffer is = read_file(fixture->path, JOURNAL_NAME);

    /* A start writes a mark, as the release's does. */
    assert_int_equal(format_of(fixture), 1);
    assert_same_text(span_from(buffer_span(&is), 64), span_from(buffer_span(&was), 64));
}

static void a_power_cut_at_any_call_of_the_upgrade_loses_nothing(void **state)
{
    static const enum fate fates[] = {FATE_LOST, FATE_KEPT, FATE_MIXED};
    struct fixture *fixture = *state, survivor;
    struct random random = random_start();
    unsigned seen[3] = {0};

    open_golden(fixture);

    uint64_t before = fixture_digest(fixture);
    size_t start = disk.count;

    fixture_play_all(fixture, &first_write, 1);

    uint64_t after = fixture_digest(fixture);

    fixture_close(fixture);
    fixture_init(&survivor);
    for (size_t cut = start; cut <= disk.count; cut++) {
        for (size_t i = 0; i < ARRAY_SIZE(fates); i++) {
            fixture_clear(&survivor);
            disk_cut_power(cut, fates[i], &random, survivor.path);
            assert_done(fixture_reopen(&survivor), survivor.error);
            assert_no_orphans(&survivor);

            uint64_t digest = fixture_digest(&survivor), format = format_of(&survivor);

            assert_true(digest == before ? cut < disk.count : digest == after && format == 2);
            seen[format - 1 + (digest == after)]++;
        }
    }
    assert_true(seen[0] && seen[1] && seen[2]);
    fixture_free(&survivor);
}

static void a_failed_call_of_the_upgrade_loses_nothing(void **state)
{
    struct fixture *fixture = *state;

    for (size_t turn = 0;; turn++) {
        open_golden(fixture);

        uint64_t before = fixture_digest(fixture);

        disk.fail_from = disk.asked + turn;
        disk.fail_until = disk.fail_from + 1;

        int r = fixture_play(fixture, &first_write);

        if (disk.asked <= disk.fail_from)
            break;
        assert_done(fixture_reopen(fixture), fixture->error);
        assert_int_equal(fixture_digest(fixture) == before, r < 0);
    }
}

static int refuse_new_files(UNUSED int folder, UNUSED const char *name)
{
    return -ENOSPC;
}

static void on_a_full_disk_a_drop_needs_no_upgrade(void **state)
{
    struct fixture *fixture = *state;
    static struct io full;

    open_golden(fixture);
    full = disk_io;
    full.create = refuse_new_files;
    fixture->options.io = &full;
    PLAY(fixture, DROP("countries"));
    assert_int_equal(fixture_play(fixture, &(struct step)ADD("new", 0, 1, 1)), -ENOSPC);
    assert_done(fixture_reopen(fixture), fixture->error);
    assert_null(catalog_find(fixture->catalog, "countries"));
    assert_int_equal(format_of(fixture), 1);
}

/* Commits a copy of the dictionary's manifest as a later dictfs might have written it. */
static void assert_reported_as_newer(struct fixture *fixture, const char *setting, uint32_t kind)
{
    fixture_clear(fixture);
    PLAY(fixture, ADD("a", 0, 3, 5));

    struct store *store = catalog_engine(fixture->catalog)->store;
    size_t count;
    const struct manifest *manifest = folder_store_manifests(store, &count)[0];
    const struct manifest_version *known = manifest->versions[0];
    struct manifest *newer = manifest_allocate(1);
    struct manifest_version *version = newer->versions[0] = manifest_version_allocate(kind ? 2 : 1);
    uint64_t digest;

    newer->id = manifest->id;
    newer->seed = manifest->seed;
    newer->name[0] = 'a';
    version->rows = known->rows;
    buffer_put(&version->schema, buffer_span(&known->schema));
    buffer_put(&version->schema, span_of(setting));
    for (size_t i = 0; i < version->image_count; i++)
        version->images[i] =
            (struct attachment){i ? kind : MANIFEST_RUN, image_ref(known->images[0].image)};
    assert_done(
        store->ops->commit(store, 1, &(struct store_change){.manifest = newer}, 1, &fixture->error),
        fixture->error);
    manifest_unref(newer);

    PLAY(fixture, ADD("b", 0, 3, 5), RENAME("a", "c"));
    assert_int_equal(digest_catalog(fixture->catalog, &digest, &fixture->error), -EIO);
    assert_non_null(strstr(fixture->error.message, "newer dictfs"));
    assert_null(strstr(fixture->error.message, "damaged"));
}

static void what_only_a_later_dictfs_knows_is_reported_as_newer(void **state)
{
    assert_reported_as_newer(*state, "telepathy yes\n", 0);
    assert_reported_as_newer(*state, "", 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(starting_and_reading_add_nothing_to_the_journal),
        WITH_STORE(a_power_cut_at_any_call_of_the_upgrade_loses_nothing),
        WITH_STORE(a_failed_call_of_the_upgrade_loses_nothing),
        WITH_STORE(on_a_full_disk_a_drop_needs_no_upgrade),
        WITH_STORE(what_only_a_later_dictfs_knows_is_reported_as_newer),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);

    disk_reset(0, 0);
    return failures;
}
