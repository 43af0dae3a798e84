/* Folding under the smallest budgets gives what ample memory, and a naive sort and fold, give. */
#include <inttypes.h>
#include <sys/resource.h>

#include "tests/unit/records.h"

#define SETTINGS                                                                          \
    "columns key sum min max mean median list first last plain\n"                         \
    "merge sum sum\nmerge min min\nmerge max max\nmerge mean mean\nmerge median median\n" \
    "merge list list\nmerge first first\nmerge last last\ncount count\n"

#define FILE_VALUES 9

static struct random random_numbers;

struct row {
    uint64_t key, order, value;
};

typedef uint64_t key_maker(size_t i);

static uint64_t all_distinct(size_t i)
{
    return scramble(i);
}

static uint64_t a_few_rows_each(size_t i UNUSED)
{
    return random_below(&random_numbers, 30000);
}

static uint64_t one_key_has_half(size_t i)
{
    return i % 2 ? 7 : a_few_rows_each(i);
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static int compare_rows(const void *a, const void *b)
{
    const struct row *first = a, *second = b;
    int by_key = compare_numbers(&first->key, &second->key);

    return by_key ? by_key : compare_numbers(&first->order, &second->order);
}

static void append_row(const struct schema *schema, const struct row *row, struct arena *scratch,
                       struct buffer *records)
{
    struct cell values[FILE_VALUES + 1];
    char text[24];
    struct span digits = {text, (size_t)snprintf(text, sizeof(text), "%" PRIu64, row->value)};
    struct error error;

    for (size_t slot = 0; slot < schema->value_count; slot++) {
        values[slot] = cell_number(1);
        if (schema->slots[slot]->role != ROLE_COUNT)
            assert_int_equal(
                column_parse(schema->slots[slot], digits, scratch, &values[slot], &error), 0);
    }
    record_append(records, cell_number(row->key), 0, 0, values, schema->value_count);
    arena_clear(scratch);
}

static struct span shown(const struct schema *schema, const struct hit *hit, const char *name,
                         struct buffer *text)
{
    const struct column *column = schema_column(schema, span_of(name));

    buffer_clear(text);
    column_format(column, value_of(hit, column->slot), text);
    buffer_put_byte(text, '\0');
    return (struct span){text->data, text->size - 1};
}

static void expect_number(const struct schema *schema, const struct hit *hit, const char *name,
                          double expected)
{
    CLEANUP(buffer_free) struct buffer text = {.size = 0};
    double difference = strtod(shown(schema, hit, name, &text).data, NULL) - expected;

    if (difference > 1e-6 || difference < -1e-6)
        fail_msg("%s is %s, not %f", name, text.data, expected);
}

/* Checks one key against its rows, which are in file order. */
static void expect_folded(const struct version *version, const struct row *rows, size_t count)
{
    CLEANUP(buffer_free) struct buffer list = {.size = 0}, text = {.size = 0};
    CLEANUP(freep) uint64_t *sorted = calloc(count, sizeof(*sorted));
    const struct schema *schema = version->schema;
    struct hit hit = find_key(version, cell_number(rows->key));
    size_t below_middle = (count - 1) / 2, above_middle = count / 2;
    double sum = 0;

    assert_non_null(hit.shard);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = rows[i].value;
        sum += (double)rows[i].value;
        buffer_printf(&list, "%s%" PRIu64, i ? "," : "", rows[i].value);
    }
    qsort(sorted, count, sizeof(*sorted), compare_numbers);
    expect_number(schema, &hit, "sum", sum);
    expect_number(schema, &hit, "min", (double)sorted[0]);
    expect_number(schema, &hit, "max", (double)sorted[count - 1]);
    expect_number(schema, &hit, "mean", sum / (double)count);
    expect_number(schema, &hit, "median",
                  (double)(sorted[below_middle] + sorted[above_middle]) / 2);
    expect_number(schema, &hit, "first", (double)rows[0].value);
    expect_number(schema, &hit, "last", (double)rows[count - 1].value);
    expect_number(schema, &hit, "plain", (double)rows[count - 1].value);
    expect_number(schema, &hit, "count", (double)count);
    assert_true(span_equal(shown(schema, &hit, "list", &text), buffer_span(&list)));
}

