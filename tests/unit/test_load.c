/* Loads as a whole: many chunks and threads, archives, bundles, limits and single rows. */
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "dict/base/limit.h"
#include "loader/read/bundle.h"
#include "loader/write/export.h"
#include "tests/unit/examples.h"

#define ROW_LIMIT MIB /* under the least work_mem */

static struct fixture small_trial(const char *settings)
{
    return fixture_open(16 * ROW_LIMIT, 2, settings);
}

static void assert_loads(struct fixture *fixture, const char *name, struct span text)
{
    if (fixture_load(fixture, CHANGE_ADD, name, text) < 0)
        fail_msg("%s", fixture->error.message);
}

static void assert_refused(struct fixture *fixture, const char *name, struct span text,
                           const char *fault)
{
    assert_int_equal(fixture_load(fixture, CHANGE_ADD, name, text), -EBADMSG);
    assert_has(fixture->error.message, fault);
}

static void put_repeated(struct buffer *text, struct span piece, size_t times)
{
    while (times-- > 0)
        buffer_put(text, piece);
}

/* Rows `before` N `after`, for N from 1 to `count`. */
static void put_rows(struct buffer *text, const char *before, const char *after, unsigned count)
{
    for (unsigned i = 1; i <= count; i++)
        buffer_printf(text, "%s%u%s", before, i, after);
}

static void a_late_row_may_differ_from_all_before_it(UNUSED void **state)
{
    CLEANUP(fixture_free) struct fixture fixture = small_trial(NULL);
    CLEANUP(buffer_free) struct buffer text = {0};

    put_rows(&text, "", ",5\n", 2047);
    buffer_put(&text, SPAN("2048,\"\"\",\"\n"));
    put_rows(&text, "9000", ",5\n", 100000);
    buffer_put(&text, SPAN("D1000263,1.5\nbig,9223372036854775808\n"));
    assert_loads(&fixture, "a.csv", buffer_span(&text));
    assert_has(fixture_show(&fixture), "\n2048/\",\n");
    assert_has(fixture.shown.data, "\nD1000263/1.5\nbig/9223372036854775808\n");
    assert_has(fixture_string(&fixture.log), "loaded 102050 rows");
}

static void the_last_row_of_a_key_wins_at_any_thread_count(UNUSED void **state)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    buffer_put(&text, SPAN("k,old\n"));
    put_repeated(&text, SPAN("1,x\n"), 1000000);
    buffer_put(&text, SPAN("k,new\n"));
    for (unsigned threads = 1; threads <= 8; threads *= 2) {
        CLEANUP(fixture_free) struct fixture fixture = fixture_open(16 * MIB, threads, "header no");

        assert_loads(&fixture, "a.csv", buffer_span(&text));
        assert_string_equal(fixture_show(&fixture), "key/value\n1/x\nk/new\n");
    }
}

/* Loads a text with chunks and writes of several sizes. All give the same rows, with `part` in. */
static void check_any_division(const char *name, struct span text, const char *part,
                               const char *logged)
{
    static const size_t writes[] = {0, 4093, 70001};
    CLEANUP(freep) char *first = NULL;

    for (unsigned i = 0; i < ARRAY_SIZE(writes); i++) {
        CLEANUP(fixture_free)
        struct fixture fixture = fixture_open(8 * MIB << 3 * i, 3 - i, "bad_rows skip");

        fixture.first_write = fixture.later_writes = writes[i];
        assert_loads(&fixture, name, text);
        assert_has(fixture_show(&fixture), part);
        assert_has(fixture_string(&fixture.log), logged);
        first = first ? first : strdup(fixture.shown.data);
        assert_true(first && strcmp(fixture.shown.data, first) == 0);
    }
}

static void quoted_rows_and_line_numbers_survive_any_division(UNUSED void **state)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    put_rows(&text, "", ",\"a\r\n\"\"1,b\"\r\n0,5\" x\r\n", 20000);
    buffer_put(&text, SPAN("bad\r\n"));
    check_any_division("a.csv", buffer_span(&text), "\n20000/a\r\n\"1,b\n", "skipped line 60001:");
}

static void json_meets_new_fields_in_file_order(UNUSED void **state)
{
    static const char *const frames[][3] = {{"", "\n", ""}, {"{\"rows\":[", ",\n", "]}"}};

    for (size_t i = 0; i < ARRAY_SIZE(frames); i++) {
        CLEANUP(buffer_free) struct buffer text = {0};

        buffer_put(&text, span_of(frames[i][0]));
        for (unsigned row = 0; row < 20000; row++)
            buffer_printf(&text, "{\"id\":%u,\"f%u\":\"},\"}%s", row, 9 - row / 5000, frames[i][1]);
        buffer_printf(&text, "7%s", frames[i][2]);
        check_any_division("a.json", buffer_span(&text), "id/f9/f8/f7/f6\n0/},/~/~/~\n",
                           "skipped line 20001:");
    }
}

