/* Merge functions: their results, and that no cut of the rows changes them. */
#include "dict/merge/merge.h"
#include "tests/unit/texts.h"

#define MOST_VALUES 24
#define UINT64_TOP "18446744073709551615"

struct folding {
    const struct schema *schema;
    const struct column *column;
    struct arena arena;
    struct error error;
    struct merge_space space;
};

static void folding_start(struct folding *folding, const char *type, const char *merge)
{
    char settings[128];

    snprintf(settings, sizeof(settings), "columns k v\nmerge v %s\n%s type v %s", merge,
             *type ? "" : "#", type);
    *folding = (struct folding){.schema = schema_of(settings)};
    folding->column = folding->schema->values[0];
    folding->space = (struct merge_space){&folding->arena, MIB, &folding->error};
}

static void folding_end(struct folding *folding)
{
    arena_free(&folding->arena);
    schema_unref(folding->schema);
}

static struct cell state_of(struct folding *folding, const char *text)
{
    struct cell state = CELL_EMPTY;

    assert_int_equal(
        state_assign(&state, cell_of(folding->column, text, &folding->arena), &folding->space), 0);
    return state;
}

static int combine(struct folding *folding, struct cell *state, struct cell later)
{
    return folding->column->merge->combine(folding->column, state, later, &folding->space);
}

/* Finishes a state and returns its text, or the word "overflow". */
static const char *result_of(struct folding *folding, struct cell *state)
{
    const struct merge *merge = folding->column->merge;

    if (merge->finish && merge->finish(folding->column, state, &folding->space) < 0) {
        assert_says(&folding->error, "overflows");
        return "overflow";
    }
    assert_true(column_accepts(folding->column, *state));
    return text_of(folding->column, *state, &folding->arena);
}

static const struct {
    const char *type, *merge, *values[6], *result;
} examples[] = {
    {"", "sum", {"1", "", "002"}, "3"},
    {"", "sum", {"", ""}, ""},
    {"", "sum", {"0.1", "0.2", "-1e1"}, "-9.7"},
    {"", "sum", {UINT64_TOP, "1", "-1"}, UINT64_TOP},
    {"", "sum", {UINT64_TOP, "1"}, "overflow"},
    {"", "sum", {"-9223372036854775808", "-0.5"}, "overflow"},
    {"uint8", "sum", {"200", "200"}, "400"},
    {"int64", "sum", {"9223372036854775807", "1"}, "overflow"},
    {"int64", "sum", {"-9223372036854775808", "-5", "7"}, "-9223372036854775806"},
    {"decimal:2", "sum", {"92233720368547758.07", "0.75", "-92233720368547758.07"}, "0.75"},
    {"float64", "sum", {"1e308", "1e308", "5e-324", "-1e308", "-1e308"}, "5e-324"},
    {"float64", "sum", {"9007199254740992", "1"}, "9007199254740992"},
    {"float64", "sum", {"9007199254740992", "1", "1e-300"}, "9007199254740994"},
    {"float64", "sum", {"-0.1", "-0.2"}, "-0.30000000000000004"},
    {"float64", "sum", {"1e308", "1e308"}, "overflow"},
    {"", "mean", {"1", "", "2"}, "1.5"},
    {"", "mean", {"0", "0", "-2"}, "-0.666666666666666667"},
    {"uint64", "mean", {UINT64_TOP, UINT64_TOP}, UINT64_TOP},
    {"decimal:2", "mean", {"1", "3"}, "2.00"},
    {"float64", "mean", {"1", "0", "0"}, "0.3333333333333333"},
    {"float64", "mean", {"1.5e-323", "0"}, "1e-323"},
    {"", "median", {"300", "1", "", "70000"}, "300"},
    {"", "median", {"300", "-1.5", "2", "-7"}, "0.25"},
    {"int8", "median", {"-3", "5", "-4", "-9"}, "-3.5"},
    {"float64", "median", {"1e308", "1.5e308"}, "1.25e+308"},
    {"", "min", {"10", "", "9", "-0.5", "-0.25"}, "-0.5"},
    {"", "max", {"", "9", "10", "9.5"}, "10"},
    {"text", "max", {"10", "9", "1z"}, "9"},
    {"ip", "max", {"9.0.0.0", "::1", "10.0.0.0"}, "10.0.0.0"},
    {"datetime",
     "min",
     {"2024-05-01 00:00:00.0000001", "2024-05-01 00:00:00.000000099"},
     "2024-05-01T00:00:00.000000099Z"},
    {"", "list", {"a", "", "007", "7"}, "a,,007,7"},
    {"date", "list", {"", "20240501", "", "2 May 2024"}, "2024-05-01,2024-05-02"},
    {"", "first", {"a", "b"}, "a"},
    {"", "last", {"a", "longer than its first room"}, "longer than its first room"},
};