static void expect_sorted_and_folded(const struct fixture *fixture, struct row *rows, size_t count)
{
    CLEANUP(version_unrefp) struct version *version = fixture_pin(fixture);
    uint64_t keys = 0;

    qsort(rows, count, sizeof(*rows), compare_rows);
    for (size_t first = 0, end = 0; first < count; first = end, keys++) {
        while (end < count && rows[end].key == rows[first].key)
            end++;
        expect_folded(version, rows + first, end - first);
    }
    assert_int_equal(version->rows, keys);
}

/* Loads `count` rows in two commits, so that stored states are folded again too. */
static uint64_t load_and_check(const struct fixture *fixture, size_t count, key_maker *make)
{
    CLEANUP(freep) struct row *rows = calloc(count, sizeof(*rows));
    struct version *empty = fixture_pin(fixture);
    struct buffer records = {.size = 0};
    struct arena scratch = {.size = 0};
    uint64_t spilled = 0;

    for (size_t i = 0; i < count; i++) {
        rows[i] = (struct row){make(i), i, random_below(&random_numbers, 1000)};
        append_row(empty->schema, &rows[i], &scratch, &records);
        if (i == count / 10 || i == count - 1)
            spilled += fixture_commit(fixture, CHANGE_ADD, &records).spilled_bytes;
    }
    expect_sorted_and_folded(fixture, rows, count);
    arena_free(&scratch);
    version_unref(empty);
    return spilled;
}

static void every_merge_function_is_the_same_with_and_without_spilling(void **state UNUSED)
{
    key_maker *const makers[] = {all_distinct, a_few_rows_each, one_key_has_half};

    for (size_t i = 0; i < ARRAY_SIZE(makers); i++) {
        struct fixture cramped = fixture_open(16 * MIB, 2, SETTINGS),
                       ample = fixture_open(1024 * MIB, 2, SETTINGS);
        struct engine *engine = catalog_engine(cramped.catalog);
        struct grant hog = GRANT(&engine->work);

        /* Four partitions and nothing to borrow: each is split again, and spills again. */
        engine->options.fan_out_bits = 2;
        assert_true(grant_borrow(&hog, 7 * MIB));
        assert_true(load_and_check(&cramped, 80000, makers[i]) > 0);
        assert_int_equal(load_and_check(&ample, 80000, makers[i]), 0);
        grant_repay(&hog, 7 * MIB);
        fixture_free(&cramped);
        fixture_free(&ample);
    }
}

static void hot_keys_spill_nothing(void **state UNUSED)
{
    struct fixture fixture = fixture_open(16 * MIB, 2, "columns key\ncount hits\n");
    struct buffer records = {.size = 0};
    const struct cell one = cell_number(1);

    for (uint64_t i = 0; i < 2000000; i++)
        record_append(&records, cell_number(scramble(i % 1000)), 0, 0, &one, 1);

    struct load_figures figures = fixture_commit(&fixture, CHANGE_ADD, &records);
    struct version *version = fixture_pin(&fixture);
    struct hit hit = find_key(version, cell_number(scramble(999)));

    assert_int_equal(figures.spilled_bytes, 0);
    assert_int_equal(figures.rows, 2000000);
    assert_int_equal(figures.duplicates, 2000000 - 1000);
    expect_number(version->schema, &hit, "hits", 2000);
    version_unref(version);
    fixture_free(&fixture);
}

