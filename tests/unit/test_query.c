#include <inttypes.h>

#include "loader/query/query.h"
#include "tests/unit/records.h"

#define LEAST_WORK_MEM (16 * MIB)

struct dictionary_text {
    const char *settings, *rows;
};

static const struct dictionary_text countries = {
    "columns code name calling\n",
    "DE,Germany,49\nKR,\"Korea,\tRepublic of\",82\n\"\",nowhere,0\n7,seven,007\n",
};
static const struct dictionary_text with_defaults = {
    "columns id name size\ntype id uint32\ntype size uint8\ndefault name \"not, here\"\n"
    "default size 0\n",
    "7,seven,\n",
};
static const struct dictionary_text words = {"columns word\n", "one\ntwo\n"};
static const struct dictionary_text cities = {
    "columns country state capital\nkey country state\n",
    "US,CA,Sacramento\nUS,NY,Albany\n",
};
static const struct dictionary_text networks = {
    "columns network owner\ntype network cidr\n",
    "8.0.0.0/8,wide\n8.8.8.0/24,narrow\n",
};
static const struct dictionary_text rates = {
    "columns currency from rate\nkey currency\nrange from\ntype from date\n",
    "EUR,2024-05-03,1.07\nEUR,2024-05-06,1.08\n",
};
static const struct dictionary_text escaped = {
    "columns key value\nescapes yes\ndelimiter tab\n",
    "a\\tb\tc\\\\d\n",
};
#define MD5 "900150983cd24fb0d6963f7d28e17f72"

static const struct dictionary_text hashes = {"columns hash\n", MD5 "\n"};
static const struct dictionary_text typed_hashes = {"columns hash\ntype hash hex\n", MD5 "\n"};
static const struct dictionary_text trimmed = {"columns code\ntrim yes\ncomment #\n", "DE\n"};
static const struct dictionary_text hosts = {"columns name\nformat hosts\n", "a.org\n"};
static const struct dictionary_text amounts = {
    "columns amount\ntype amount decimal:2\ndecimal_mark ,\n",
    "\"1,5\"\n",
};
static const struct dictionary_text unbound = {"", ""};

struct example {
    const struct dictionary_text *dictionary;
    const char *name, *question, *answer;
};

static struct fixture fixture_of(const struct dictionary_text *text)
{
    struct fixture fixture = fixture_open(LEAST_WORK_MEM, 2, text->settings);

    assert_done(fixture_load(&fixture, CHANGE_ADD, "rows.csv", span_of(text->rows)), fixture.error);
    return fixture;
}

/* Writes `piece` bytes at a time, and leaves the query to the caller. */
static int ask(const struct fixture *fixture, const char *name, struct span question, size_t piece,
               struct query **query, struct error *error)
{
    int r = query_new(fixture->dictionary, NULL, name, (struct query_log){0}, query, error);

    for (size_t at = 0; r == 0 && at < question.size; at += piece)
        r = query_write(*query, (struct span){question.data + at, MIN(piece, question.size - at)},
                        error);
    return r < 0 ? r : query_end(*query, error);
}

static void assert_answers(const struct fixture *fixture, const char *name, struct span question,
                           size_t piece, struct span expected)
{
    CLEANUP(query_freep) struct query *query = NULL;
    CLEANUP(buffer_free) struct buffer answer = {0};
    struct error error;

    if (ask(fixture, name, question, piece, &query, &error) < 0)
        fail_msg("%s: %s", name, error.message);
    for (size_t size = SIZE_MAX; size != answer.size;) {
        size = answer.size;
        assert_int_equal(query_read(query, size, 100003, &answer, &error), 0);
    }
    assert_same_text(buffer_span(&answer), expected);
    assert_int_equal(query_size(query), expected.size);
}

static void assert_examples(const struct example *examples, size_t count)
{
    for (const struct example *example = examples; example < examples + count; example++) {
        struct fixture fixture = fixture_of(example->dictionary);

        assert_answers(&fixture, example->name, span_of(example->question), 1,
                       span_of(example->answer));
        fixture_free(&fixture);
    }
}

