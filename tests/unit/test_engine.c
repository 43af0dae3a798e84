/* The engine against a naive model: an array with a place for every key that a test may use. */
#include "dict/catalog/compactor.h"
#include "dict/run/run_layout.h"
#include "tests/unit/records.h"

#define SETTINGS "columns key value\n"

static struct random random_numbers;

struct model {
    size_t size;
    struct cell *keys;
    struct cell *values;
    bool *present;
    struct arena texts;
};

typedef struct cell key_maker(struct model *model, size_t i);

static struct cell dense(struct model *model UNUSED, size_t i)
{
    return cell_number(i);
}

static struct cell strided(struct model *model UNUSED, size_t i)
{
    return cell_number((uint64_t)i << 40);
}

static struct cell scattered(struct model *model UNUSED, size_t i)
{
    return cell_number(i == 1 ? UINT64_MAX : scramble(i));
}

static struct cell texts(struct model *model, size_t i)
{
    char text[128];
    int size = i == 0 ? 0 : snprintf(text, sizeof(text), "k%0*zu", (int)(i % 70), i);

    return cell_bytes(
        CELL_BYTES,
        (struct span){arena_copy(&model->texts, (struct span){text, (size_t)size}), (size_t)size});
}

static struct cell mixed(struct model *model, size_t i)
{
    return (i % 3 ? scattered : texts)(model, i);
}

static struct model model_new(size_t size, key_maker *make)
{
    struct model model = {
        .size = size,
        .keys = calloc(size, sizeof(struct cell)),
        .values = calloc(size, sizeof(struct cell)),
        .present = calloc(size, sizeof(bool)),
    };

    for (size_t i = 0; i < size; i++)
        model.keys[i] = make(&model, i);
    return model;
}

static void model_free(struct model *model)
{
    free(model->keys);
    free(model->values);
    free(model->present);
    arena_free(&model->texts);
}

static void add_row(struct model *model, struct buffer *records, size_t i, struct cell value)
{
    record_append(records, model->keys[i], 0, 0, &value, 1);
    model->values[i] = value;
    model->present[i] = true;
}

static void expect_listing(const struct version *version, uint64_t rows, uint64_t digest)
{
    struct version_cursor cursor = {.version = version};
    struct cell keys[100];
    struct hit hits[100];
    struct error error;

    for (int count;
         (count = version_next(&cursor, keys, hits, ARRAY_SIZE(keys), &lasting_scratch, &error));) {
        assert_in_range(count, 1, ARRAY_SIZE(keys));
        rows -= (uint64_t)count;
        for (int i = 0; i < count; i++)
            digest -= scramble(word_of(keys[i], 0) + hits[i].row);
    }
    assert_int_equal(rows, 0);
    assert_int_equal(digest, 0);
}

static void expect_model(const struct fixture *fixture, const struct model *model)
{
    CLEANUP(version_unrefp) struct version *version = fixture_pin(fixture);
    CLEANUP(freep) struct hit *hits = calloc(model->size + 1, sizeof(*hits));
    struct error error;
    uint64_t rows = 0, digest = 0;

    assert_int_equal(version_find(version, model->keys, model->size, hits, &error), 0);
    for (size_t i = 0; i < model->size; i++) {
        assert_int_equal(hits[i].shard != NULL, model->present[i]);
        if (!model->present[i])
            continue;
        assert_true(cell_equal(value_of(&hits[i], 0), model->values[i]));
        rows++;
        digest += scramble(word_of(model->keys[i], 0) + hits[i].row);
    }
    assert_int_equal(version->rows, rows);
    expect_listing(version, rows, digest);
}

static void every_size_and_kind_of_key_reads_back(void **state UNUSED)
{
    key_maker *const makers[] = {dense, strided, scattered, texts, mixed};
    struct buffer records = {.size = 0};

    for (size_t maker = 0; maker < ARRAY_SIZE(makers); maker++) {
        struct fixture fixture = fixture_open(256 * MIB, 2, SETTINGS "min_rows 0\n");

        for (size_t rows = 0; rows < 100000; rows += rows < 40 ? 1 : rows * 2) {
            struct model model = model_new(2 * rows + 10, makers[maker]);

            for (size_t i = 0; i < rows; i++)
                add_row(&model, &records, i, cell_number(i % 1000));
            fixture_commit(&fixture, CHANGE_REPLACE, &records);
            expect_model(&fixture, &model);
            model_free(&model);
        }
        fixture_free(&fixture);
    }
}

/* Crafted with the seed, which a user never has: all in the first bucket of one deepest shard. */
static void keys_that_all_collide_read_back(void **state UNUSED)
{
    enum {
        ROWS = 70000,
        BUCKET_BITS = 14
    };
    struct fixture fixture = fixture_open(256 * MIB, 2, SETTINGS);
    struct spread spread = {dictionary_seed(fixture.dictionary), {0, ADDRESS_BITS}, BUCKET_BITS};
    struct model model = model_new(ROWS + 100, dense);
    struct buffer records = {.size = 0};

    for (size_t i = 0; i < model.size; i++)
        model.keys[i] = cell_number(number_at(&spread, (struct place){.remainder = i}));
    for (size_t i = 0; i < ROWS; i++)
        add_row(&model, &records, i, cell_number(i));
    fixture_commit(&fixture, CHANGE_ADD, &records);

    CLEANUP(version_unrefp) struct version *version = fixture_pin(&fixture);

    assert_int_equal(run_shard_count(version->runs[0]), 1);
    for (size_t i = 0; i < model.size; i += i < ROWS - 100 ? 97 : 1) {
        struct hit hit = find_key(version, model.keys[i]);

        assert_int_equal(hit.shard ? value_of(&hit, 0).number : ROWS, MIN(i, ROWS));
    }
    version_unref(TAKE(version));
    model_free(&model);
    fixture_free(&fixture);
}

