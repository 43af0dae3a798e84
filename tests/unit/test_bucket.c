/* What a bucket store does without a server: its settings, its head, and its cache. */
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#include "dict/bucket/cache.h"
#include "dict/bucket/head.h"
#include "tests/unit/check.h"

static void a_bucket_is_found_at_aws_unless_an_endpoint_is_named(UNUSED void **state)
{
    static const struct {
        const char *address, *region, *endpoint, *url, *prefix;
    } cases[] = {
        {"s3://data", "", "", "https://data.s3.us-east-1.amazonaws.com", ""},
        {"s3://data/a/b/", "eu-west-1", "", "https://data.s3.eu-west-1.amazonaws.com", "a/b/"},
        {"s3://my.data/.a", "cn-north-1", "", "https://s3.cn-north-1.amazonaws.com.cn/my.data",
         ".a/"},
        {"s3://data/", "", "http://localhost:9000/", "http://localhost:9000/data", ""},
        {"s3://data/a//b", "", "", NULL, NULL},
        {"s3://data/../b", "", "", NULL, NULL},
        {"s3://a@b/c", "", "", NULL, NULL},
        {"s3://data", "a/b", "", NULL, NULL},
        {"s3://data", "", "https://ann:s3cret@localhost", NULL, NULL},
    };
    static struct s3_config config;
    struct error error;

    clearenv();
    setenv("HOME", "/nonexistent", true);
    setenv("AWS_ACCESS_KEY_ID", "id", true);
    setenv("AWS_SECRET_ACCESS_KEY", "s3cret", true);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        setenv("AWS_DEFAULT_REGION", cases[i].region, true);
        setenv("AWS_ENDPOINT_URL_S3", cases[i].endpoint, true);
        assert_int_equal(s3_config_read(cases[i].address, &config, &error),
                         cases[i].url ? 0 : -EINVAL);
        if (cases[i].url) {
            assert_string_equal(config.url, cases[i].url);
            assert_string_equal(config.prefix, cases[i].prefix);
        } else {
            assert_null(strstr(error.message, "s3cret"));
        }
    }
}

static void a_writer_learns_its_fate_from_later_heads_or_knows_that_it_cannot(UNUSED void **state)
{
    CLEANUP(head_free) struct head own = {0}, won = {0}, lost = {0};
    struct error error;

    head_sign(&own, 1);
    assert_done(head_copy(&own, &lost, &error), error);
    head_sign(&own, 1);
    assert_done(head_copy(&own, &won, &error), error);
    for (uint64_t others = 1; others <= HEAD_MOST_WRITERS + 1; others++) {
        head_sign(&won, 1 + others);
        head_sign(&lost, 1 + others);
        assert_int_equal(head_fate(&own, &won),
                         others < HEAD_MOST_WRITERS ? HEAD_TOOK_EFFECT : HEAD_FATE_UNKNOWN);
        assert_int_equal(head_fate(&own, &lost),
                         others <= HEAD_MOST_WRITERS ? HEAD_WAS_LOST : HEAD_FATE_UNKNOWN);
    }
}

static void a_head_that_is_damaged_cut_or_newer_is_refused(UNUSED void **state)
{
    CLEANUP(head_free) struct head head = {0}, read = {0};
    CLEANUP(buffer_free) struct buffer bytes = {0};
    struct error error;

    head_set(&head, (struct head_entry){7, {ID_TOP_BIT, 9}});
    head_sign(&head, 1);
    head_write(&head, 0, &bytes);
    for (size_t i = 0; i < bytes.size; i++) {
        assert_int_equal(head_read((struct span){bytes.data, i}, 0, &read, &error), -EBADMSG);
        bytes.data[i] ^= 1;
        assert_int_equal(head_read(buffer_span(&bytes), 0, &read, &error), -EBADMSG);
        bytes.data[i] ^= 1;
    }
    assert_done(head_read(buffer_span(&bytes), 0, &read, &error), error);
    assert_int_equal(head_find(&read, 7)->manifest.size, 9);

    bytes.size -= sizeof(uint64_t);
    bytes.data[8]++;
    document_seal(&bytes, 0);
    assert_int_equal(head_read(buffer_span(&bytes), 0, &read, &error), -EPROTO);
}

/* A file whose every block starts with its number, and which is filled in as it is touched. */
static struct {
    char folder[32];
    struct cache cache;
    struct cache_file file;
    _Atomic unsigned fetches;
    _Atomic bool is_out_of_reach;
} paged;

static bool write_block(size_t number)
{
    struct error error;
    int fd = cache_open_file(&paged.file, O_WRONLY, &error);
    bool is_written = pwrite(fd, &number, sizeof(number), (off_t)(number * OBJECT_BLOCK)) > 0;

    close(fd);
    paged.fetches++;
    return is_written;
}

