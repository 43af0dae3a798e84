#include <inttypes.h>

#include "loader/write/export.h"
#include "loader/write/render.h"
#include "tests/unit/records.h"

#define WORK_MEM (16 * MIB)

static size_t file_named(const char *name)
{
    size_t file = 0;

    while (strcmp(export_name(file), name) != 0)
        file++;
    return file;
}

static struct export *open_export(const struct fixture *fixture, const char *name, uint64_t *size)
{
    CLEANUP(version_unrefp) struct version *version = fixture_pin(fixture);
    struct budget *work = &catalog_engine(fixture->catalog)->work;
    struct measuring measuring = {work, .pool = catalog_engine(fixture->catalog)->pool};
    CLEANUP(export_cache_free) struct export_cache cache = EXPORT_CACHE;
    struct export *export = NULL;
    struct error error;

    assert_int_equal(export_size(&cache, version, file_named(name), &measuring, size, &error), 0);
    assert_int_equal(export_new(version, file_named(name), work, &export, &error), 0);
    return export;
}

/* Returns the size that was reported. */
static uint64_t read_export(const struct fixture *fixture, const char *name, struct buffer *out)
{
    uint64_t size;
    CLEANUP(export_freep) struct export *export = open_export(fixture, name, &size);
    struct span bytes;
    struct error error;

    do {
        assert_int_equal(export_read(export, out->size, 70001, &bytes, &error), 0);
        buffer_put(out, bytes);
    } while (bytes.size == 70001);
    return size;
}

