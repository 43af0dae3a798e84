/* Every type: its spellings, its extremes, its refusals and its stored cells. */
#include <arpa/inet.h>

#include "dict/type/calendar.h"
#include "dict/type/type.h"
#include "tests/unit/texts.h"

struct example {
    const char *type, *text, *result;
};

static const struct schema *typed(const char *type)
{
    char settings[64];

    snprintf(settings, sizeof(settings), "columns k v\ntype v %s", type);
    return schema_of(settings);
}

static const struct example spellings[] = {
    {"text", "007", "007"},
    {"text", " 1.50 ", " 1.50 "},
    {"text", "18446744073709551616", "18446744073709551616"},
    {"uint8", "007", "7"},
    {"uint8", " +255 ", "255"},
    {"uint8", "-0", "0"},
    {"uint8", " ", ""},
    {"uint16", "65535", "65535"},
    {"uint16", "1.20e3", "1200"},
    {"uint32", "4294967295", "4294967295"},
    {"uint64", "18446744073709551615", "18446744073709551615"},
    {"uint64", "000000000000000000000000000000000000000000009", "9"},
    {"int8", "-128", "-128"},
    {"int16", "32767.0", "32767"},
    {"int32", "-2147483648", "-2147483648"},
    {"int64", "-9223372036854775808", "-9223372036854775808"},
    {"int64", "9223372036854775807", "9223372036854775807"},
    {"decimal:2", "1.5", "1.50"},
    {"decimal:2", "-.05", "-0.05"},
    {"decimal:2", "3.1400", "3.14"},
    {"decimal:2", "-92233720368547758.08", "-92233720368547758.08"},
    {"decimal:0", "12.", "12"},
    {"decimal:18", "1e-18", "0.000000000000000001"},
    {"float64", "1.50", "1.5"},
    {"float64", "-0.0", "0"},
    {"float64", "1e21", "1e+21"},
    {"float64", "0.30000000000000004", "0.30000000000000004"},
    {"float64", "4.9e-324", "5e-324"},
    {"float64", "1.7976931348623157e308", "1.7976931348623157e+308"},
    {"float64", "-Infinity", "-inf"},
    {"float64", "NaN", "nan"},
    {"hex", "00FF", "00ff"},
    {"hex", "0xAb", "ab"},
    {"hex", "\\x00", "00"},
    {"uuid", "{123E4567-E89B-12D3-A456-426614174000}", "123e4567-e89b-12d3-a456-426614174000"},
    {"uuid", "urn:uuid:123e4567e89b12d3a456426614174000", "123e4567-e89b-12d3-a456-426614174000"},
    {"ip", "::FFFF:8.8.8.8", "8.8.8.8"},
    {"ip", "4294967295", "255.255.255.255"},
    {"ip", "0", "0.0.0.0"},
    {"ip", "2001:DB8:0::01", "2001:db8::1"},
    {"ip", "42540766411282592856903984951653826561", "2001:db8::1"},
    {"cidr", "8.8.8.8", "8.8.8.8/32"},
    {"cidr", "0.0.0.0/0", "0.0.0.0/0"},
    {"cidr", "::/0", "::/0"},
    {"cidr", "::ffff:10.0.0.0/104", "10.0.0.0/8"},
    {"cidr", "::1", "::1/128"},
    {"date", "0000-01-01", "0000-01-01"},
    {"date", "9999-12-31", "9999-12-31"},
    {"date", "25/12/2024", "2024-12-25"},
    {"date", "12/25/2024", "2024-12-25"},
    {"date", "5/5/2024", "2024-05-05"},
    {"date", "2000-02-29", "2000-02-29"},
    {"date", "2020-W53-7", "2021-01-03"},
    {"date", "3 Sept 2024", "2024-09-03"},
    {"datetime", "2024-05-01", "2024-05-01T00:00:00Z"},
    {"datetime", "2024-04-30T24:00", "2024-05-01T00:00:00Z"},
    {"datetime", "5/13/2024 12:05 AM", "2024-05-13T00:05:00Z"},
    {"datetime", "2024-05-01 00:00:00,250", "2024-05-01T00:00:00.25Z"},
    {"datetime", "1714521600123", "2024-05-01T00:00:00.123Z"},
    {"datetime", "9999-12-31T23:59:59.999999999Z", "9999-12-31T23:59:59.999999999Z"},
};