static void plain_lines_gain_their_values(UNUSED void **state)
{
    static const struct example examples[] = {
        {&countries, "q", "", ""},
        {&countries, "q", "DE\nXX\n", "DE\tGermany\t49\nXX\t\t\n"},
        {&countries, "q", "KR\t\"a\t\n", "KR\t\"a\t\tKorea,\\tRepublic of\t82\n"},
        {&countries, "q", "\n7\n007\n", "\tnowhere\t0\n7\tseven\t007\n007\t\t\n"},
        {&countries, "q", "\xef\xbb\xbf\x37\r\nXX\tx\r\nDE",
         "7\tseven\t007\nXX\tx\t\t\nDE\tGermany\t49\n"},
        {&countries, "q.hits", "XX\nDE\n", "DE\tGermany\t49\n"},
        {&countries, "q.misses.txt", "XX\t1\nDE\t2\n", "XX\t1\n"},
        {&with_defaults, "q", "007\n-1\n", "007\tseven\t\n-1\tnot, here\t0\n"},
        {&words, "q", "one\nsix\n", "one\t1\nsix\t0\n"},
        {&cities, "q", "US\tNY\tx\nUS\nUS\tTX\n", "US\tNY\tx\tAlbany\nUS\t\nUS\tTX\t\n"},
        {&networks, "q", "8.8.8.8\n-\n8.1.1.1\n", "8.8.8.8\tnarrow\n-\t\n8.1.1.1\twide\n"},
        {&rates, "q", "EUR\t2024-05-04\nEUR\t2024-05-02\n",
         "EUR\t2024-05-04\t1.07\nEUR\t2024-05-02\t\n"},
        {&escaped, "q", "a\\tb\n\\N\n", "a\\tb\tc\\\\d\n\\N\t\n"},
        {&unbound, "q.misses", "a\tb\n", "a\tb\n"},
    };

    assert_examples(examples, ARRAY_SIZE(examples));
}

static void csv_finds_the_key_by_its_header(UNUSED void **state)
{
    static const struct example examples[] = {
        {&countries, "q.csv", "n, Code\r\n\"1\n\",\"KR\"\r\n\r\n2,XX",
         "n, Code,name,calling\n\"1\n\",\"KR\",\"Korea,\tRepublic of\",82\n2,XX,,\n"},
        {&countries, "q.CSV", "\xef\xbb\xbf\n\"code\",n\nDE\n",
         "\"code\",n,name,calling\nDE,,Germany,49\n"},
        {&countries, "q.csv", "n;code\n1,5;DE\n", "n;code;name;calling\n1,5;DE;Germany;49\n"},
        {&countries, "q.csv", "n, code\n1, DE\n", "n, code,name,calling\n1, DE,Germany,49\n"},
        {&countries, "q.csv", "n,code\n1, DE\n", "n,code,name,calling\n1, DE,,\n"},
        {&countries, "q.csv", "CODE,code\nKR,DE\n", "CODE,code,name,calling\nKR,DE,Germany,49\n"},
        {&countries, "q.csv", "DE\n\"\"\n", "DE,Germany,49\n\"\",nowhere,0\n"},
        {&countries, "q.noheader.csv", "code,1\nDE,2\n", "code,1,,\nDE,2,Germany,49\n"},
        {&countries, "q.misses.csv", "code\nDE\nXX\n", "code\nXX\n"},
        {&with_defaults, "q.csv", "id\n8\n", "id,name,size\n8,\"not, here\",0\n"},
        {&words, "q.csv", "word\ntwo\n", "word,found\ntwo,1\n"},
        {&cities, "q.csv", "state,country\nCA,US\n", "state,country,capital\nCA,US,Sacramento\n"},
        {&networks, "q.csv", "n,ip\n1,8.8.8.8\n", "n,ip,owner\n1,8.8.8.8,narrow\n"},
        {&rates, "q.csv", "date,currency\n2024-05-07,EUR\n",
         "date,currency,rate\n2024-05-07,EUR,1.08\n"},
        {&unbound, "q.hits.csv", "a,b\n1,2\n", "a,b,found\n"},
    };

    assert_examples(examples, ARRAY_SIZE(examples));
}

static void json_objects_gain_fields(UNUSED void **state)
{
    static const struct example examples[] = {
        {&countries, "q.jsonl", "{\"a\":{\"code\":\"KR\"}, \"code\":\"D\\u0045\"} \r\n\n",
         "{\"a\":{\"code\":\"KR\"}, "
         "\"code\":\"D\\u0045\",\"name\":\"Germany\",\"calling\":\"49\"}\n"},
        {&countries, "q.ndjson", " { }\n{\"code\":null}",
         "{\"name\":null,\"calling\":null}\n{\"code\":null,\"name\":null,\"calling\":null}\n"},
        {&countries, "q.misses.jsonl", "{}\n{\"code\":7}\n{ \"code\":8 }\n",
         "{}\n{ \"code\":8 }\n"},
        {&with_defaults, "q.jsonl", "{\"id\":7}\n{\"id\":8}\n",
         "{\"id\":7,\"name\":\"seven\",\"size\":null}\n{\"id\":8,\"name\":\"not, "
         "here\",\"size\":0}\n"},
        {&words, "q.jsonl", "{\"word\":\"one\"}\n", "{\"word\":\"one\",\"found\":1}\n"},
    };

    assert_examples(examples, ARRAY_SIZE(examples));
}

