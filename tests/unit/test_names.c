/* The escapes in file names, and the cleaning of text for logs. */
#include "fs/text/name.h"
#include "fs/text/printable.h"
#include "tests/unit/check.h"

static void assert_span(struct span actual, struct span expected)
{
    assert_int_equal(actual.size, expected.size);
    assert_memory_equal(actual.data, expected.data, expected.size);
}

static void assert_decodes(struct span name, struct span key)
{
    char decoded[64];

    assert_span(name_decode(name, decoded), key);
}

static void assert_makes(void (*make)(struct span, struct buffer *), struct span from,
                         struct span expected)
{
    CLEANUP(buffer_free) struct buffer out = {0};

    make(from, &out);
    assert_span(buffer_span(&out), expected);
}

static void four_escapes_are_read_in_either_case(UNUSED void **state)
{
    assert_decodes(SPAN("a%2Fb%2fc"), SPAN("a/b/c"));
    assert_decodes(SPAN("%2E%2e"), SPAN(".."));
    assert_decodes(SPAN("%00"), SPAN("\0"));
    assert_decodes(SPAN("%252F"), SPAN("%2F"));
    assert_decodes(SPAN("%-"), SPAN(""));
}

static void any_other_percent_sign_is_literal(UNUSED void **state)
{
    static const char *const names[] = {"50%", "a%20b", "%", "%2", "%%", "%-x", "x%-", "%2G"};

    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        assert_decodes(span_of(names[i]), span_of(names[i]));
        assert_makes(name_encode, span_of(names[i]), span_of(names[i]));
    }
}

static void a_name_has_only_the_escapes_it_needs(UNUSED void **state)
{
    assert_makes(name_encode, SPAN("10.0.0.0/8"), SPAN("10.0.0.0%2F8"));
    assert_makes(name_encode, SPAN("."), SPAN("%2E"));
    assert_makes(name_encode, SPAN(".."), SPAN("%2E%2E"));
    assert_makes(name_encode, SPAN("..."), SPAN("..."));
    assert_makes(name_encode, SPAN(""), SPAN("%-"));
    assert_makes(name_encode, SPAN("%-"), SPAN("%25-"));
    assert_makes(name_encode, SPAN("%2f"), SPAN("%252f"));
    assert_makes(name_encode, SPAN("a\0b"), SPAN("a%00b"));
}

static void every_key_comes_back_from_its_name(UNUSED void **state)
{
    const struct span alphabet = SPAN("%%%-./\0000225EeFfx");
    struct random random = random_start();

    for (int round = 0; round < 200000; round++) {
        CLEANUP(buffer_free) struct buffer name = {0};
        char key[8];
        size_t size = random_below(&random, sizeof(key) + 1);

        for (size_t i = 0; i < size; i++)
            key[i] = alphabet.data[random_below(&random, alphabet.size)];
        name_encode((struct span){key, size}, &name);
        assert_null(memchr(name.data, '/', name.size));
        assert_null(memchr(name.data, '\0', name.size));
        assert_decodes(buffer_span(&name), (struct span){key, size});
    }
}

static void ordinary_text_is_printed_as_it_is(UNUSED void **state)
{
    const struct span text = SPAN("caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80 \\ \"~");

    assert_makes(printable_put, text, text);
}

static void controls_and_broken_characters_are_spelled_out(UNUSED void **state)
{
    static const char *const pairs[][2] = {
        {"a\nb\r\x1b[2J\x7f", "a\\x0ab\\x0d\\x1b[2J\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},
        {"\x9b", "\\x9b"},
        {"\xc0\x8a", "\\xc0\\x8a"},
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},
        {"\xe2\x82", "\\xe2\\x82"},
        {"\xff", "\\xff"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
        assert_makes(printable_put, span_of(pairs[i][0]), span_of(pairs[i][1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_escapes_are_read_in_either_case),
        cmocka_unit_test(any_other_percent_sign_is_literal),
        cmocka_unit_test(a_name_has_only_the_escapes_it_needs),
        cmocka_unit_test(every_key_comes_back_from_its_name),
        cmocka_unit_test(ordinary_text_is_printed_as_it_is),
        cmocka_unit_test(controls_and_broken_characters_are_spelled_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