static void assert_reads_as(struct example example)
{
    CLEANUP(schema_unrefp) const struct schema *schema = typed(example.type);
    CLEANUP(arena_free) struct arena arena = {0};
    const struct column *column = schema->values[0];
    struct cell cell = cell_of(column, example.text, &arena);

    assert_true(column_accepts(column, cell));
    assert_string_equal(text_of(column, cell, &arena), example.result);
    assert_true(cell_equal(cell, cell_of(column, example.result, &arena)));
}

static void a_type_normalises_its_spellings(UNUSED void **state)
{
    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
        assert_reads_as(spellings[i]);
}

static void unambiguous_dates_and_times_are_read(UNUSED void **state)
{
    static const char *const days[] = {
        "2024/05/01",
        "2024.5.1",
        "20240501",
        "1 May 2024",
        "01-MAY-2024",
        "May 1, 2024",
        "May 1st 2024",
        "01.05.2024",
        "2024-May-01",
        "2024-W18-3",
        "2024-122",
        "1. May 2024",
        "Wednesday, 1 May 2024",
        "2024-05-01 00:00:00",
    };
    static const char *const times[] = {
        "2024-05-01T13:45:00Z",
        "2024-05-01 13:45",
        "2024-05-01t15:45:00+02:00",
        "2024-05-01 08:45:00-05",
        "2024-05-02T00:15:00+1030",
        "20240501T134500Z",
        "20240501134500",
        "01/May/2024:15:45:00 +0200",
        "[01/May/2024:13:45:00 +0000]",
        "May 1, 2024, 1:45 PM",
        "Wed, 01 May 2024 13:45:00 GMT",
        "Wed May  1 13:45:00 UTC 2024",
        "Wed May 1 13:45:00 2024",
        "2024-05-01 13:45:00.000000000000 +0000 UTC",
        "1714571100",
        "@1714571100.0",
    };

    for (size_t i = 0; i < ARRAY_SIZE(days); i++)
        assert_reads_as((struct example){"date", days[i], "2024-05-01"});
    for (size_t i = 0; i < ARRAY_SIZE(times); i++)
        assert_reads_as((struct example){"datetime", times[i], "2024-05-01T13:45:00Z"});
}

static const struct example refusals[] = {
    {"uint8", "256", "uint64 would"},
    {"uint64", "-1", "int64 would"},
    {"uint64", "-", "not a number"},
    {"uint64", "18446744073709551616", "out of range"},
    {"uint64", "1e999999999999", "out of range"},
    {"uint64", "340282366920938463463374607431768211457", "out of range"},
    {"int8", "-129", "int64 would"},
    {"int64", "9223372036854775808", "out of range"},
    {"int64", "-9223372036854775809", "out of range"},
    {"int32", "1.5", "fraction"},
    {"int32", "1,000", "not a number"},
    {"int32", "0x10", "not a number"},
    {"int32", "1e", "not a number"},
    {"decimal:2", "1.005", "rounded"},
    {"decimal:2", "92233720368547758.08", "too many digits"},
    {"decimal:2", ".", "not a number"},
    {"float64", "1e309", "out of range"},
    {"float64", "1e-400", "out of range"},
    {"float64", "1,5", "not a number"},
    {"hex", "abc", "odd number"},
    {"hex", "0g", "not hexadecimal"},
    {"uuid", "123e4567-e89b-12d3-a456_426614174000", "not a UUID"},
    {"ip", "010.0.0.1", "not an IPv4"},
    {"ip", "1.2.3", "not an IPv4"},
    {"ip", "1.2.3.256", "not an IPv4"},
    {"ip", "1.2.3.4.5", "not an IPv4"},
    {"ip", "10.0.0.0/8", "cidr would"},
    {"cidr", "10.0.0.1/8", "beyond its prefix"},
    {"cidr", "10.0.0.0/33", "longer"},
    {"cidr", "10.0.0.0/", "not a network"},
    {"date", "03/04/2024", "day or the month"},
    {"date", "3-4-2024", "day or the month"},
    {"date", "25/12/24", "four digits"},
    {"date", "1900-02-29", "calendar"},
    {"date", "2024-13-01", "calendar"},
    {"date", "0000-00-00", "calendar"},
    {"date", "2023-366", "calendar"},
    {"date", "2024-W53-1", "calendar"},
    {"date", "2024-05", "not a date"},
    {"date", "May 2024", "not a date"},
    {"date", "2024-05/01", "not a date"},
    {"date", "2024-05-011", "not a date"},
    {"date", "45413", "not a date"},
    {"date", "Mon, 1 May 2024", "weekday"},
    {"date", "2024-05-01 12:00", "datetime would"},
    {"datetime", "2024-05-01 24:01", "time of day"},
    {"datetime", "2016-12-31 23:59:60", "time of day"},
    {"datetime", "2024-05-01 13:00 PM", "time of day"},
    {"datetime", "2024-05-01 12:00 CST", "offset"},
    {"datetime", "2024-05-01 12:00:00.0000000001", "nanosecond"},
    {"datetime", "2024050112", "Unix time"},
    {"datetime", "9999-12-31T23:00-02:00", "outside the years"},
};

