#include "tests/unit/examples.h"

#define ROWS "id/n\n1/a\n2/b\n"
#define ONE "{\"id\":1,\"n\":\"a\"}"
#define TWO "{\"id\":2,\"n\":\"b\"}"
#define DEEP8 "[[[[[[[["
#define DEEP64 DEEP8 DEEP8 DEEP8 DEEP8 DEEP8 DEEP8 DEEP8 DEEP8

// clang-format off
EXAMPLES(every_shape_gives_the_same_rows,
    {"a.jsonl", ONE "\n" TWO "\n", .rows = ROWS},
    {"a.json", ONE "\r\n\r\n" TWO, .rows = ROWS},
    {"a", "\xef\xbb\xbf " ONE "\n" TWO "\n", .rows = ROWS},
    {"a.jsonl", ONE ",\n" TWO ",\n", .rows = ROWS},
    {"a.jsonl", ONE TWO, .rows = ROWS},
    {"a", "{\n \"id\": 1,\n \"n\": \"a\"\n}\n{\n \"n\": \"b\",\n \"id\": 2\n}\n", .rows = ROWS},
    {"a.json", "[" ONE "," TWO "]", .rows = ROWS},
    {"a.txt", "[\n " ONE ",\n " TWO "\n]\n", .rows = ROWS},
    {"a.json", "{\"rows\": [" ONE ",\n" TWO "]\n}\n", .rows = ROWS},
    {"a.json", "{\"1\": \"a\", \"2\": \"b\"}\n", .rows = ROWS, .settings = "columns id n"},
    {"a.json", TWO, .rows = ROWS, .before = "id,n\n1,a\n"},
    {"a.json", "[]", .rows = ""},
    {"a.json", " \n", .rows = ""},
    {"a.txt", "{1F}\ta\n", .rows = "key/value\n{1F}/a\n"})

EXAMPLES(values_come_back_as_what_they_were,
    {"a.jsonl", "{\"k\":1,\"a\":1.50,\"b\":\"7\",\"c\":7,\"d\":null,\"e\":true,\"f\":[1, {\"x\":\"]\"}]}\n",
     .rows = "{\"k\":1,\"a\":1.50,\"b\":\"7\",\"c\":7,\"d\":null,\"e\":true,\"f\":[1, {\"x\":\"]\"}]}\n"},
    {"a.json", "{\"a\": {\n \"x y\": 1e3\n}, \"1\": 18446744073709551616}",
     .rows = "{\"key\":\"1\",\"value\":18446744073709551616}\n{\"key\":\"a\",\"value\":{\"x y\":1e3}}\n"},
    {"a.jsonl", "{\"k\":\"\\u00e9\\ud83d\\ude00\",\"v\\u0041\":\"\\\\ud800\\u0000\\n\",\"w\":\"\"}\n",
     .rows = "{\"k\":\"é😀\",\"vA\":\"\\\\ud800\\u0000\\n\",\"w\":\"\"}\n"},
    {"a.jsonl", "{\"k\":\"007\",\"v\":\"05\"}\n", .rows = "{\"k\":7,\"v\":5}\n",
     .settings = "type k uint8\ntype v uint8"})

EXAMPLES(the_columns_are_the_fields_of_the_first_load,
    {"a.jsonl", "{\"id\":1}\n{\"n\":\"b\",\"id\":2}\n", .rows = "id/n\n1/~\n2/b\n"},
    {"a.jsonl", "{\"id\":1,\"x\":0}\n" TWO, .rows = "id/n\n1/~\n2/b\n", .settings = "values n"},
    {"a.jsonl", "{\"N\":\"b\",\"x\":0,\"id\":2}\n", .rows = ROWS, .before = "id,n\n1,a\n",
     .logged = "ignored the field \"x\""},
    {"a.jsonl", "{\"id\":2}\n", .rows = "id/n\n1/a\n", .before = "id,n\n1,a\n2,b\n",
     .change = CHANGE_DELETE},
    {"a.jsonl", "{\"t\":0,\"x\":0,\"u\":1}\n{\"t\":0,\"x\":0,\"u\":2}\n{\"t\":0,\"x\":0,\"u\":3}\n",
     .fault = "`key u`"})

EXAMPLES(bad_json_is_refused_at_its_line,
    {"a.jsonl", ONE "\n{\"n\":\"b\"}\n", .fault = "line 2: the key column \"id\""},
    {"a.jsonl", ONE "\n{\"id\":2,\n" TWO, .fault = "line 2: a JSON object is cut off"},
    {"a.jsonl", ONE "\n{'id':2}\n", .fault = "line 2: bad JSON"},
    {"a.jsonl", ONE "\n[2]\n", .fault = "line 2: a row must be a JSON object"},
    {"a.jsonl", "{\"id\":1,\"id\":2}\n", .fault = "twice"},
    {"a.jsonl", "{\"id\":\"\\ud83dx\"}\n", .fault = "surrogate"},
    {"a.jsonl", "{\"id\":" DEEP64 "\n", .fault = "limit of 64"},
    {"a.json", "[{\"id\":" DEEP64, .fault = "limit of 64"},
    {"a.jsonl", "{}\n", .fault = "no key"},
    {"a.json", "[" ONE ",\n" TWO, .fault = "line 2: the JSON is cut off"},
    {"a.json", "[" ONE ",\n", .fault = "cut off"},
    {"a.json", "{\"a\":1,\"b\":2", .fault = "cut off"},
    {"a.json", "{\"en\":\"English\",\"id\":\"Indonesian\"}", .fault = "one row, or a map",
     .settings = "columns id name"},
    {"a.json", "[" ONE "\n" TWO "]", .fault = "a comma"},
    {"a.json", "[" ONE "]\n[" TWO "]", .fault = "does not end like one"},
    {"a.json", "[" ONE ",\n{\n\"id\":02}]", .fault = "line 3: bad JSON"},
    {"a.jsonl", "{\"id\":0,\n" ONE "\nnonsense\n" TWO, .rows = ROWS, .settings = "bad_rows skip",
     .logged = "2 skipped"})