static void a_small_write_hears_of_its_own_bad_row(UNUSED void **state)
{
    CLEANUP(fixture_free) struct fixture fixture = small_trial("columns k v\nkey k\ntype v uint8");
    struct dictionary_counters *counters = dictionary_counters(fixture.dictionary);
    CLEANUP(load_freep) struct load *load = fixture_begin(&fixture, CHANGE_ADD, "a");

    assert_int_equal(load_write(load, SPAN("a\t1\n"), &fixture.error), 0);
    assert_int_equal(counters->loading_rows, 1);
    assert_int_equal(load_write(load, SPAN("b\t256\n"), &fixture.error), -EBADMSG);
    assert_int_equal(load_commit(load, &fixture.error), -EBADMSG);
    assert_has(fixture.error.message, "a: line 2: column \"v\"");
    assert_int_equal(counters->loading_rows, 0);
    assert_int_equal(counters->failed_loads, 1);
    assert_int_equal(catalog_engine(fixture.catalog)->work.used, 0);
}

static void a_parked_load_keeps_its_rows_but_not_its_reservation(UNUSED void **state)
{
    CLEANUP(fixture_free) struct fixture fixture = small_trial(NULL);
    CLEANUP(load_freep) struct load *load = fixture_begin(&fixture, CHANGE_ADD, ".a.csv");

    assert_int_equal(load_write(load, SPAN("1,a\n2,b"), &fixture.error), 0);
    assert_int_equal(load_park(load, &fixture.error), 0);
    assert_true(load_bytes(load) > 0);
    assert_true(catalog_engine(fixture.catalog)->work.used < GRANT_LEAST / 4);
    assert_string_equal(fixture_show(&fixture), "");
    assert_int_equal(load_commit(load, &fixture.error), 0);
    assert_string_equal(fixture_show(&fixture), "key/value\n1/a\n2/b\n");
}

static void put_gzip(struct buffer *out, struct span text)
{
    z_stream stream = {.next_in = (const Bytef *)text.data, .avail_in = (uInt)text.size};

    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY), Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, text.size);
    stream.next_out = (Bytef *)buffer_reserve(out, stream.avail_out);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    out->size += stream.total_out;
    deflateEnd(&stream);
}

static void put_zstd(struct buffer *out, struct span text)
{
    size_t most = ZSTD_compressBound(text.size);
    char *room = buffer_reserve(out, most);

    out->size += ZSTD_compress(room, most, text.data, text.size, 1);
}

static void (*const compressors[])(struct buffer *, struct span) = {put_gzip, put_zstd};

static void an_archive_of_several_members_loads_only_if_whole(UNUSED void **state)
{
    const struct example example = {"a", .rows = "key/value\n1/a\n2/b\n"};

    for (size_t i = 0; i < ARRAY_SIZE(compressors); i++) {
        CLEANUP(fixture_free) struct fixture fixture = small_trial(NULL);
        CLEANUP(buffer_free) struct buffer archive = {0};

        compressors[i](&archive, SPAN("1,a\n2"));

        size_t first = archive.size;

        compressors[i](&archive, SPAN(",b\n"));
        assert_true(example_always_holds(&example, buffer_span(&archive)));
        for (size_t size = 4; size < archive.size; size++)
            if (size != first)
                assert_refused(&fixture, "a", (struct span){archive.data, size}, "cut off");
        buffer_put(&archive, SPAN("garbage"));
        assert_refused(&fixture, "a", buffer_span(&archive), "damaged");
    }
}

static void the_first_fault_of_a_damaged_archive_is_reported(UNUSED void **state)
{
    const struct example example = {"a", .fault = "line 2: too few", .settings = "columns k v"};
    CLEANUP(buffer_free) struct buffer archive = {0};
    ZSTD_CCtx *context = ZSTD_createCCtx();
    struct span text = SPAN("1,a\n2\n3,c\n");
    char *room = buffer_reserve(&archive, KIB);

    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    archive.size = ZSTD_compress2(context, room, KIB, text.data, text.size);
    ZSTD_freeCCtx(context);
    room[archive.size - 1] ^= 1;
    assert_true(example_always_holds(&example, buffer_span(&archive)));
}