static struct cell random_value(const struct model *model)
{
    uint64_t draw = random_next(&random_numbers);

    return draw % 8 ? cell_number(draw >> draw % 64) : model->keys[draw % model->size];
}

static void change_at_random(const struct fixture *fixture, struct model *model)
{
    uint64_t draw = random_below(&random_numbers, 20);
    enum change change = draw == 0 ? CHANGE_REPLACE : draw < 6 ? CHANGE_DELETE : CHANGE_ADD;
    size_t rows = 1 + random_below(&random_numbers, (size_t)1 << random_below(&random_numbers, 17));
    struct buffer records = {.size = 0};

    if (change == CHANGE_REPLACE)
        memset(model->present, 0, model->size);
    while (rows-- > 0) {
        size_t i = random_below(&random_numbers, model->size);

        add_row(model, &records, i, random_value(model));
        model->present[i] = change != CHANGE_DELETE;
    }
    fixture_commit(fixture, change, &records);
}

static void random_changes_match_the_model_while_runs_are_compacted(void **state UNUSED)
{
    const size_t budgets[] = {2 * MIB, 256 * MIB};

    for (size_t i = 0; i < ARRAY_SIZE(budgets); i++) {
        struct fixture fixture = fixture_open(budgets[i], 2, SETTINGS);
        struct model model = model_new(40000, mixed);

        for (int round = 0; round < 80; round++) {
            change_at_random(&fixture, &model);
            if (round % 20 == 0)
                compactor_settle(catalog_engine(fixture.catalog)->compactor);
            if (round % 2 == 0)
                expect_model(&fixture, &model);
        }
        model_free(&model);
        fixture_free(&fixture);
    }
}

static size_t bytes_at_rest(const struct fixture *fixture)
{
    compactor_settle(catalog_engine(fixture->catalog)->compactor);
    return catalog_engine(fixture->catalog)->size.used;
}

static void dead_rows_give_their_space_back(void **state UNUSED)
{
    static const char long_value[MIB];
    struct fixture fixture = fixture_open(256 * MIB, 2, SETTINGS);
    struct model model = model_new(50000, scattered);
    struct buffer records = {.size = 0};
    size_t whole = 0;

    for (uint64_t round = 0; round < 4; round++) {
        for (size_t i = 0; i < model.size; i++)
            add_row(&model, &records, i, cell_number(round + i));
        fixture_commit(&fixture, CHANGE_ADD, &records);
        whole = whole ? whole : bytes_at_rest(&fixture);
    }
    assert_in_range(bytes_at_rest(&fixture), 1, whole + whole / 20);

    add_row(&model, &records, 0, cell_bytes(CELL_BYTES, (struct span){long_value, MIB}));
    fixture_commit(&fixture, CHANGE_ADD, &records);
    assert_true(bytes_at_rest(&fixture) > MIB);
    add_row(&model, &records, 0, cell_number(1));
    fixture_commit(&fixture, CHANGE_ADD, &records);
    assert_in_range(bytes_at_rest(&fixture), 1, whole + whole / 20);

    for (size_t i = 0; i < model.size; i += 2) {
        record_append(&records, model.keys[i], 0, 0, NULL, 0);
        model.present[i] = false;
    }
    fixture_commit(&fixture, CHANGE_DELETE, &records);
    assert_in_range(bytes_at_rest(&fixture), 1, whole * 6 / 10);
    expect_model(&fixture, &model);
    model_free(&model);
    fixture_free(&fixture);
}

static void a_run_without_shards_is_refused(void **state UNUSED)
{
    struct fixture fixture = fixture_open(256 * MIB, 1, SETTINGS);
    char footer[RUN_FOOTER_SIZE] = {0};
    struct image *image;
    struct run *run;
    struct error error;
    uint64_t offset;

    store64(footer + sizeof(footer) - 8, XXH3_64bits_withSeed(footer, sizeof(footer) - 8, 0));
    assert_int_equal(
        image_new(catalog_engine(fixture.catalog)->build.images, false, &image, &error), 0);
    assert_int_equal(image_append(image, (struct span){footer, sizeof(footer)}, &offset, &error),
                     0);
    assert_int_equal(image_seal(image, &error), 0);
    assert_int_equal(run_open(image, 0, NULL, 0, &run, &error), -EIO);
    image_unref(image);
    fixture_free(&fixture);
}

static void single_writes_keep_the_version_short(void **state UNUSED)
{
    struct fixture fixture = fixture_open(256 * MIB, 1, SETTINGS);
    struct model model = model_new(5000, mixed);
    struct buffer records = {.size = 0};

    for (size_t i = 0; i < model.size; i++) {
        add_row(&model, &records, i, cell_number(i));
        fixture_commit(&fixture, CHANGE_ADD, &records);

        CLEANUP(version_unrefp) struct version *version = fixture_pin(&fixture);

        assert_in_range(version->run_count, 1, 30);
    }
    expect_model(&fixture, &model);
    model_free(&model);
    fixture_free(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_and_kind_of_key_reads_back),
        cmocka_unit_test(keys_that_all_collide_read_back),
        cmocka_unit_test(random_changes_match_the_model_while_runs_are_compacted),
        cmocka_unit_test(dead_rows_give_their_space_back),
        cmocka_unit_test(a_run_without_shards_is_refused),
        cmocka_unit_test(single_writes_keep_the_version_short),
    };

    random_numbers = random_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