static void a_question_is_read_as_a_load_would_be(UNUSED void **state)
{
    static const char answer[] = "n,code,name,calling\n17,DE,Germany,49\n";
    static const struct example examples[] = {
        {&countries, "q", "sep=,\nn,code\n17,DE\n", answer},
        {&countries, "q.csv", "Orders of May\n\nn,code\n17,DE\n", answer},
        {&countries, "q.csv", "# orders\nn,code\n17,DE\n", answer},
        {&countries, "q.tsv", "\"n\"\t\"code\"\n\"17\"\t\"DE\"\n",
         "\"n\"\t\"code\"\tname\tcalling\n\"17\"\t\"DE\"\tGermany\t49\n"},
        {&countries, "q.csv", "code | n\nDE | 17\n", "code | n|name|calling\nDE | 17|Germany|49\n"},
        {&countries, "q.json", "[\"DE\"]",
         "{\"code\":\"DE\",\"name\":\"Germany\",\"calling\":\"49\"}\n"},
        {&countries, "q", "DE \n", "DE \t\t\n"},
        {&trimmed, "q", "DE \n DE # c\n", "DE \t1\n DE # c\t1\n"},
        {&hosts, "q", "a.org\n::1 a.org\n::1 b\n", "a.org\t1\n::1 a.org\t1\n::1 b\t0\n"},
        {&hosts, "q.hits", "::1 b c a.org d\n::1 b c\n", "::1 b c a.org d\t1\n"},
        {&amounts, "q", "1,50\n1.50\n", "1,50\t1\n1.50\t0\n"},
    };

    assert_examples(examples, ARRAY_SIZE(examples));
}

static void a_checksum_line_asks_for_its_hash(UNUSED void **state)
{
    static const struct example examples[] = {
        {&hashes, "q.hits", MD5 "  a,b\n" MD5 "0  c\n", MD5 "  a,b\t1\n"},
        {&typed_hashes, "q.hits", "\\" MD5 " *a\\nb\n", "\\" MD5 " *a\\nb\t1\n"},
        {&typed_hashes, "q.hits", "MD5 (a) = " MD5 "\n", "MD5 (a) = " MD5 "\t1\n"},
    };

    assert_examples(examples, ARRAY_SIZE(examples));
}

static void assert_refused(const struct fixture *fixture, const char *name, struct span question,
                           const char *message)
{
    CLEANUP(query_freep) struct query *query = NULL;
    struct error error, again;

    assert_int_equal(ask(fixture, name, question, 4096, &query, &error), -EBADMSG);
    if (!strstr(error.message, message))
        fail_msg("expected \"%s\" in: %s", message, error.message);
    assert_int_equal(query_write(query, SPAN("DE\n"), &again), -EBADMSG);
    assert_string_equal(again.message, error.message);
    assert_int_equal(catalog_engine(fixture->catalog)->work.used, 0);
}

static void a_bad_query_is_refused_with_its_line_and_cause(UNUSED void **state)
{
    static const char *const refusals[][3] = {
        {"q", "\x1f\x8b\x08", "the gzip archive is cut off"},
        {"q", "\xff\xfe\x44", "cut off within a character of UTF-16"},
        {"q.csv", "\nn,country\n1,DE\n", "line 2: \"n,country\" has no column \"code\""},
        {"q.csv", "code\n\"D\nE\"\nDE,1\n", "line 4: \"DE,1\" has 2 cells"},
        {"q.csv", "code\nDE\n\"KR\n", "line 3: a quote never closes"},
        {"q.jsonl", "{}\n\n[1]\n", "line 3: a row must be a JSON object"},
        {"q.jsonl", "{} x\n", "line 1: \"x\" follows a row"},
    };
    struct fixture fixture = fixture_of(&countries);
    struct query *query = NULL;
    struct error error;

    for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
        assert_refused(&fixture, refusals[i][0], span_of(refusals[i][1]), refusals[i][2]);
    assert_int_equal(
        query_new(fixture.dictionary, NULL, "q.hits.misses", (struct query_log){0}, &query, &error),
        -EINVAL);
    fixture_free(&fixture);
}

