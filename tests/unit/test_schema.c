/* Schemas: reading, writing, binding and editing them, and the keys that they make. */
#include "dict/base/limit.h"
#include "dict/type/type.h"
#include "loader/text/reading.h"
#include "tests/unit/texts.h"

static const char *settings_of(const struct schema *schema, struct arena *arena)
{
    struct buffer text = {0};

    schema_format(schema, &text);
    return string_of(&text, arena);
}

static struct reading reading_of(const struct schema *schema)
{
    struct reading reading;
    struct error error;

    assert_int_equal(reading_init(&reading, schema, &error), 0);
    return reading;
}

/* The shape in brief: keys | bounds | values. */
static void assert_roles(const struct schema *schema, const char *expected)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct buffer text = {0};

    for (size_t i = 0; i < schema->key_count; i++)
        buffer_printf(&text, "%s ", schema->parts[i]->name);
    buffer_put_byte(&text, '|');
    for (size_t i = schema->key_count; i < schema->part_count; i++)
        buffer_printf(&text, " %s ", schema->parts[i]->name);
    buffer_put_byte(&text, '|');
    for (size_t i = 0; i < schema->value_count; i++) {
        buffer_printf(&text, " %s", schema->values[i]->name);
        assert_ptr_equal(schema->slots[schema->values[i]->slot], schema->values[i]);
    }
    assert_string_equal(string_of(&text, &arena), expected);
}

static void assert_round_trips(const struct schema *schema)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(schema_unrefp) const struct schema *copy = schema_of(settings_of(schema, &arena));

    assert_true(schema_same_shape(schema, copy));
    assert_int_equal(schema->naming, copy->naming);
    assert_int_equal(schema->key_declared, copy->key_declared);
    assert_string_equal(settings_of(copy, &arena), settings_of(schema, &arena));
}

static const struct schema *bound(const char *settings, const struct span *names, size_t count)
{
    CLEANUP(schema_unrefp) const struct schema *unbound = schema_of(settings);
    const struct schema *schema = NULL;
    struct error error;

    assert_round_trips(unbound);
    if (schema_bind(unbound, names, count, &schema, &error) < 0)
        fail_msg("%s", error.message);
    assert_round_trips(schema);
    return schema;
}

static void settings_give_columns_their_roles(UNUSED void **state)
{
    static const char *const shapes[][2] = {
        {"columns a b c", "a || b c"},
        {"key 3 B\r\ncolumns a b c # last\r\n", "c b || a"},
        {"columns a b c\nvalues c b", "a || c b"},
        {"columns a b c\nvalues", "a ||"},
        {"columns a b\nvalues\ncount n", "a || n"},
        {"columns a\ncount n", "a || n"},
        {"columns a b\nvalues n b\ncount n", "a || b n"},
        {"columns a b c\nrange a b\ntype b ip", "| a  b | c"},
        {"columns a b c\nkey a\nrange b\ntype b date", "a | b | c"},
        {"columns a b\ntype a cidr", "| a | b"},
        {"columns a b c d\nkey a b c\ntype a cidr", "b c | a | d"},
        {"columns x 1960 1\nkey 1960\nvalues 1", "1960 || 1"},
        {"columns 2 1\nkey 1", "1 || 2"},
        {"columns # \"a \"\"b\\\"\" c#\nkey 2", "a \"b\" || # c#"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
        CLEANUP(schema_unrefp) const struct schema *schema = schema_of(shapes[i][0]);

        assert_roles(schema, shapes[i][1]);
        assert_round_trips(schema);
    }
}

static void reading_settings_survive_a_round_trip(UNUSED void **state)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(schema_unrefp)
    const struct schema *first = schema_of(
        "columns k a b\nheader yes\ndelimiter #\nquotes no\nescapes yes\ncomment //\nskip 3\n"
        "trim yes\nencoding latin1\nbad_rows skip\nmin_rows 0\nduplicates first\n"
        "default a not  found # why\ndefault b #fff\n");
    CLEANUP(schema_unrefp) const struct schema *schema = schema_of(settings_of(first, &arena));
    const struct reading reading = reading_of(schema);

    assert_true(reading.header == CHOICE_YES && reading.quotes == CHOICE_NO);
    assert_true(reading.delimiter_kind == DELIMITER_BYTE && reading.delimiter == '#');
    assert_true(reading.escapes && reading.trim && reading.skip_bad_rows && reading.skip == 3);
    assert_string_equal(reading.comment, "//");
    assert_string_equal(reading.encoding, "latin1");
    assert_true(schema->min_rows == 0 && schema->duplicates == DUPLICATES_FIRST);
    assert_true(span_equal(schema->values[0]->fallback, SPAN("not  found")));
    assert_true(span_equal(schema->values[1]->fallback, SPAN("#fff")));
}