static void an_archive_may_end_exactly_with_an_output_buffer(UNUSED void **state)
{
    for (size_t i = 0; i < ARRAY_SIZE(compressors); i++) {
        CLEANUP(fixture_free) struct fixture fixture = small_trial("count n");
        CLEANUP(buffer_free) struct buffer text = {0}, archive = {0};

        put_repeated(&text, SPAN("123\n"), 65536);
        compressors[i](&archive, buffer_span(&text));
        assert_loads(&fixture, "a", buffer_span(&archive));
        assert_string_equal(fixture_show(&fixture), "key/n\n123/65536\n");
    }
}

static void endless_input_is_refused_in_bounded_memory(UNUSED void **state)
{
    static const char *const inputs[][3] = {
        {"", "a", "line 1: the row \"aaa"}, {"1,a\n2,\"", "b\n", "line 2: the row"},
        {"", "\n", "limit of 1024 KiB"},    {"1,a\n2,b\n3,c\n", "\r\n", "line 4: blank lines"},
        {"{\"a\":", "[", "limit"},          {"[{\"a\":1},", " ", "limit"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
        CLEANUP(fixture_free) struct fixture fixture = small_trial(NULL);
        CLEANUP(load_freep) struct load *load = fixture_begin(&fixture, CHANGE_ADD, "a");
        CLEANUP(buffer_free) struct buffer text = {0}, member = {0};
        int r = 0;

        put_zstd(&member, span_of(inputs[i][0]));
        put_repeated(&text, span_of(inputs[i][1]), 4 * ROW_LIMIT);
        put_zstd(&member, buffer_span(&text));
        r = load_write(load, buffer_span(&member), &fixture.error);
        assert_int_equal(r, -EBADMSG);
        assert_has(fixture.error.message, inputs[i][2]);
        assert_true(catalog_engine(fixture.catalog)->work.peak < 6 * ROW_LIMIT);
    }
}

static void each_limit_is_exact(UNUSED void **state)
{
    static const struct {
        const char *before, *repeated, *after;
        size_t most;
        const char *fault;
    } limits[] = {
        {"1\t", "v", "\n", ROW_LIMIT - 2, "limit of 1024 KiB"},
        {"1\t1\n", "k", "\t1\n", LIMIT_KEY_SIZE, "limit is 64 KiB"},
        {"1", "\t1", "\n", LIMIT_COLUMNS - 1, "limit of 1024"},
    };

    for (size_t i = 0; i < 2 * ARRAY_SIZE(limits); i++) {
        CLEANUP(fixture_free) struct fixture fixture = small_trial("header no");
        CLEANUP(buffer_free) struct buffer text = {0};

        buffer_put(&text, span_of(limits[i / 2].before));
        put_repeated(&text, span_of(limits[i / 2].repeated), limits[i / 2].most + i % 2);
        buffer_put(&text, span_of(limits[i / 2].after));
        if (i % 2)
            assert_refused(&fixture, "a", buffer_span(&text), limits[i / 2].fault);
        else
            assert_loads(&fixture, "a", buffer_span(&text));
    }
}

static void put_frame(struct buffer *bundle, enum bundle_frame kind, struct span payload)
{
    char head[BUNDLE_HEAD_SIZE] = {(char)kind};

    store32(head + 1, (uint32_t)payload.size);
    buffer_put(bundle, bundle->size ? SPAN("") : SPAN(BUNDLE_MAGIC));
    buffer_put(bundle, (struct span){head, sizeof(head)});
    buffer_put(bundle, payload);
}

static void a_bundle_is_one_load_of_files_read_apart(UNUSED void **state)
{
    const struct example whole = {"b", .rows = "id/name\n1/a\n2/b\n3/c\n"};
    const struct example cut_off = {"b", .fault = "cut off"};
    CLEANUP(buffer_free) struct buffer bundle = {0};

    put_frame(&bundle, BUNDLE_FILE, SPAN("a.csv"));
    put_frame(&bundle, BUNDLE_DATA, SPAN("id,name\n1"));
    put_frame(&bundle, BUNDLE_DATA, SPAN(",a"));
    put_frame(&bundle, BUNDLE_FILE, SPAN(""));
    put_frame(&bundle, BUNDLE_FILE, SPAN("b.tsv"));
    put_frame(&bundle, BUNDLE_DATA, SPAN("name\tid\nb\t2\n"));
    put_frame(&bundle, BUNDLE_FILE, SPAN("c.json"));
    put_frame(&bundle, BUNDLE_DATA, SPAN("{\"3\":\"c\"}"));
    assert_true(example_always_holds(&cut_off, buffer_span(&bundle)));
    put_frame(&bundle, BUNDLE_END, SPAN(""));
    assert_true(example_always_holds(&whole, buffer_span(&bundle)));
}

static void a_snapshot_loads_only_as_the_sole_file(UNUSED void **state)
{
    const struct example alone = {"b", .rows = "id/name\n1/a\n"};
    const struct example accompanied = {"b", .fault = "only file"};
    CLEANUP(fixture_free) struct fixture fixture = small_trial(NULL);
    CLEANUP(version_unrefp) struct version *version = NULL;
    CLEANUP(export_freep) struct export *export = NULL;
    CLEANUP(buffer_free) struct buffer bundle = {0};
    struct span snapshot;
    size_t file = 0;

    while (strcmp(export_name(file), "snapshot.dict") != 0)
        file++;
    assert_loads(&fixture, "a.csv", SPAN("id,name\n1,a\n"));
    assert_int_equal(dictionary_pin(fixture.dictionary, &version, &fixture.error), 0);
    assert_int_equal(
        export_new(version, file, &catalog_engine(fixture.catalog)->work, &export, &fixture.error),
        0);
    assert_int_equal(export_read(export, 0, MIB, &snapshot, &fixture.error), 0);
    assert_true(example_always_holds(&alone, snapshot));
    put_frame(&bundle, BUNDLE_FILE, SPAN("a.dict"));
    put_frame(&bundle, BUNDLE_DATA, snapshot);
    put_frame(&bundle, BUNDLE_FILE, SPAN("b.csv"));
    put_frame(&bundle, BUNDLE_DATA, SPAN("2,b\n"));
    assert_true(example_holds(&accompanied, buffer_span(&bundle), 0, 0));
}

static int write_key(struct fixture *fixture, const char *key, const char *value)
{
    struct span name = span_of(key), text = span_of(value ? value : "");

    return load_row(fixture->dictionary, &name, 1, value ? &text : NULL, &fixture->error);
}

static void a_single_row_is_written_as_it_is_read(UNUSED void **state)
{
    CLEANUP(fixture_free) struct fixture plain = small_trial(NULL), set = small_trial(NULL);
    CLEANUP(fixture_free)
    struct fixture wide = small_trial("columns a k b\nkey k\nvalues b a\ncount n");

    assert_int_equal(write_key(&plain, "gone", NULL), 0);
    assert_int_equal(write_key(&plain, "k", "a\tb\n\n"), 0);
    assert_int_equal(write_key(&plain, "gone", ""), 0);
    assert_int_equal(write_key(&plain, "gone", NULL), 0);
    assert_string_equal(fixture_show(&plain), "key/value\nk/a\tb\n\n");

    assert_int_equal(write_key(&set, "k", ""), 0);
    assert_int_equal(write_key(&set, "l", "x\n"), -EBADMSG);
    assert_string_equal(fixture_show(&set), "key\nk\n");

    assert_int_equal(write_key(&wide, "x", "1\t2\n"), 0);
    assert_int_equal(write_key(&wide, "x", "C:\\new\t"), 0);
    assert_int_equal(write_key(&wide, "x", "1\n"), -EBADMSG);
    assert_int_equal(write_key(&wide, "x", "1\t2\n3\t4\n"), -EBADMSG);
    assert_string_equal(fixture_show(&wide), "k/b/a/n\nx/C:\\new//2\n");
}

static void a_name_loses_only_its_data_extensions(UNUSED void **state)
{
    assert_int_equal(file_name_stem("a.b.CSV.Gz"), strlen("a.b"));
    assert_int_equal(file_name_stem("a.ndjson.zst"), 1);
    assert_int_equal(file_name_stem("a.gz"), 0);
    assert_int_equal(file_name_stem("a.csv.bak"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_late_row_may_differ_from_all_before_it),
        cmocka_unit_test(the_last_row_of_a_key_wins_at_any_thread_count),
        cmocka_unit_test(quoted_rows_and_line_numbers_survive_any_division),
        cmocka_unit_test(json_meets_new_fields_in_file_order),
        cmocka_unit_test(a_small_write_hears_of_its_own_bad_row),
        cmocka_unit_test(a_parked_load_keeps_its_rows_but_not_its_reservation),
        cmocka_unit_test(an_archive_of_several_members_loads_only_if_whole),
        cmocka_unit_test(the_first_fault_of_a_damaged_archive_is_reported),
        cmocka_unit_test(an_archive_may_end_exactly_with_an_output_buffer),
        cmocka_unit_test(endless_input_is_refused_in_bounded_memory),
        cmocka_unit_test(each_limit_is_exact),
        cmocka_unit_test(a_bundle_is_one_load_of_files_read_apart),
        cmocka_unit_test(a_snapshot_loads_only_as_the_sole_file),
        cmocka_unit_test(a_single_row_is_written_as_it_is_read),
        cmocka_unit_test(a_name_loses_only_its_data_extensions),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