EXAMPLES(rows_are_found_within_an_object,
    {"a.json", "{\"count\":2,\"results\":[" ONE "," TWO "],\"next\":null}", .rows = ROWS},
    {"a.json", "{\"a\":1,\"b\":1,\"c\":1,\"d\":1,\"count\":1,\"f\":[" ONE "]}", .rows = "id/n\n1/a\n"},
    {"a.json", "{\"a\":1,\"b\":1,\"c\":1,\"d\":1,\"e\":1,\"f\":[{}]}", .logged = "`rows data.items`",
     .rows = "key/value\na/1\nb/1\nc/1\nd/1\ne/1\nf/[{}]\n"},
    {"a.json", "{\"a\":1,\"f\":[{}]}", .rows = "key/value\na/1\nf/[{}]\n", .settings = "rows ."},
    {"a.json", "{\"x\":[{}],\"a\":{\"b\":[" ONE "," TWO "],\"c\":1}}", .rows = ROWS, .settings = "rows a.b"},
    {"a.json", "{\"a\":{\"c\":[" ONE "]}}", .fault = "at `rows a.b`", .settings = "rows a.b"},
    {"a.jsonl", "{\"n\":1,\"u\":{\"id\":7}}\n", .rows = "u.id/n\n7/1\n", .settings = "key u.id\nvalues n"},
    {"a.json", "[\"b\", \"a\", 7]", .rows = "key\n7\na\nb\n"},
    {"a.json", "[\"a\", {}]", .fault = "began with a key"})

EXAMPLES(a_line_that_nearly_has_the_pattern_of_the_last_is_read_on_its_own,
    {"a.jsonl", ONE "\n{\"id\":2,\"n\":null}\n{\"id\":-3.5,\"n\":\"\\u00e9\"}\n{\"id\":\"4\",\"n\":[1]}\n",
     .rows = "{\"id\":\"4\",\"n\":[1]}\n{\"id\":-3.5,\"n\":\"é\"}\n{\"id\":1,\"n\":\"a\"}\n{\"id\":2,\"n\":null}\n"},
    {"a.jsonl", ONE "\r" TWO "\r\n\n{\"id\": 1,\"n\":\"a\"} \n" TWO, .rows = ROWS},
    {"a.jsonl", ONE "\n" TWO "\n{\"id\":03,\"n\":\"c\"}\n", .fault = "line 3: bad JSON"},
    {"a.jsonl", ONE "\n" TWO "\n{\"id\":3,\"n\":\"c\n\"}\n", .fault = "line 3"},
    {"a.jsonl", ONE "\n" TWO "\n{\"id\":null,\"n\":\"c\"}\n", .fault = "line 3: the key column"})

EXAMPLES(a_misspelt_field_does_not_wipe_a_column,
    {"a.jsonl", "{\"id\":1,\"m\":\"a\"}\n", .fault = "no row has the column \"n\"",
     .before = "id,n\n1,a\n", .change = CHANGE_REPLACE},
    {"a.jsonl", "{\"id\":1,\"n\":null,\"m\":0}\n", .rows = "id/n\n1/~\n", .before = "id,n\n1,a\n",
     .change = CHANGE_REPLACE},
    {"a.jsonl", "{\"id\":2}\n", .rows = "id/n\n1/a\n2/~\n", .before = "id,n\n1,a\n", .logged = "update/"})

EXAMPLES(nested_values_are_checked_like_any_other,
    {"a.jsonl", "{\"k\":\"\\ud800\\\\q\"}\n", .fault = "surrogate"},
    {"a.jsonl", "{\"k\":1,\"v\":[\"\\udc00\"]}\n", .fault = "surrogate"},
    {"a.jsonl", "{\"k\":1,\"v\":[\f1]}\n", .fault = "bad JSON"},
    {"a.jsonl", "{\"k\":1,\"v\":[1,]}\n", .fault = "bad JSON"})
// clang-format on

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_gives_the_same_rows),
        cmocka_unit_test(values_come_back_as_what_they_were),
        cmocka_unit_test(the_columns_are_the_fields_of_the_first_load),
        cmocka_unit_test(bad_json_is_refused_at_its_line),
        cmocka_unit_test(rows_are_found_within_an_object),
        cmocka_unit_test(a_line_that_nearly_has_the_pattern_of_the_last_is_read_on_its_own),
        cmocka_unit_test(a_misspelt_field_does_not_wipe_a_column),
        cmocka_unit_test(nested_values_are_checked_like_any_other),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