static void nothing_is_rounded_wrapped_or_guessed(UNUSED void **state)
{
    for (const struct example *bad = refusals; bad < refusals + ARRAY_SIZE(refusals); bad++) {
        CLEANUP(schema_unrefp) const struct schema *schema = typed(bad->type);
        CLEANUP(arena_free) struct arena arena = {0};
        struct error error;
        struct cell cell;

        if (column_parse(schema->values[0], span_of(bad->text), &arena, &cell, &error) != -EBADMSG)
            fail_msg("%s took %s", bad->type, bad->text);
        assert_says(&error, bad->text);
        assert_says(&error, bad->result);
    }
}

/* Stores and snapshots hold these, so they can never change. */
static void cells_are_stored_as_documented(UNUSED void **state)
{
    const struct {
        const char *type, *text;
        struct cell cell;
    } stored[] = {
        {"uint64", "7", cell_number(7)},
        {"int8", "-1", cell_number(0x7fffffffffffffff)},
        {"decimal:2", "2.56", cell_number(0x8000000000000100)},
        {"float64", "1", cell_number(0xbff0000000000000)},
        {"float64", "-1", cell_number(0x400fffffffffffff)},
        {"date", "1970-01-01", cell_number(719528)},
        {"datetime", "0000-01-01 00:00:02.000001", cell_number(2 << 24 | 10)},
        {"datetime", "0000-01-01 00:00:02.000000001",
         cell_bytes(CELL_BYTES, SPAN("\2\0\0\0\0\0\0\0\1\0\0\0"))},
        {"hex", "00ff", cell_bytes(CELL_BYTES, SPAN("\0\xff"))},
        {"ip", "1.2.3.4", cell_number(0x01020304)},
        {"cidr", "1.2.3.0/24", cell_number(0x0102030018)},
        {"cidr", "100::/8", cell_bytes(CELL_BYTES, SPAN("\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\10"))},
    };

    for (size_t i = 0; i < ARRAY_SIZE(stored); i++) {
        CLEANUP(schema_unrefp) const struct schema *schema = typed(stored[i].type);
        CLEANUP(arena_free) struct arena arena = {0};

        assert_true(cell_equal(cell_of(schema->values[0], stored[i].text, &arena), stored[i].cell));
    }
}

static void the_calendar_agrees_with_the_c_library(UNUSED void **state)
{
    for (int day = 0; day < CALENDAR_DAYS; day++) {
        time_t time = (time_t)(day - CALENDAR_UNIX_DAY) * DAY_SECONDS;
        struct date date = calendar_date(day);
        struct tm tm;

        gmtime_r(&time, &tm);
        if (date.year != tm.tm_year + 1900 || date.month != tm.tm_mon + 1 ||
            date.day != tm.tm_mday || calendar_day(date) != day ||
            calendar_weekday(day) != (tm.tm_wday + 6) % 7)
            fail_msg("day %d", day);
    }
}