static void one_row_is_spelled_as_each_file_asks(UNUSED void **state)
{
    static const struct {
        const char *settings, *loaded, *row, *exported, *text;
    } examples[] = {
        {"columns v k\nkey k\n", "a.csv", "\"a\t\r\n\\\",1", "rows.tsv", "1\ta\\t\\r\\n\\\n"},
        {"columns k a b c\nescapes yes\n", "a.tsv", "1\t\\N\t\\\\N\t\n", "rows.tsv",
         "1\t\\N\t\\\\N\t\n"},
        {"columns k v\ntype v int8\n", "a.csv", "1,\n", "rows.tsv", "1\t\n"},
        {"columns k a b c\n", "a.tsv", "#\t x\tb;\t\n", "rows.csv",
         "k,a,b,c\n\"#\",\" x\",\"b;\",\n"},
        {"columns k v\ncount n\n", "a.csv", "a,1\na,2\n", "rows.csv", "k,v,n\na,2,2\n"},
        {"columns k v\ntype v int8\n", "a.csv", "7,-07\n", "rows.jsonl",
         "{\"k\":\"7\",\"v\":-7}\n"},
        {"", "a.jsonl", "{\"k\":1.50,\"a\":[1,\n2],\"b\":null,\"c\":7,\"d\":\"7\"}", "rows.jsonl",
         "{\"k\":1.50,\"a\":[1,2],\"b\":null,\"c\":7,\"d\":\"7\"}\n"},
        {"columns k v\n", "a.tsv", "\xc3\xa9\xe9\"\t\x01\xed\xa0\x80\xf0\x9f\x99\x82\xc3\n",
         "rows.jsonl",
         "{\"k\":\"\u00e9\ufffd\\\"\",\"v\":\"\\u0001\ufffd\ufffd\ufffd\U0001f642\ufffd\"}\n"},
        {"columns =k a b c d\n", "a.tsv", "-1.5\t-1+1\t @x\t+1\tx=1\n", "spreadsheet.csv",
         "\ufeff'=k,a,b,c,d\n-1.5,'-1+1,' @x,'+1,x=1\n"},
        {"columns a b v\nrange a b\ntype a uint16\ntype b uint16\n", "a.csv", "10001,,x\n",
         "rows.jsonl", "{\"a\":10001,\"b\":null,\"v\":\"x\"}\n"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
        CLEANUP(buffer_free) struct buffer text = {0};
        struct fixture fixture = fixture_open(WORK_MEM, 1, examples[i].settings);

        assert_done(
            fixture_load(&fixture, CHANGE_ADD, examples[i].loaded, span_of(examples[i].row)),
            fixture.error);

        uint64_t size = read_export(&fixture, examples[i].exported, &text);

        assert_same_text(buffer_span(&text), span_of(examples[i].text));
        assert_int_equal(size, text.size);
        fixture_free(&fixture);
    }
}

static void one_value_is_raw_and_several_are_tsv(UNUSED void **state)
{
    static const char *const examples[][2] = {
        {"columns k a b\nvalues\n", ""},
        {"columns k a b\nvalues a\n", "x\ty\n"},
        {"columns k a b\nvalues b a\n", "\\\tx\\ty\n"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
        CLEANUP(buffer_free) struct buffer text = {0};
        struct fixture fixture = fixture_open(WORK_MEM, 1, examples[i][0]);

        assert_done(fixture_load(&fixture, CHANGE_ADD, "a.csv", SPAN("7,\"x\ty\",\\\n")),
                    fixture.error);

        struct version *version = fixture_pin(&fixture);
        struct hit hit = find_key(version, cell_number(7));

        render_values(version->schema, &hit, &text);
        assert_same_text(buffer_span(&text), span_of(examples[i][1]));
        buffer_clear(&text);
        render_column(version->schema, version->schema->parts[0], &hit, &text);
        assert_same_text(buffer_span(&text), SPAN("7\n"));
        version_unref(version);
        fixture_free(&fixture);
    }
}

static void numbers_of_every_length_are_written_as_printf_does(UNUSED void **state)
{
    CLEANUP(buffer_free) struct buffer actual = {0};
    CLEANUP(buffer_free) struct buffer expected = {0};
    struct random random = random_start();

    for (uint64_t i = 0, power = 1; i < 20000; i++, power = i % 20 ? 10 * power : 1) {
        const uint64_t numbers[] = {i, ~i, power - 1, power, random_next(&random) >> i % 64};

        for (size_t j = 0; j < ARRAY_SIZE(numbers); j++) {
            buffer_put_number(&actual, numbers[j]);
            buffer_printf(&expected, "%" PRIu64, numbers[j]);
        }
    }
    assert_same_text(buffer_span(&actual), buffer_span(&expected));
}

/* A text of up to three pieces, each of which means something to some reader. */
static void put_awkward_string(struct random *random, struct buffer *out)
{
    static const char *const pieces[] = {
        " ",     "\\t",     "\\n",     "\\r",     ",",       ";", "|",     "\\\"", "\\\\",
        "\\\\N", "#",       "# ",      "{",       "[",       "a", "0",     "7",    "k",
        "sep=",  "\\u00e9", "\\ufeff", "\\u0001", "\\u0000", "'", "\\\\.",
    };

    buffer_put_byte(out, '"');
    for (uint64_t left = random_below(random, 4); left > 0; left--)
        buffer_put(out, span_of(pieces[random_below(random, ARRAY_SIZE(pieces))]));
    buffer_put_byte(out, '"');
}

static void put_awkward_rows(struct random *random, const char *names, struct buffer *out)
{
    for (uint64_t rows = 1 + random_below(random, 6); rows > 0; rows--) {
        for (const char *name = names; *name; name++) {
            buffer_printf(out, "%c\"%c\":", name == names ? '{' : ',', *name);
            put_awkward_string(random, out);
        }
        buffer_put(out, SPAN("}\n"));
    }
}

/* The rows of two dictionaries come in different orders. */
static void assert_same_rows(const struct fixture *fixture, const struct fixture *copy,
                             const char *through)
{
    CLEANUP(buffer_free) struct buffer rows = {0};
    CLEANUP(buffer_free) struct buffer copied = {0};
    bool same =
        read_export(fixture, "rows.jsonl", &rows) == read_export(copy, "rows.jsonl", &copied);

    for (size_t at = 0, size; same && at < rows.size; at += size) {
        size = (size_t)((char *)rawmemchr(rows.data + at, '\n') + 1 - (rows.data + at));
        same = memmem(copied.data, copied.size, rows.data + at, size);
    }
    if (!same)
        fail_msg("through %s,\n%.*sbecame\n%.*s", through, (int)rows.size, rows.data,
                 (int)copied.size, copied.data);
}

static void awkward_rows_load_back_the_same(UNUSED void **state)
{
    static const struct {
        const char *names, *settings, *through;
    } trips[] = {
        {"k", "columns k\n", "rows.csv"},
        {"kv", "columns k v\n", "rows.csv"},
        {"kjv", "columns k j v\nkey k j\n", "rows.csv"},
        {"kvw", "key k\n", "rows.csv"},
        {"kv", "", "rows.jsonl"},
        {"kv", "", "snapshot.dict"},
    };
    struct random random = random_start();

    for (size_t round = 0; round < 100 * ARRAY_SIZE(trips); round++) {
        size_t trip = round % ARRAY_SIZE(trips);
        CLEANUP(buffer_free) struct buffer text = {0};
        struct fixture fixture = fixture_open(WORK_MEM, 1, trips[trip].settings);
        struct fixture copy = fixture_open(WORK_MEM, 1, trips[trip].settings);

        put_awkward_rows(&random, trips[trip].names, &text);
        assert_done(fixture_load(&fixture, CHANGE_ADD, "a.jsonl", buffer_span(&text)),
                    fixture.error);
        buffer_clear(&text);
        read_export(&fixture, trips[trip].through, &text);
        assert_done(fixture_load(&copy, CHANGE_ADD, trips[trip].through, buffer_span(&text)),
                    copy.error);
        assert_same_rows(&fixture, &copy, trips[trip].through);
        fixture_free(&fixture);
        fixture_free(&copy);
    }
}

static struct fixture fixture_of_numbers(uint64_t rows, struct span value)
{
    struct fixture fixture = fixture_open(4 * WORK_MEM, 2, "columns key value\n");
    struct cell cell = cell_bytes(CELL_BYTES, value);
    struct buffer records = {0};

    for (uint64_t key = 0; key < rows; key++)
        record_append(&records, cell_number(key), 0, 0, &cell, 1);
    fixture_commit(&fixture, CHANGE_ADD, &records);
    return fixture;
}

static void any_offset_reads_the_same_bytes(UNUSED void **state)
{
    struct fixture fixture = fixture_of_numbers(20000, SPAN("a \"value\""));
    struct random random = random_start();

    for (size_t file = 0; export_name(file); file++) {
        CLEANUP(buffer_free) struct buffer whole = {0};
        uint64_t size, offset = 0;
        CLEANUP(export_freep)
        struct export *export = open_export(&fixture, export_name(file), &size);

        read_export(&fixture, export_name(file), &whole);
        assert_int_equal(size, whole.size);
        for (int round = 0; round < 200; round++) {
            struct span expected = span_from(buffer_span(&whole), MIN(offset, size)), bytes;
            size_t wanted = random_below(&random, 8192);
            struct error error;

            assert_int_equal(export_read(export, offset, wanted, &bytes, &error), 0);
            assert_same_text(bytes, (struct span){expected.data, MIN(expected.size, wanted)});
            offset = round % 20 ? offset + random_below(&random, wanted + 1)
                                : random_below(&random, size + 5000);
        }
    }
    fixture_free(&fixture);
}

static void check_measured_export(const struct fixture *fixture, struct export_cache *cache,
                                  size_t file, struct random *random)
{
    struct engine *engine = catalog_engine(fixture->catalog);
    struct measuring measuring = {&engine->work, .pool = engine->pool};
    CLEANUP(version_unrefp) struct version *version = fixture_pin(fixture);
    CLEANUP(export_freep) struct export *plain = NULL;
    CLEANUP(export_freep) struct export *seeking = NULL;
    struct span whole, bytes;
    struct error error;
    uint64_t size;

    assert_int_equal(export_size(cache, version, file, &measuring, &size, &error), 0);
    assert_int_equal(export_new(version, file, &engine->work, &plain, &error), 0);
    assert_int_equal(export_new(version, file, &engine->work, &seeking, &error), 0);
    assert_int_equal(export_read(plain, 0, size + 1, &whole, &error), 0);
    assert_int_equal(whole.size, size);
    export_use_cache(seeking, cache);
    for (int round = 0; round < 10; round++) {
        struct span expected = span_from(whole, random_below(random, size));

        assert_int_equal(export_read(seeking, size - expected.size, 100, &bytes, &error), 0);
        assert_same_text(bytes, (struct span){expected.data, MIN(expected.size, 100)});
    }
}

static void sizes_and_offsets_stay_exact_as_runs_hide_each_other(UNUSED void **state)
{
    enum {
        ROWS = 40000
    };
    struct fixture fixture = fixture_of_numbers(ROWS, SPAN("a \"value\""));
    struct export_cache cache = EXPORT_CACHE;
    struct random random = random_start();

    for (unsigned round = 0; round < 8; round++) {
        CLEANUP(buffer_free) struct buffer records = {0};
        bool deletes = round % 3 == 2;

        for (size_t file = 0; export_name(file); file++)
            check_measured_export(&fixture, &cache, file, &random);
        for (uint64_t key = round; key < ROWS + ROWS / 4; key += 5U << round) {
            struct cell cell = cell_number(random_magnitude(&random, 60));

            record_append(&records, cell_number(key), 0, 0, &cell, !deletes);
        }
        fixture_commit(&fixture, deletes ? CHANGE_DELETE : CHANGE_ADD, &records);
    }
    export_cache_free(&cache);
    fixture_free(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_row_is_spelled_as_each_file_asks),
        cmocka_unit_test(one_value_is_raw_and_several_are_tsv),
        cmocka_unit_test(numbers_of_every_length_are_written_as_printf_does),
        cmocka_unit_test(awkward_rows_load_back_the_same),
        cmocka_unit_test(any_offset_reads_the_same_bytes),
        cmocka_unit_test(sizes_and_offsets_stay_exact_as_runs_hide_each_other),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