static bool supply(UNUSED struct mapping *mapping, size_t offset)
{
    CLEANUP(buffer_free) struct buffer wanted = {0}, claims = {0};
    struct stretch stretch = {&paged.file, offset / OBJECT_BLOCK, .end = offset / OBJECT_BLOCK + 1};
    struct error error;

    LIST_ADD(&wanted, stretch);
    if (cache_claim(&paged.cache, &wanted, &claims, &error) < 0 || claims.size == 0)
        return !claims.failed;

    bool has_arrived = !paged.is_out_of_reach && write_block(stretch.first);

    LIST_ITEMS(struct stretch, &claims)->has_arrived = has_arrived;
    cache_settle(&paged.cache, &wanted, &claims);
    return has_arrived;
}

static void start_paging(uint64_t cache_size, size_t blocks)
{
    struct error error;

    strcpy(paged.folder, "/tmp/dictfs-test.XXXXXX");
    assert_non_null(mkdtemp(paged.folder));
    paged.fetches = 0;
    paged.is_out_of_reach = false;
    assert_done(cache_open(&paged.cache, paged.folder, cache_size, &error), error);
    assert_done(cache_attach(&paged.cache, &paged.file, ID_TOP_BIT, blocks * OBJECT_BLOCK, &error),
                error);
    assert_done(cache_map(&paged.file, supply, &error), error);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *place)
{
    return remove(path);
}

static int end_paging(UNUSED void **state)
{
    cache_detach(&paged.file, false);
    mapping_close(&paged.file.mapping);
    assert_int_equal(paged.cache.used + paged.cache.reserved + paged.cache.evictable, 0);
    assert_int_equal(paged.cache.edges, 0);
    cache_close(&paged.cache);
    return nftw(paged.folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

static size_t read_block(size_t number)
{
    return *(volatile const size_t *)(paged.file.mapping.data + number * OBJECT_BLOCK);
}

static void *read_at_random(void *random)
{
    for (size_t i = 0; i < 2000; i++) {
        size_t number = random_below(random, 1024);

        if (read_block(number) != number || paged.cache.used > 16 * MIB)
            return NULL;
    }
    return random;
}

static void readers_never_see_the_hole_of_an_evicted_block(UNUSED void **state)
{
    struct random seeds[] = {{1}, {2}, {3}, {4}};
    pthread_t threads[ARRAY_SIZE(seeds)];
    void *done;

    start_paging(16 * MIB, 1024);
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_at_random, &seeds[i]), 0);
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
        pthread_join(threads[i], &done);
        assert_non_null(done);
    }
    assert_true(paged.cache.evicted > 16 * MIB);
    assert_false(paged.file.mapping.is_blank);
}

static void pinned_and_recent_blocks_stay_and_a_lost_one_blanks_the_file(UNUSED void **state)
{
    start_paging(16 * MIB, 1024);
    cache_pin(&paged.file, 1023);
    for (size_t number = 1023; number > 0; number--)
        assert_int_equal(read_block(number), number);
    paged.is_out_of_reach = true;
    assert_int_equal(read_block(1023), 1023);
    assert_int_equal(read_block(200), 200);
    assert_false(paged.file.mapping.is_blank);
    assert_int_equal(read_block(1022), 0);
    assert_true(paged.file.mapping.is_blank);
}

/* A process may have 65,530 mappings, and each block that is open by itself makes two. */
static void scattered_blocks_do_not_use_up_the_mappings(UNUSED void **state)
{
    const size_t blocks = 70000;

    start_paging(blocks * OBJECT_BLOCK, blocks);
    for (size_t pass = 0; pass < 2; pass++)
        for (size_t number = 0; number < blocks; number += 2)
            assert_int_equal(read_block(number), number);
    assert_int_equal(paged.fetches, blocks / 2);
    assert_true(paged.cache.edges <= 16384);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bucket_is_found_at_aws_unless_an_endpoint_is_named),
        cmocka_unit_test(a_writer_learns_its_fate_from_later_heads_or_knows_that_it_cannot),
        cmocka_unit_test(a_head_that_is_damaged_cut_or_newer_is_refused),
        cmocka_unit_test_teardown(readers_never_see_the_hole_of_an_evicted_block, end_paging),
        cmocka_unit_test_teardown(pinned_and_recent_blocks_stay_and_a_lost_one_blanks_the_file,
                                  end_paging),
        cmocka_unit_test_teardown(scattered_blocks_do_not_use_up_the_mappings, end_paging),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