static void each_function_gives_its_exact_result(UNUSED void **state)
{
    for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
        CLEANUP(folding_end) struct folding folding;

        folding_start(&folding, examples[i].type, examples[i].merge);

        struct cell folded = state_of(&folding, examples[i].values[0]);

        for (const char *const *value = examples[i].values + 1; *value; value++)
            assert_int_equal(combine(&folding, &folded, state_of(&folding, *value)), 0);
        assert_string_equal(result_of(&folding, &folded), examples[i].result);
    }
}

/* Combines neighbours in a random order, and finishes some states on the way as a commit would. */
static const char *fold_randomly(struct folding *folding, const char *const *texts, size_t count,
                                 struct random *random)
{
    struct cell states[MOST_VALUES] = {0};

    for (size_t i = 0; i < count; i++)
        states[i] = state_of(folding, texts[i]);
    for (; count > 1; count--) {
        size_t at = random_below(random, count - 1);

        assert_int_equal(combine(folding, &states[at], states[at + 1]), 0);
        memmove(&states[at + 1], &states[at + 2], (count - at - 2) * sizeof(*states));
        if (random_below(random, 3) == 0)
            result_of(folding, &states[at]);
    }
    return result_of(folding, &states[0]);
}

static void no_cut_of_the_rows_changes_a_result(UNUSED void **state)
{
    static const struct {
        const char *type, *pool[8];
    } columns[] = {
        {"",
         {"", "0", "7", "70000", UINT64_TOP, "-9223372036854775808", "0.999999999999999999",
          "-2.5"}},
        {"int64",
         {"", "0", "1", "-1", "300", "9223372036854775807", "-9223372036854775808", "-77"}},
        {"decimal:3",
         {"", "0", "0.001", "-0.999", "12.5", "9223372036854775", "-9223372036854775", "3"}},
        {"float64", {"", "0.1", "-0.3", "1e16", "1", "1.7e308", "-1.7e308", "5e-324"}},
    };
    struct random random = random_start();

    for (int round = 0; round < 6000; round++) {
        CLEANUP(folding_end) struct folding folding;
        size_t column = random_below(&random, ARRAY_SIZE(columns));
        size_t count = 1 + random_below(&random, MOST_VALUES),
               choices = 2 + random_below(&random, 7);
        const char *texts[MOST_VALUES];

        folding_start(&folding, columns[column].type, merges[round % 8]->name);
        for (size_t i = 0; i < count; i++)
            texts[i] = columns[column].pool[random_below(&random, choices)];
        assert_string_equal(fold_randomly(&folding, texts, count, &random),
                            fold_randomly(&folding, texts, count, &random));
    }
}

static void a_state_grows_to_its_limit_and_no_further(UNUSED void **state)
{
    static const char *const growing[] = {"list", "median"};

    for (size_t i = 0; i < ARRAY_SIZE(growing); i++) {
        CLEANUP(folding_end) struct folding folding;
        struct cell folded = CELL_EMPTY;

        folding_start(&folding, "", growing[i]);
        for (uint64_t value = 0; combine(&folding, &folded, cell_number(value % 1000)) == 0;)
            value++;
        assert_says(&folding.error, "limit");
        assert_in_range(folded.size, MIB - 4, MIB);
        assert_in_range(folding.arena.size, MIB, 4 * MIB);
        assert_string_not_equal(result_of(&folding, &folded), "");
    }
}

static void damaged_states_are_refused_or_still_work(UNUSED void **state)
{
    struct random random = random_start();

    for (int round = 0; round < 6000; round++) {
        CLEANUP(folding_end) struct folding folding;
        size_t example = random_below(&random, ARRAY_SIZE(examples));

        folding_start(&folding, examples[example].type, examples[example].merge);

        struct cell folded = state_of(&folding, examples[example].values[0]);

        assert_int_equal(
            combine(&folding, &folded, state_of(&folding, examples[example].values[1])), 0);
        if (folded.kind != CELL_STATE)
            continue;
        state_bytes(&folded)[random_below(&random, folded.size)] = (char)random_next(&random);
        folded.size -= (uint32_t)random_below(&random, 2);
        text_of(folding.column, folded, &folding.arena);
        if (column_accepts(folding.column, folded) &&
            combine(&folding, &folded, state_of(&folding, examples[example].values[0])) == 0)
            result_of(&folding, &folded);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_function_gives_its_exact_result),
        cmocka_unit_test(no_cut_of_the_rows_changes_a_result),
        cmocka_unit_test(a_state_grows_to_its_limit_and_no_further),
        cmocka_unit_test(damaged_states_are_refused_or_still_work),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