static void repeat(struct buffer *out, const char *text, size_t times)
{
    for (size_t i = 0; i < times; i++)
        buffer_put(out, span_of(text));
}

static void a_line_may_be_as_long_as_a_row_and_no_longer(UNUSED void **state)
{
    CLEANUP(buffer_free) struct buffer question = {0};
    CLEANUP(buffer_free) struct buffer answer = {0};
    struct fixture fixture = fixture_of(&words);

    repeat(&question, "x", MIB);
    buffer_put(&answer, buffer_span(&question));
    buffer_put(&question, SPAN("\r\none"));
    buffer_put(&answer, SPAN("\t0\none\t1\n"));
    assert_answers(&fixture, "q", buffer_span(&question), 4096, buffer_span(&answer));

    buffer_clear(&question);
    repeat(&question, "one\n", 50000);
    repeat(&question, "a line without end ", MIB / 2);
    assert_refused(&fixture, "q", buffer_span(&question),
                   "line 50001: the row \"a line without end");
    assert_true(catalog_engine(fixture.catalog)->work.peak < 6 * MIB);
    fixture_free(&fixture);
}

/* The padding moves every byte of the repeated lines past the places where chunks are cut. */
static void answers_do_not_depend_on_where_chunks_are_cut(UNUSED void **state)
{
    static const struct {
        const char *name, *header, *header_answer, *lines, *answer;
    } formats[] = {
        {"q.hits", "", "", "one\r\n\r\ntwo\tx\r", "one\t1\n\t1\ntwo\tx\t1\n"},
        {"q.hits.csv", "word;n\r\n", "word;n;found\n", "one;\"\r\n\"\"\"\r\n",
         "one;\"\r\n\"\"\";1\n"},
    };
    struct fixture fixture =
        fixture_of(&(struct dictionary_text){"columns word\nquotes yes\n", "one\ntwo\n\"\"\n"});

    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        for (size_t padding = 1; padding <= strlen(formats[i].lines); padding++) {
            CLEANUP(buffer_free) struct buffer question = {0};
            CLEANUP(buffer_free) struct buffer answer = {0};

            buffer_printf(&question, "%s%*s\n", formats[i].header, (int)padding, "-");
            buffer_put(&answer, span_of(formats[i].header_answer));
            repeat(&question, formats[i].lines, 8000);
            repeat(&answer, formats[i].answer, 8000);
            assert_answers(&fixture, formats[i].name, buffer_span(&question), padding * 997,
                           buffer_span(&answer));
        }
    }
    fixture_free(&fixture);
}

static void any_number_of_threads_answers_in_order_and_counts(UNUSED void **state)
{
    enum {
        ROWS = 20000,
        LINES = 200000
    };
    CLEANUP(buffer_free) struct buffer rows = {0};
    CLEANUP(buffer_free) struct buffer question = {0};
    CLEANUP(buffer_free) struct buffer answer = {0};
    struct random random = random_start();
    uint64_t misses = 0;

    for (uint64_t line = 0; line < LINES; line++) {
        uint64_t row = line < ROWS ? line : random_below(&random, ROWS + ROWS / 2);
        char key[32], value[32] = "";

        snprintf(key, sizeof(key), "%s%" PRIu64, row % 3 ? "" : "k", scramble(row));
        if (row < ROWS)
            snprintf(value, sizeof(value), "%" PRIu64, scramble(~row) >> row % 64);
        if (line < ROWS)
            buffer_printf(&rows, "%s\t%s\n", key, value);
        misses += row >= ROWS;
        buffer_printf(&question, "%s\n", key);
        buffer_printf(&answer, "%s\t%s\n", key, value);
    }
    for (unsigned threads = 1; threads <= 16; threads *= 4) {
        struct fixture fixture =
            fixture_open(threads * LEAST_WORK_MEM, threads, "columns key value\n");

        assert_done(fixture_load(&fixture, CHANGE_ADD, "rows.tsv", buffer_span(&rows)),
                    fixture.error);
        assert_answers(&fixture, "q", buffer_span(&question), 1 + random_below(&random, MIB),
                       buffer_span(&answer));
        assert_int_equal(dictionary_counters(fixture.dictionary)->lookups, LINES);
        assert_int_equal(dictionary_counters(fixture.dictionary)->misses, misses);
        fixture_free(&fixture);
    }
}

