/* Each fast way through text is compared with a plain one. */
#include <inttypes.h>

#include "dict/base/digits.h"
#include "loader/text/delimited.h"
#include "tests/unit/check.h"

/* In a block of its exact size plus `slack`, so that AddressSanitizer sees any read past that. */
static char *random_text(struct random *random, const char *alphabet, size_t size, size_t slack)
{
    char *text = malloc(MAX(size + slack, 1));

    assert_non_null(text);
    for (size_t i = 0; i < size + slack; i++)
        text[i] = alphabet[random_below(random, strlen(alphabet))];
    return text;
}

static void check_digits(struct span text)
{
    char copy[32] = {0}, again[32];
    uint64_t number = 0;

    memcpy(copy, text.data, text.size);

    uint64_t expected = strtoull(copy, NULL, 10);

    snprintf(again, sizeof(again), "%" PRIu64, expected);
    assert_int_equal(digits_parse(text, &number), strcmp(copy, again) == 0);
    assert_int_equal(number, strcmp(copy, again) == 0 ? expected : 0);
}

static void digits_are_numbers_only_as_printf_writes_them(UNUSED void **state)
{
    struct random random = random_start();

    check_digits(SPAN("18446744073709551615"));
    check_digits(SPAN("18446744073709551616"));
    check_digits(SPAN("18446744073800000000"));
    for (size_t round = 0; round < 200000; round++) {
        size_t size = random_below(&random, 23);
        CLEANUP(freep) char *text = random_text(&random, "01123456789", size, 0);

        if (size > 0 && round % 2)
            text[random_below(&random, size)] = (char)(1 + random_below(&random, 255));
        check_digits((struct span){text, size});
    }
}

static void the_vector_digits_agree_with_the_portable_ones(UNUSED void **state)
{
    struct random random = random_start();

    for (size_t round = 0; round < 20000; round++) {
        CLEANUP(freep) char *text = random_text(&random, "001122334455667788999/:\xb5", 16, 0);
        uint64_t faults = 0, portable_faults = 0;
        uint64_t number = digits_of_sixteen(text, &faults);
        uint64_t portable = digits_of_sixteen_portable(text, &portable_faults);

        assert_int_equal(faults != 0, portable_faults != 0);
        assert_true(faults || number == portable);
    }
}

static void the_vector_scan_agrees_with_the_portable_one(UNUSED void **state)
{
    struct random random = random_start();

    for (size_t round = 0; round < 20000; round++) {
        CLEANUP(freep) char *text = random_text(&random, "ab\xa7\x8a,\"\r\n", SCAN_WIDTH, 0);

        assert_int_equal(scan_stops(text, '\xa7', '"'), scan_stops_portable(text, '\xa7', '"'));
    }
}

static void lines_are_counted_as_they_are_taken(UNUSED void **state)
{
    struct random random = random_start();

    for (size_t round = 0; round < 1000; round++) {
        const char *alphabets[] = {"\n", "\r\na", "\r\naaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"};
        size_t size = random_below(&random, 5000), lines = 0;
        CLEANUP(freep) char *text = random_text(&random, alphabets[round % 3], size, 0);
        struct span whole = {text, scan_whole_lines((struct span){text, size})};

        for (; whole.size > 0; lines++)
            scan_line(&whole);
        assert_int_equal(scan_count_lines((struct span){text, size}), lines);
    }
}

static void utf8_ends_at_the_first_malformed_character(UNUSED void **state)
{
    const char *malformed[] = {"\x80",         "\xc0\xaf",         "\xe2\x82", "\xe0\x80\xaf",
                               "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff"};

    for (int padding = 0; padding < 80; padding++) {
        for (size_t i = 0; i < ARRAY_SIZE(malformed); i++) {
            char text[128];

            snprintf(text, sizeof(text), "%*sé€😀%s.", padding, "", malformed[i]);
            assert_int_equal(utf8_valid_size(span_of(text)), (size_t)padding + strlen("é€😀"));
        }
    }
}

static void the_fast_split_agrees_with_the_general_one(UNUSED void **state)
{
    const struct dialect csv = {DELIMITER_BYTE, ',', .quotes = true};
    const char *alphabet = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa ,,,\"\r\n\n";
    struct random random = random_start();
    size_t compared = 0;

    for (size_t round = 0; round < 50000; round++) {
        size_t size = 1 + random_below(&random, 120), width = 1 + round % 3;
        CLEANUP(freep) char *text = random_text(&random, alphabet, size, SCAN_WIDTH);
        struct span fast[3] = {0}, cells[3], rest = {text, size};
        struct delimited_row row = {.cells = cells, .capacity = width};
        const char *next = delimited_split_plain(text, text + size, ',', '"', fast, width);
        struct error error;

        if (!next)
            continue;
        assert_int_equal(delimited_split(&csv, &rest, &row, NULL, &error), 0);
        assert_ptr_equal(next, rest.data);
        assert_int_equal(row.count, width);
        assert_memory_equal(fast, cells, width * sizeof(cells[0]));
        compared++;
    }
    assert_true(compared > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digits_are_numbers_only_as_printf_writes_them),
        cmocka_unit_test(the_vector_digits_agree_with_the_portable_ones),
        cmocka_unit_test(the_vector_scan_agrees_with_the_portable_one),
        cmocka_unit_test(lines_are_counted_as_they_are_taken),
        cmocka_unit_test(utf8_ends_at_the_first_malformed_character),
        cmocka_unit_test(the_fast_split_agrees_with_the_general_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
