/* Lookups by point, through real commits, against a linear scan. */
#include "dict/index/range.h"
#include "dict/index/range_layout.h"
#include "tests/unit/records.h"
#include "tests/unit/texts.h"

#define POINTS 10
#define GROUPS 3
#define OPEN_START (-1)
#define OPEN_END POINTS

/* Some points of a type in ascending order, its extremes among them. */
static const struct scale {
    const char *type, *points[POINTS];
} scales[] = {
    {"uint8", {"0", "1", "2", "3", "100", "101", "127", "128", "254", "255"}},
    {"uint64",
     {"0", "1", "2", "4294967295", "4294967296", "4294967297", "9223372036854775807",
      "9223372036854775808", "18446744073709551614", "18446744073709551615"}},
    {"int64",
     {"-9223372036854775808", "-9223372036854775807", "-256", "-1", "0", "1", "2", "255",
      "9223372036854775806", "9223372036854775807"}},
    {"decimal:2",
     {"-92233720368547758.08", "-1", "-0.01", "0", "0.01", "0.02", "0.99", "1", "1.01",
      "92233720368547758.07"}},
    {"float64", {"-inf", "-1e308", "-1", "-5e-324", "0", "5e-324", "0.5", "1", "1e308", "inf"}},
    {"date",
     {"0000-01-01", "0000-01-02", "1969-12-31", "1970-01-01", "2024-02-28", "2024-02-29",
      "2024-03-01", "2024-12-31", "9999-12-30", "9999-12-31"}},
    {"datetime",
     {"0000-01-01", "1969-12-31 23:59:59", "1970-01-01", "2024-05-01",
      "2024-05-01 00:00:00.000000001", "2024-05-01 00:00:00.0000001", "2024-05-01 12:00+02:00",
      "2024-05-01 11:00", "9999-12-31", "9999-12-31 23:59:59.999999999"}},
    {"ip",
     {"::", "::1", "::fffe:ffff:ffff", "0.0.0.0", "0.0.0.1", "8.8.8.8", "255.255.255.255",
      "::1:0:0:0", "2001:db8::", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"}},
};

static const char *const groups[GROUPS] = {"7", "", "EUR"};

struct trial {
    struct fixture fixture;
    const struct scale *scale;
    size_t key_count;
    bool as_of;
    uint64_t values[GROUPS][POINTS + 1][POINTS + 1]; /* by start + 1 and end; 0 for no row */
};

static void add_row(const struct fixture *fixture, const struct span *texts, uint64_t value,
                    struct buffer *records)
{
    CLEANUP(version_unrefp) struct version *version = fixture_pin(fixture);
    CLEANUP(arena_free) struct arena arena = {0};
    struct cell key, cell = cell_number(value);
    struct error error;

    if (key_parse(version->schema, texts, &arena, &key, &error) < 0)
        fail_msg("%s", error.message);
    record_append(records, key, 0, 0, &cell, value > 0);
}

/* The value of the row that answers, or 0. */
static uint64_t look_up(const struct fixture *fixture, const struct span *texts)
{
    CLEANUP(version_unrefp) struct version *version = fixture_pin(fixture);
    CLEANUP(arena_free) struct arena arena = {0};
    struct probe probe;
    struct error error;
    struct hit hit;

    assert_int_equal(probe_parse(version->schema, texts, &arena, &probe), 0);
    assert_int_equal(version_lookup(version, &probe, 1, &hit, &error), 0);
    return hit.shard ? value_of(&hit, 0).number : 0;
}

static struct span point_text(const struct trial *trial, int point)
{
    return span_of(point == OPEN_START || point == OPEN_END ? "" : trial->scale->points[point]);
}

static void change_rows(struct trial *trial, enum change change, struct random *random)
{
    struct buffer records = {0};

    if (change == CHANGE_REPLACE)
        memset(trial->values, 0, sizeof(trial->values));
    for (size_t rows = 1 + random_below(random, change == CHANGE_DELETE ? 60 : 8); rows > 0;
         rows--) {
        size_t group = trial->key_count ? random_below(random, GROUPS) : 0;
        int start = (int)random_below(random, POINTS + 1) - 1, least = MAX(start, 0);
        int end = trial->as_of ? OPEN_END
                               : least + (int)random_below(random, (uint64_t)(POINTS + 1 - least));
        struct span texts[] = {span_of(groups[group]), span_of(groups[group]),
                               point_text(trial, start), point_text(trial, end)};
        uint64_t value = change == CHANGE_DELETE ? 0 : random_next(random) | 1;

        add_row(&trial->fixture, texts + 2 - trial->key_count, value, &records);
        trial->values[group][start + 1][end] = value;
    }
    fixture_commit(&trial->fixture, change, &records);
}

static uint64_t scan(const struct trial *trial, size_t group, int point)
{
    for (int start = point; start >= OPEN_START; start--)
        for (int end = point; end <= OPEN_END; end++)
            if (trial->values[group][start + 1][end])
                return trial->values[group][start + 1][end];
    return 0;
}

static void compare_with_scan(const struct trial *trial)
{
    for (size_t group = 0; group < (trial->key_count ? GROUPS : 1); group++) {
        for (int point = 0; point < POINTS; point++) {
            struct span texts[] = {span_of(groups[group]), span_of(groups[group]),
                                   point_text(trial, point)};

            assert_int_equal(look_up(&trial->fixture, texts + 2 - trial->key_count),
                             scan(trial, group, point));
        }
    }
}

static void overlapping_nested_adjacent_and_open_ranges_match_a_scan(UNUSED void **state)
{
    static const char *const keys[] = {"", "key a", "key a b"};
    static const enum change changes[] = {CHANGE_REPLACE, CHANGE_ADD, CHANGE_DELETE, CHANGE_ADD};
    struct random random = random_start();

    for (size_t i = 0; i < 6 * ARRAY_SIZE(scales); i++) {
        struct trial trial = {.scale = &scales[i / 6], .key_count = i % 3, .as_of = i % 6 >= 3};
        char settings[128];

        snprintf(settings, sizeof(settings),
                 "columns a b from to v\nvalues v\n%s\nrange from %s\ntype from %s",
                 keys[trial.key_count], trial.as_of ? "" : "to", trial.scale->type);
        trial.fixture = fixture_open(64 * MIB, 1, settings);
        for (size_t step = 0; step < 32; step++) {
            change_rows(&trial, changes[step % ARRAY_SIZE(changes)], &random);
            compare_with_scan(&trial);
        }
        fixture_free(&trial.fixture);
    }
}

static struct span dotted(uint32_t address, const char *suffix, char text[static 32])
{
    snprintf(text, 32, "%u.%u.%u.%u%s", address >> 24, address >> 16 & 0xff, address >> 8 & 0xff,
             address & 0xff, suffix);
    return span_of(text);
}

static void the_longest_prefix_wins(UNUSED void **state)
{
    struct fixture fixture = fixture_open(64 * MIB, 1, "columns net v\ntype net cidr");
    struct random random = random_start();
    struct buffer records = {0};
    uint32_t networks[33][20];
    char text[32], suffix[8];

    for (unsigned prefix = 4; prefix <= 32; prefix++) {
        snprintf(suffix, sizeof(suffix), "/%u", prefix);
        for (size_t i = 0; i < ARRAY_SIZE(networks[0]); i++) {
            networks[prefix][i] =
                (uint32_t)random_next(&random) & 0x91111113 & UINT32_MAX << (32 - prefix);
            add_row(&fixture, (struct span[]){dotted(networks[prefix][i], suffix, text)}, prefix,
                    &records);
        }
    }
    add_row(&fixture, &SPAN("::/0"), 100, &records);
    add_row(&fixture, &SPAN("2001:db8::/32"), 200, &records);
    fixture_commit(&fixture, CHANGE_ADD, &records);
    for (int round = 0; round < 20000; round++) {
        uint32_t address = (uint32_t)random_next(&random) & 0xd1111133;
        uint64_t expected = 100;

        for (unsigned prefix = 4; prefix <= 32; prefix++)
            for (size_t i = 0; i < ARRAY_SIZE(networks[0]); i++)
                expected = (address ^ networks[prefix][i]) >> (32 - prefix) ? expected : prefix;
        assert_int_equal(look_up(&fixture, (struct span[]){dotted(address, "", text)}), expected);
    }
    assert_int_equal(look_up(&fixture, &SPAN("2001:db8:ffff::1")), 200);
    assert_int_equal(look_up(&fixture, &SPAN("2001:db9::")), 100);
    assert_int_equal(look_up(&fixture, &SPAN("-")), 0);
    fixture_free(&fixture);
}

static void an_index_larger_than_work_mem_is_built_in_spill_files(UNUSED void **state)
{
    const uint64_t rows = 300000; /* sorting them takes more than the 16 MiB */
    struct fixture fixture =
        fixture_open(16 * MIB, 2, "columns from to v\nrange from to\ntype from uint32");
    struct buffer records = {0};
    struct error error;

    /* Each lies within the one before, so all are on the sweep's stack at once. */
    for (uint64_t i = 0; i < rows; i++)
        record_append(&records, cell_number(i << 32 | (2 * rows - 1 - i)), 0, 0,
                      (struct cell[]){cell_number(i)}, 1);
    fixture_commit(&fixture, CHANGE_ADD, &records);
    assert_in_range(catalog_engine(fixture.catalog)->work.peak, 0, 16 * MIB);

    struct version *version = fixture_pin(&fixture);

    for (uint64_t first = 0; first < 2 * rows; first += 100) {
        struct probe probes[100];
        struct hit hits[100];

        for (size_t i = 0; i < 100; i++)
            probes[i] = (struct probe){cell_number(0), first + i};
        assert_int_equal(version_lookup(version, probes, 100, hits, &error), 0);
        for (size_t i = 0; i < 100; i++)
            assert_int_equal(value_of(&hits[i], 0).number,
                             MIN(first + i, 2 * rows - 1 - first - i));
    }
    version_unref(version);
    fixture_free(&fixture);
}

/* Undoes value ^ value >> shift, for a shift above a third of the bits. */
static uint64_t unshift(uint64_t value, unsigned shift)
{
    return value ^ value >> shift ^ value >> 2 * shift;
}

static uint64_t unscramble(uint64_t value)
{
    value = unshift(value, 31) * UINT64_C(0x319642b2d24d8ec3);
    return unshift(unshift(value, 27) * UINT64_C(0x96de1b173f119089), 30);
}

static void groups_with_one_hash_stay_apart(UNUSED void **state)
{
    struct fixture fixture =
        fixture_open(64 * MIB, 1, "columns k from v\nkey k\nrange from\ntype from uint8");
    uint64_t salt = dictionary_seed(fixture.dictionary);
    uint64_t hash = group_hash(cell_bytes(CELL_BYTES, SPAN("EUR")), salt),
             twin = unscramble(hash) ^ salt;
    struct buffer records = {0};
    char name[32];

    assert_int_equal(group_hash(cell_number(twin), salt), hash);
    snprintf(name, sizeof(name), "%llu", (unsigned long long)twin);
    add_row(&fixture, (struct span[]){SPAN("EUR"), SPAN("1")}, 10, &records);
    fixture_commit(&fixture, CHANGE_ADD, &records);
    assert_int_equal(look_up(&fixture, (struct span[]){span_of(name), SPAN("9")}), 0);

    add_row(&fixture, (struct span[]){span_of(name), SPAN("5")}, 20, &records);
    fixture_commit(&fixture, CHANGE_ADD, &records);
    assert_int_equal(look_up(&fixture, (struct span[]){SPAN("EUR"), SPAN("9")}), 10);
    assert_int_equal(look_up(&fixture, (struct span[]){span_of(name), SPAN("9")}), 20);
    fixture_free(&fixture);
}

static int open_and_find(struct run *run, struct span bytes)
{
    CLEANUP(image_unrefp) struct image *image = NULL;
    struct probe probe = {cell_bytes(CELL_BYTES, SPAN("EUR")), 3};
    struct range_index *index = NULL;
    struct error error;
    struct hit hit = {0};

    assert_int_equal(image_view(bytes, "the index", &image, &error), 0);

    int r = range_index_open(image, run, &index, &error);

    if (r == 0)
        r = range_index_find(index, &probe, 1, &hit, &error);
    if (r == 0 && hit.shard)
        assert_int_equal(value_of(&hit, 0).kind, CELL_NUMBER);
    range_index_free(index);
    return r;
}

static void a_damaged_index_is_an_error_and_a_forged_one_is_safe(UNUSED void **state)
{
    struct fixture fixture =
        fixture_open(64 * MIB, 1, "columns k a b v\nkey k\nrange a b\ntype a uint8");
    struct buffer records = {0}, copy = {0};

    add_row(&fixture, (struct span[]){SPAN("EUR"), SPAN("1"), SPAN("9")}, 10, &records);
    add_row(&fixture, (struct span[]){SPAN("USD"), SPAN("2"), SPAN("")}, 20, &records);
    fixture_commit(&fixture, CHANGE_ADD, &records);

    struct version *version = fixture_pin(&fixture);
    struct span bytes = image_bytes(run_attachment(version->runs[0], ATTACHMENT_RANGES));

    assert_int_equal(open_and_find(version->runs[0], bytes), 0);
    for (size_t bit = 0; bit < 8 * bytes.size; bit++) {
        buffer_clear(&copy);
        buffer_put(&copy, bytes);
        copy.data[bit / 8] = (char)(copy.data[bit / 8] ^ 1 << bit % 8);
        assert_int_equal(open_and_find(version->runs[0], buffer_span(&copy)), -EIO);
        assert_int_equal(
            open_and_find(version->runs[0], (struct span){bytes.data, MAX(bit / 8, 1)}), -EIO);
        store64(copy.data, range_checksum(buffer_span(&copy), version->runs[0]));

        int r = open_and_find(version->runs[0], buffer_span(&copy));

        assert_true(r == 0 || r == -EIO);
    }
    buffer_free(&copy);
    version_unref(version);
    fixture_free(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_nested_adjacent_and_open_ranges_match_a_scan),
        cmocka_unit_test(the_longest_prefix_wins),
        cmocka_unit_test(an_index_larger_than_work_mem_is_built_in_spill_files),
        cmocka_unit_test(groups_with_one_hash_stay_apart),
        cmocka_unit_test(a_damaged_index_is_an_error_and_a_forged_one_is_safe),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