static void small_additions_to_large_states_stay_within_the_budget(void **state UNUSED)
{
    enum {
        KEYS = 600,
        SIZE = 40000
    };
    static char text[SIZE];
    struct fixture fixture = fixture_open(16 * MIB, 2, "columns key texts\nmerge texts list\n");
    struct buffer records = {.size = 0};

    memset(text, 'x', SIZE);
    for (size_t size = SIZE; size > 0; size /= SIZE) {
        struct cell value = cell_bytes(CELL_BYTES, (struct span){text, size});

        for (uint64_t key = 0; key < KEYS; key++)
            record_append(&records, cell_number(key), 0, 0, &value, 1);
        fixture_commit(&fixture, CHANGE_ADD, &records);
    }

    struct version *version = fixture_pin(&fixture);

    for (uint64_t key = 0; key < KEYS; key++) {
        struct hit hit = find_key(version, cell_number(key));

        assert_int_equal(shown(version->schema, &hit, "texts", &records).size, SIZE + strlen(",x"));
    }
    buffer_free(&records);
    version_unref(version);
    fixture_free(&fixture);
}

static void rows_of_the_largest_size_load(void **state UNUSED)
{
    enum {
        KEYS = 40
    };
    static char text[MIB];
    struct fixture fixture = fixture_open(16 * MIB, 2, "columns key value\n");
    struct buffer records = {.size = 0};
    struct cell value = cell_bytes(CELL_BYTES, (struct span){text, MIB - 100});

    for (uint64_t row = 0; row < 2 * (uint64_t)KEYS; row++) {
        store64(text, row);
        record_append(&records, cell_number(row % KEYS), 0, 0, &value, 1);
    }
    fixture_commit(&fixture, CHANGE_ADD, &records);

    struct version *version = fixture_pin(&fixture);

    for (uint64_t key = 0; key < KEYS; key++) {
        struct hit hit = find_key(version, cell_number(key));

        store64(text, KEYS + key);
        assert_true(cell_equal(value_of(&hit, 0), value));
    }
    version_unref(version);
    fixture_free(&fixture);
}

struct loader {
    pthread_t thread;
    const struct fixture *fixture;
    struct span records;
    struct load_figures figures;
    struct error error;
    int result;
};

static void *load(void *argument)
{
    struct loader *loader = argument;

    loader->result = fixture_load_records(loader->fixture, CHANGE_ADD, loader->records,
                                          &loader->figures, &loader->error);
    return NULL;
}

static void eight_loads_at_once_share_the_smallest_budget(void **state UNUSED)
{
    enum {
        LOADS = 8,
        KEYS = 400000
    };
    struct fixture fixture = fixture_open(16 * MIB, 2, "columns key\ncount hits\n");
    CLEANUP(buffer_free) struct buffer records = {.size = 0};
    const struct cell one = cell_number(1);
    struct loader loaders[LOADS];
    uint64_t spilled = 0;

    for (uint64_t key = 0; key < KEYS; key++)
        record_append(&records, cell_number(key), 0, 0, &one, 1);
    for (size_t i = 0; i < LOADS; i++) {
        loaders[i] = (struct loader){.fixture = &fixture, .records = buffer_span(&records)};
        assert_int_equal(pthread_create(&loaders[i].thread, NULL, load, &loaders[i]), 0);
    }
    for (size_t i = 0; i < LOADS; i++)
        pthread_join(loaders[i].thread, NULL);
    for (size_t i = 0; i < LOADS; i++) {
        if (loaders[i].result < 0)
            fail_msg("%s", loaders[i].error.message);
        spilled += loaders[i].figures.spilled_bytes;
    }

    struct version *version = fixture_pin(&fixture);

    assert_true(spilled > 0);
    assert_int_equal(version->rows, KEYS);
    assert_in_range(catalog_engine(fixture.catalog)->work.peak, MIB, 16 * MIB);
    for (uint64_t key = 0; key < KEYS; key += 11) {
        struct hit hit = find_key(version, cell_number(key));

        expect_number(version->schema, &hit, "hits", LOADS);
    }
    version_unref(version);
    fixture_free(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_merge_function_is_the_same_with_and_without_spilling),
        cmocka_unit_test(hot_keys_spill_nothing),
        cmocka_unit_test(small_additions_to_large_states_stay_within_the_budget),
        cmocka_unit_test(rows_of_the_largest_size_load),
        cmocka_unit_test(eight_loads_at_once_share_the_smallest_budget),
    };

    random_numbers = random_start();
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256}) < 0)
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