static void floats_read_as_strtod_does_and_keep_their_order(UNUSED void **state)
{
    CLEANUP(schema_unrefp) const struct schema *schema = typed("float64");
    CLEANUP(arena_free) struct arena arena = {0};
    struct random random = random_start();
    struct cell previous = cell_of_float(0);

    for (int i = 0; i < 100000; i++) {
        int64_t digits = (int64_t)random_next(&random) >> random_below(&random, 64);
        char text[64];

        snprintf(text, sizeof(text), "%llde%d", (long long)digits,
                 (int)random_below(&random, 50) - 30);

        struct cell cell = cell_of(schema->values[0], text, &arena);

        assert_true(float_of_cell(cell) == strtod(text, NULL));
        assert_true(strtod(text_of(schema->values[0], cell, &arena), NULL) == strtod(text, NULL));
        assert_int_equal(cell.number < previous.number,
                         float_of_cell(cell) < float_of_cell(previous));
        previous = cell;
    }
}

static void dotted_addresses_read_as_inet_pton_does(UNUSED void **state)
{
    static const char *const pieces[] = {"0",   "7",    "00", "01", "25", "100", "255",
                                         "256", "1000", "",   "a",  "/",  "1:"};
    struct random random = random_start();

    for (int round = 0; round < 200000; round++) {
        char text[32], *end = text;
        uint32_t address;
        uint128_t point;

        for (size_t parts = 3 + random_below(&random, 3); parts > 0; parts--)
            end += sprintf(end, "%s.", pieces[random_below(&random, ARRAY_SIZE(pieces))]);
        end[-1] = 0;

        bool valid = inet_pton(AF_INET, text, &address) == 1;

        assert_int_equal(type_ip.parse_point(NULL, span_of(text), &point), valid);
        assert_true(!valid || point == (IPV4_POINTS | ntohl(address)));
    }
}

/* So a cell from a snapshot is either refused or as good as one from a file. */
static void any_accepted_cell_survives_its_text(UNUSED void **state)
{
    struct random random = random_start();

    for (size_t i = 0; types[i]; i++) {
        CLEANUP(schema_unrefp)
        const struct schema *schema = typed(types[i]->scaled ? "decimal:3" : types[i]->name);
        CLEANUP(arena_free) struct arena arena = {0};
        const struct column *column = schema->values[0];
        size_t accepted = 0;

        for (int round = 0; round < 20000; round++) {
            uint64_t words[3] = {random_next(&random) >> random_below(&random, 64),
                                 random_next(&random) >> random_below(&random, 64), 128};
            struct span bytes = {(const char *)words, random_below(&random, 20)};
            struct cell cell = round % 2 || column->type->keeps_blanks
                                   ? cell_number(column->type->bias + words[0])
                                   : cell_bytes(CELL_BYTES, bytes);
            const char *text = text_of(column, cell, &arena);

            if (!column_accepts(column, cell))
                continue;
            accepted++;
            assert_true(cell_equal(cell_of(column, text, &arena), cell));
        }
        assert_true(accepted > 0);
    }
}

static void json_gets_numbers_bare_and_the_rest_in_quotes(UNUSED void **state)
{
    static const struct {
        const char *type, *text;
        enum json_form form;
    } forms[] = {
        {"text", "7", JSON_STRING},        {"int8", "7", JSON_BARE},
        {"int8", "", JSON_NULL},           {"decimal:1", "7", JSON_BARE},
        {"float64", "7e30", JSON_BARE},    {"float64", "inf", JSON_STRING},
        {"date", "20240501", JSON_STRING}, {"ip", "7", JSON_STRING},
    };

    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        CLEANUP(schema_unrefp) const struct schema *schema = typed(forms[i].type);
        CLEANUP(arena_free) struct arena arena = {0};
        struct cell cell = cell_of(schema->values[0], forms[i].text, &arena);

        assert_int_equal(column_json_form(schema->values[0], cell), forms[i].form);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_type_normalises_its_spellings),
        cmocka_unit_test(unambiguous_dates_and_times_are_read),
        cmocka_unit_test(nothing_is_rounded_wrapped_or_guessed),
        cmocka_unit_test(cells_are_stored_as_documented),
        cmocka_unit_test(the_calendar_agrees_with_the_c_library),
        cmocka_unit_test(floats_read_as_strtod_does_and_keep_their_order),
        cmocka_unit_test(dotted_addresses_read_as_inet_pton_does),
        cmocka_unit_test(any_accepted_cell_survives_its_text),
        cmocka_unit_test(json_gets_numbers_bare_and_the_rest_in_quotes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