static void huge_answers_spill_and_leave_room_for_a_load(UNUSED void **state)
{
    enum {
        VALUE_SIZE = 50000,
        LINES = 400
    };
    CLEANUP(buffer_free) struct buffer row = {0};
    CLEANUP(buffer_free) struct buffer question = {0};
    CLEANUP(buffer_free) struct buffer answer = {0};
    struct fixture fixture = fixture_open(LEAST_WORK_MEM, 2, "columns key value\n");
    const struct budget *work = &catalog_engine(fixture.catalog)->work;
    struct query *waiting[4] = {0};
    struct error error;

    buffer_printf(&row, "k\t%0*d\n", VALUE_SIZE, 1);
    assert_done(fixture_load(&fixture, CHANGE_ADD, "rows.tsv", buffer_span(&row)), fixture.error);
    repeat(&question, "k\n", LINES);
    repeat(&answer, row.data, LINES);
    for (size_t i = 0; i < ARRAY_SIZE(waiting); i++)
        assert_int_equal(ask(&fixture, "q", buffer_span(&question), MIB, &waiting[i], &error), 0);
    assert_in_range(work->used, MIB, LEAST_WORK_MEM / 2);
    assert_done(fixture_load(&fixture, CHANGE_ADD, "rows.tsv", buffer_span(&answer)),
                fixture.error);
    assert_answers(&fixture, "q", buffer_span(&question), MIB, buffer_span(&answer));

    query_free(TAKE(waiting[0]));
    query_free(TAKE(waiting[1]));
    assert_answers(&fixture, "q", buffer_span(&question), MIB, buffer_span(&answer));
    for (size_t i = 0; i < ARRAY_SIZE(waiting); i++)
        query_free(waiting[i]);
    fixture_free(&fixture);
}

static void every_format_runs_in_the_least_share(UNUSED void **state)
{
    static const char *const formats[][3] = {
        {"q", "8.8.8.8\n", "8.8.8.8\tnarrow\n"},
        {"q.csv", "8.8.8.8\n", "8.8.8.8,narrow\n"},
        {"q.jsonl", "{\"ip\":\"8.8.8.8\"}\n", "{\"ip\":\"8.8.8.8\",\"owner\":\"narrow\"}\n"},
        {"q.misses", "\n", "\n"},
        {"q.jsonl", "{}\n", "{\"owner\":null}\n"},
    };
    struct fixture fixture = fixture_of(&networks);
    struct grant others = GRANT(&catalog_engine(fixture.catalog)->work);

    others.budget->shared += LEAST_WORK_MEM;
    assert_true(grant_charge(&others, LEAST_WORK_MEM - others.budget->for_turns - GRANT_LEAST));
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        CLEANUP(buffer_free) struct buffer question = {0};
        CLEANUP(buffer_free) struct buffer answer = {0};

        repeat(&question, formats[i][1], 50000);
        repeat(&answer, formats[i][2], 50000);
        assert_answers(&fixture, formats[i][0], buffer_span(&question), MIB, buffer_span(&answer));
    }
    others.budget->shared -= LEAST_WORK_MEM;
    grant_release(&others, others.used);
    fixture_free(&fixture);
}

static void a_query_stays_on_its_version(UNUSED void **state)
{
    CLEANUP(buffer_free) struct buffer answer = {0};
    struct fixture fixture = fixture_of(&words);
    struct query *query;
    struct error error;

    assert_int_equal(
        query_new(fixture.dictionary, NULL, "q", (struct query_log){0}, &query, &error), 0);
    assert_done(fixture_load(&fixture, CHANGE_ADD, "rows.csv", SPAN("six\n")), fixture.error);
    assert_int_equal(query_write(query, SPAN("six\n"), &error), 0);
    assert_int_equal(query_end(query, &error), 0);
    assert_int_equal(query_read(query, 0, 100, &answer, &error), 0);
    assert_same_text(buffer_span(&answer), SPAN("six\t0\n"));
    query_free(query);
    fixture_free(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_lines_gain_their_values),
        cmocka_unit_test(csv_finds_the_key_by_its_header),
        cmocka_unit_test(json_objects_gain_fields),
        cmocka_unit_test(a_bad_query_is_refused_with_its_line_and_cause),
        cmocka_unit_test(a_line_may_be_as_long_as_a_row_and_no_longer),
        cmocka_unit_test(answers_do_not_depend_on_where_chunks_are_cut),
        cmocka_unit_test(any_number_of_threads_answers_in_order_and_counts),
        cmocka_unit_test(huge_answers_spill_and_leave_room_for_a_load),
        cmocka_unit_test(every_format_runs_in_the_least_share),
        cmocka_unit_test(a_query_stays_on_its_version),
        cmocka_unit_test(a_question_is_read_as_a_load_would_be),
        cmocka_unit_test(a_checksum_line_asks_for_its_hash),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
