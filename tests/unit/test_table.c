#include "dict/base/table.h"
#include "tests/unit/check.h"

static void put(struct table *table, uint64_t key)
{
    bool fresh;
    void *value = table_claim(table, key, &fresh);

    assert_non_null(value);
    assert_true(fresh);
    store16(value, (uint16_t)scramble(key));
}

static void expect(const struct table *table, uint64_t key)
{
    const void *value = table_find(table, key);

    assert_non_null(value);
    assert_int_equal(load16(value), (uint16_t)scramble(key));
}

static struct table start(double max_load_factor, size_t count)
{
    struct table table;

    table_init(&table, sizeof(uint16_t), max_load_factor, NULL);
    table.seed = scramble(table.seed + count);
    assert_int_equal(table_reset(&table, count), 0);
    return table;
}

static void keys_survive_growth_and_others_miss(void **state UNUSED)
{
    struct table table = start(0.9, 0);
    uint64_t hashes_to_zero = table.seed;
    bool fresh;

    assert_int_equal(table_hash(&table, hashes_to_zero), 0);
    assert_null(table_find(&table, hashes_to_zero));
    put(&table, hashes_to_zero);
    put(&table, UINT64_MAX);
    for (uint64_t key = 0; key < 100000; key += 2)
        put(&table, key);

    for (uint64_t key = 0; key < 100000; key += 2) {
        expect(&table, key);
        assert_null(table_find(&table, key + 1));
    }
    expect(&table, UINT64_MAX);
    expect(&table, hashes_to_zero);
    assert_ptr_equal(table_claim(&table, hashes_to_zero, &fresh),
                     table_find(&table, hashes_to_zero));
    assert_false(fresh);
    assert_int_equal(table.count, 50002);
    table_free(&table);
}

static void it_fills_to_the_load_factor_before_it_grows(void **state UNUSED)
{
    const double factors[] = {0.5, 0.75, 0.9, 0.95, 0.99};
    const size_t count = 50000;

    for (size_t i = 0; i < ARRAY_SIZE(factors); i++) {
        struct table table = start(factors[i], count);
        size_t homes = table.homes;

        for (uint64_t key = 0; key < count; key++)
            put(&table, key);
        assert_int_equal(table.homes, homes);
        assert_true((double)count / (double)homes > factors[i] - 0.001);
        assert_in_range(table.memory.size, 10 * homes, 10 * (homes + 2050));
        put(&table, count);
        assert_true(table.homes > homes);
        table_free(&table);
    }
}

static void another_tables_order_makes_no_long_probes(void **state UNUSED)
{
    enum {
        COUNT = 50000
    };
    struct table first = start(0.9, COUNT), second = start(0.9, 0);
    uint64_t *keys = calloc(first.memory.size / first.cell_size, sizeof(*keys));
    size_t probes = 0;

    assert_non_null(keys);
    for (uint64_t key = 1; key <= COUNT; key++)
        put(&first, key);
    for (uint64_t key = 1; key <= COUNT; key++)
        keys[(size_t)((char *)table_find(&first, key) - first.memory.data) / first.cell_size] = key;

    for (size_t i = 0; i < first.memory.size / first.cell_size; i++) {
        uint64_t hash = table_hash(&second, keys[i]);

        if (keys[i] == 0)
            continue;
        probes +=
            (size_t)(table_seek(&second, hash) - table_home(&second, hash)) / second.cell_size;
        put(&second, keys[i]);
    }
    assert_int_equal(second.count, COUNT);
    assert_in_range(probes, 0, 5 * COUNT);
    free(keys);
    table_free(&first);
    table_free(&second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_survive_growth_and_others_miss),
        cmocka_unit_test(it_fills_to_the_load_factor_before_it_grows),
        cmocka_unit_test(another_tables_order_makes_no_long_probes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