static void errors_give_the_line_and_the_nearest_word(UNUSED void **state)
{
    static const char *const errors[][2] = {
        {"# first\n\ncolums a", "line 3: unknown setting \"colums\"; the nearest is \"columns\""},
        {"type a unit64", "nearest is \"uint64\""},
        {"merge a meen", "nearest is \"mean\""},
        {"header ys", "nearest is \"yes\""},
        {"delimiter tabs", "nearest is \"tab\""},
        {"columns code name\nkey cdoe",
         "line 2: there is no column \"cdoe\" among the 2; the nearest is \"code\""},
        {"columns a b\nkey 3", "no column \"3\""},
        {"columns a b\nkey \"2\"", "no column \"2\""},
        {"columns a a", "comes twice"},
        {"columns \"a", "never closed"},
        {"type a", "a word is missing"},
        {"encoding klingon", "line 1: unknown encoding"},
        {"skip 1 2", "too much"},
        {"skip -1", "not a whole number"},
        {"type a decimal:19", "from 0 to 18"},
        {"range a", "needs a `type`"},
        {"columns a b\nrange a\ntype a uuid", "line 2: column \"a\" bounds a range"},
        {"columns a b\nrange a b\ntype a ip\ntype b date", "type of the range's start"},
        {"columns a b\nkey a b\ntype a cidr\ntype b cidr", "second cidr"},
        {"columns a b\nvalues a", "two roles"},
        {"columns a b\nmerge a sum", "not a value"},
        {"columns a b\nmerge b sum\ntype b date", "type of numbers"},
        {"columns a b\ncount b", "another name"},
        {"columns a\ncount n\nduplicates error", "line 3"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
        const struct schema *schema;
        struct error error;
        int r = reading_check(NULL, span_of(errors[i][0]), false, &error);

        assert_int_equal(r < 0 ? r : schema_parse(span_of(errors[i][0]), &schema, &error),
                         -EBADMSG);
        assert_says(&error, errors[i][1]);
    }
}

static void any_learned_name_survives_a_round_trip(UNUSED void **state)
{
    const struct span names[] = {SPAN(""), SPAN("a\nb\\n"), SPAN("#"), SPAN("\" \x01\xff"),
                                 SPAN("2")};
    CLEANUP(schema_unrefp)
    const struct schema *schema =
        bound("key 4\ntype 2 uint8\nvalues 3 1", names, ARRAY_SIZE(names));

    assert_roles(schema, "\" \x01\xff || # ");
    assert_ptr_equal(schema_column(schema, SPAN("2"))->type, &type_uint8);
    assert_ptr_equal(schema_column(schema, names[1])->type, &type_text);
}

static void stand_ins_say_which_column_is_the_key(UNUSED void **state)
{
    static const struct {
        const char *settings;
        size_t count;
        const char *roles;
    } cases[] = {
        {"", 1, "key ||"},
        {"type c2 uint8", 2, "key || value"},
        {"key 2", 2, "c2 || c1"},
        {"", 3, "c1 || c2 c3"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        CLEANUP(schema_unrefp)
        const struct schema *schema = bound(cases[i].settings, NULL, cases[i].count);

        assert_int_equal(schema->naming, NAMING_STAND_IN);
        assert_roles(schema, cases[i].roles);
    }
}

static void more_columns_move_no_slot(UNUSED void **state)
{
    const struct span names[] = {SPAN("k"), SPAN("a"), SPAN("b")};
    CLEANUP(schema_unrefp) const struct schema *early = bound("count n", names, 2);
    CLEANUP(schema_unrefp) const struct schema *late = bound("count n", names, 3);

    assert_roles(late, "k || a b n");
    for (size_t slot = 0; slot < early->value_count; slot++)
        assert_string_equal(early->slots[slot]->name, late->slots[slot]->name);
}

static void a_column_number_is_not_a_mention(UNUSED void **state)
{
    CLEANUP(schema_unrefp) const struct schema *schema = schema_of("key Code\nvalues 2 1960");

    assert_true(schema_mentions(schema, SPAN(" CODE ")));
    assert_true(schema_mentions(schema, SPAN("1960")));
    assert_false(schema_mentions(schema, SPAN("2")));
}

static void a_filled_dictionary_keeps_its_shape(UNUSED void **state)
{
    static const char *const changes[] = {
        "columns x y z", "key b",   "values b",         "type b int8",
        "merge b sum",   "count n", "duplicates first", "type b date\nrange b",
    };
    CLEANUP(schema_unrefp)
    const struct schema *current = schema_of("columns a b c\ntype 2 uint8\nskip 1");
    struct error error;

    for (int append = 0; append < 2; append++) {
        CLEANUP(schema_unrefp) const struct schema *edited = NULL;

        for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
            assert_int_equal(
                schema_edit(current, span_of(changes[i]), append, true, &edited, &error), -EBUSY);
            assert_says(&error, "line ");
        }
        assert_int_equal(schema_edit(current, SPAN("key 1\ntype c text\ntrim yes"), append, true,
                                     &edited, &error),
                         0);
        assert_true(schema_same_shape(edited, current) && reading_of(edited).trim);
        assert_int_equal(reading_of(edited).skip, append);
    }
}

static void an_empty_dictionary_takes_any_shape(UNUSED void **state)
{
    CLEANUP(schema_unrefp) const struct schema *current = schema_of("columns a b c\ntype 2 uint8");
    CLEANUP(schema_unrefp) const struct schema *added = NULL;
    CLEANUP(schema_unrefp) const struct schema *reset = NULL;
    struct error error;

    assert_int_equal(schema_edit(current, SPAN("key b\ntype b ip"), true, false, &added, &error),
                     0);
    assert_roles(added, "b || a c");
    assert_ptr_equal(added->parts[0]->type, &type_ip);
    assert_round_trips(added);
    assert_int_equal(schema_edit(current, SPAN(""), false, false, &reset, &error), 0);
    assert_int_equal(reset->naming, NAMING_UNBOUND);
}

static void a_load_commits_only_under_the_shape_it_read(UNUSED void **state)
{
    CLEANUP(schema_unrefp) const struct schema *loaded = bound("", NULL, 2);
    CLEANUP(schema_unrefp) const struct schema *trimming = schema_of("trim yes");
    CLEANUP(schema_unrefp) const struct schema *retyped = schema_of("type 1 ip");
    CLEANUP(schema_unrefp) const struct schema *result = NULL;
    struct error error;

    assert_int_equal(schema_reconcile(retyped, loaded, &result, &error), -EBUSY);
    assert_int_equal(schema_reconcile(trimming, loaded, &result, &error), 0);
    assert_true(reading_of(result).trim && schema_same_shape(result, loaded));
}

static void keys_split_into_their_parts_and_match_their_probes(UNUSED void **state)
{
    static const char long_text[300] = "x";
    const struct span choices[] = {
        SPAN(""),           SPAN("0"),          SPAN("00"),
        SPAN("4294967295"), SPAN("4294967296"), SPAN("18446744073709551615"),
        {long_text, 244},   {long_text, 245},
    };
    CLEANUP(schema_unrefp) const struct schema *schema = schema_of("columns a b\nkey a b");
    CLEANUP(arena_free) struct arena arena = {0};
    size_t count = ARRAY_SIZE(choices);
    struct error error;

    for (size_t i = 0; i < count * count; i++) {
        struct span texts[] = {choices[i / count], choices[i % count]};
        struct cell key, parts[2] = {0};
        struct probe probe;

        assert_int_equal(key_parse(schema, texts, &arena, &key, &error), 0);
        assert_int_equal(probe_parse(schema, texts, &arena, &probe), 0);
        assert_true(cell_equal(key, probe.key) && key_split(schema, key, parts));
        for (size_t part = 0; part < 2; part++) {
            CLEANUP(buffer_free) struct buffer text = {0};

            column_format(schema->parts[part], parts[part], &text);
            assert_true(span_equal(buffer_span(&text), texts[part]));
        }
        for (; key.kind == CELL_BYTES && key.size-- > 0;)
            assert_false(key_split(schema, key, parts));
    }
}

static void a_key_is_the_same_from_json_and_never_null_or_too_long(UNUSED void **state)
{
    static const char huge[LIMIT_KEY_SIZE + 1];
    CLEANUP(schema_unrefp) const struct schema *schema = schema_of("columns k");
    struct cell number = {.number = 7, .kind = CELL_JSON_NUMBER}, key;
    struct cell fraction = cell_bytes(CELL_JSON, SPAN("1.5"));
    struct error error;

    assert_int_equal(key_join(schema, &number, NULL, &key, &error), 0);
    assert_true(cell_equal(key, cell_number(7)));
    assert_int_equal(key_join(schema, &fraction, NULL, &key, &error), 0);
    assert_true(cell_equal(key, cell_bytes(CELL_BYTES, SPAN("1.5"))));
    assert_int_equal(key_join(schema, &CELL_EMPTY, NULL, &key, &error), -EBADMSG);
    assert_int_equal(key_parse(schema, &(struct span){huge, sizeof(huge) - 1}, NULL, &key, &error),
                     0);
    assert_int_equal(key_parse(schema, &(struct span){huge, sizeof(huge)}, NULL, &key, &error),
                     -EBADMSG);
    assert_says(&error, "64 KiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_give_columns_their_roles),
        cmocka_unit_test(reading_settings_survive_a_round_trip),
        cmocka_unit_test(errors_give_the_line_and_the_nearest_word),
        cmocka_unit_test(any_learned_name_survives_a_round_trip),
        cmocka_unit_test(stand_ins_say_which_column_is_the_key),
        cmocka_unit_test(more_columns_move_no_slot),
        cmocka_unit_test(a_column_number_is_not_a_mention),
        cmocka_unit_test(a_filled_dictionary_keeps_its_shape),
        cmocka_unit_test(an_empty_dictionary_takes_any_shape),
        cmocka_unit_test(a_load_commits_only_under_the_shape_it_read),
        cmocka_unit_test(keys_split_into_their_parts_and_match_their_probes),
        cmocka_unit_test(a_key_is_the_same_from_json_and_never_null_or_too_long),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
