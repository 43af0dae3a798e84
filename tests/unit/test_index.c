/*
 * Matches, ranges, indexes and history against a naive model, in a store with the least work_mem.
 * Each row has a key of some family, a number `n` and a text `t`; both are indexed and may be null.
 */
#include <limits.h>

#include "dict/version/scan.h"
#include "loader/query/query.h"
#include "loader/write/digest.h"
#include "loader/write/export.h"
#include "tests/unit/keys.h"
#include "tests/unit/script.h"

#define NONE INT_MAX
#define ROUNDS 120
#define QUESTIONS 40

struct row {
    bool present;
    int n, t;
};

struct model {
    const struct family *family;
    struct fixture *fixture;
    struct row *rows;
    struct row *previous; /* before the last load, if `has_previous` */
    bool has_previous;
};

static struct random random_numbers;

static struct words n_text(struct row row)
{
    return row.n == NONE ? (struct words){""} : words_of("%d", row.n);
}

static struct words t_text(struct row row)
{
    return row.t == NONE ? (struct words){""} : words_of("a long start/%d", row.t);
}

static void put_line(const struct model *model, size_t id, struct row row, struct buffer *out)
{
    buffer_printf(out, "%s\t%s\t%s\n", model->family->key(id).text, n_text(row).text,
                  t_text(row).text);
}

static void keep_rows(struct model *model)
{
    memcpy(model->previous, model->rows, model->family->size * sizeof(struct row));
    model->has_previous = true;
}

static void load_random_rows(struct model *model, enum change change)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    size_t size = model->family->size;
    size_t count =
        1 + random_below(&random_numbers, size) / (1U << random_below(&random_numbers, 12));
    const char *header = change == CHANGE_DELETE ? "" : change == CHANGE_UPDATE ? "\tn" : "\tn\tt";

    keep_rows(model);
    if (change == CHANGE_REPLACE)
        memset(model->rows, 0, size * sizeof(struct row));
    buffer_printf(&text, "%s%s\n", model->family->key_columns, header);
    while (count-- > 0) {
        size_t id = random_below(&random_numbers, size);
        struct row *row = &model->rows[id];
        int n = (int)random_below(&random_numbers, 41) - 20;

        if (change != CHANGE_UPDATE)
            row->t = (int)random_below(&random_numbers, 300);
        else if (!row->present)
            row->t = NONE;
        row->n = n == 20 ? NONE : n;
        row->present = change != CHANGE_DELETE;
        if (change == CHANGE_DELETE)
            buffer_printf(&text, "%s\n", model->family->key(id).text);
        else if (change == CHANGE_UPDATE)
            buffer_printf(&text, "%s\t%s\n", model->family->key(id).text, n_text(*row).text);
        else
            put_line(model, id, *row, &text);
    }
    assert_done(fixture_load(model->fixture, change, "a.header.tsv", buffer_span(&text)),
                model->fixture->error);

    /* A delete that finds no row makes no version. */
    model->has_previous = memcmp(model->previous, model->rows, size * sizeof(struct row)) != 0 &&
                          change != CHANGE_DELETE;
}

static void restart(struct model *model)
{
    struct fixture *fixture = model->fixture;

    assert_done(fixture_reopen(fixture), fixture->error);
    fixture->dictionary = catalog_find(fixture->catalog, "d");
}

static uint64_t digest_now(const struct fixture *fixture)
{
    CLEANUP(version_unrefp) struct version *version = fixture_pin(fixture);
    CLEANUP(export_cache_free) struct export_cache cache = EXPORT_CACHE;
    struct measuring measuring = {.work = &catalog_engine(fixture->catalog)->work};
    struct error error;
    uint64_t digest = 0;

    assert_done(digest_of(&cache, version, &measuring, &digest, &error), error);
    return digest;
}

/* Into a new dictionary, which has another seed and no history. */
static void move_by_snapshot(struct model *model)
{
    CLEANUP(buffer_free) struct buffer file = {0};
    struct fixture *fixture = model->fixture;
    uint64_t digest = digest_now(fixture);

    assert_done(take_snapshot(fixture->dictionary, &file, &fixture->error), fixture->error);
    fixture_restart(fixture, "min_rows 0\nkeep 2\n");
    assert_done(fixture_load(fixture, CHANGE_REPLACE, "a.dict", buffer_span(&file)),
                fixture->error);
    assert_int_equal(digest_now(fixture), digest);
    model->has_previous = false;
}

static void roll_back(struct model *model)
{
    struct fixture *fixture = model->fixture;
    struct row *superseded = model->rows;
    struct restored restored;

    if (!model->has_previous)
        return;
    assert_done(history_restore(fixture->dictionary, KEPT_PREVIOUS, &restored, &fixture->error),
                fixture->error);
    model->rows = model->previous;
    model->previous = superseded;
}

static void change_at_random(struct model *model)
{
    static const enum change changes[] = {
        CHANGE_ADD,    CHANGE_ADD,    CHANGE_ADD,    CHANGE_ADD,    CHANGE_ADD,     CHANGE_UPDATE,
        CHANGE_UPDATE, CHANGE_DELETE, CHANGE_DELETE, CHANGE_DELETE, CHANGE_REPLACE,
    };
    static void (*const others[])(struct model *) = {restart, move_by_snapshot, roll_back};
    size_t draw = random_below(&random_numbers, ARRAY_SIZE(changes) + ARRAY_SIZE(others));

    if (draw < ARRAY_SIZE(changes))
        load_random_rows(model, changes[draw]);
    else
        others[draw - ARRAY_SIZE(changes)](model);
    if (random_below(&random_numbers, 4) == 0)
        fixture_settle(model->fixture);
}

static struct row naive_lookup(const struct model *model, const char *question)
{
    struct row found = {false, NONE, NONE};
    int64_t best = 0;

    for (size_t id = 0; id < model->family->size; id++) {
        int64_t score = model->rows[id].present ? model->family->score(id, question) : 0;

        if (score > best) {
            best = score;
            found = model->rows[id];
        }
    }
    return found;
}

static void expect_lookups(const struct model *model, size_t count)
{
    CLEANUP(buffer_free) struct buffer questions = {0}, expected = {0}, answers = {0};
    CLEANUP(query_freep) struct query *query = NULL;
    struct error error;

    for (size_t i = 0; i < count; i++) {
        struct words question = model->family->question(&random_numbers);
        struct row row = naive_lookup(model, question.text);

        buffer_printf(&questions, "%s\n", question.text);
        buffer_printf(&expected, "%s\t%s\t%s\n", question.text, n_text(row).text, t_text(row).text);
    }
    assert_done(query_new(model->fixture->dictionary, NULL, "q", (struct query_log){0}, &query, &error)
                    ?: query_write(query, buffer_span(&questions), &error)
                    ?: query_end(query, &error)
                    ?: query_read(query, 0, MIB, &answers, &error),
                error);
    assert_same_text(buffer_span(&answers), buffer_span(&expected));
}

static void read_export(struct export *export, struct buffer *out)
{
    struct error error;
    struct span bytes;

    do {
        assert_done(export_read(export, out->size, 100000, &bytes, &error), error);
        buffer_put(out, bytes);
    } while (bytes.size > 0);
    fixture_string(out);
}

/* Equal for the same lines in any order. */
static uint64_t sum_of_lines(struct buffer *text)
{
    uint64_t sum = 0;

    for (const char *line = fixture_string(text), *end; (end = strchr(line, '\n')); line = end + 1)
        sum += XXH3_64bits(line, (size_t)(end - line));
    return sum;
}

static void expect_order_of_n(const char *lines, int direction)
{
    long last = LONG_MIN;

    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
        const char *t = memrchr(lines, '\t', (size_t)(end - lines));
        const char *n = (const char *)memrchr(lines, '\t', (size_t)(t - lines)) + 1;
        long rank = n == t ? LONG_MAX : direction * strtol(n, NULL, 10);

        assert_true(rank >= last);
        last = rank;
    }
}

static bool is_selected(struct row row, enum selector selector, const char *text)
{
    if (selector == SELECT_EQUAL)
        return strcmp(n_text(row).text, text) == 0;
    return selector != SELECT_PREFIX || span_starts_with(span_of(t_text(row).text), span_of(text));
}

static void expect_selection(const struct model *model, enum selector selector, const char *text)
{
    CLEANUP(version_unrefp) struct version *version = fixture_pin(model->fixture);
    CLEANUP(buffer_free) struct buffer expected = {0}, lines = {0};
    CLEANUP(export_freep) struct export *export = NULL;
    struct selection selection = {
        schema_column(version->schema, selector == SELECT_PREFIX ? SPAN("t") : SPAN("n")), selector,
        span_of(text)};
    struct error error;

    for (size_t id = 0; id < model->family->size; id++)
        if (model->rows[id].present && is_selected(model->rows[id], selector, text))
            put_line(model, id, model->rows[id], &expected);
    assert_done(export_select(version, &selection, &catalog_engine(model->fixture->catalog)->work,
                              &export, &error),
                error);
    read_export(export, &lines);
    assert_int_equal(lines.size, expected.size);
    assert_int_equal(sum_of_lines(&lines), sum_of_lines(&expected));
    if (selector != SELECT_PREFIX)
        expect_order_of_n(lines.data, selector == SELECT_DESCENDING ? -1 : 1);
}

static void expect_changes(const struct model *model)
{
    CLEANUP(version_unrefp) struct version *after = fixture_pin(model->fixture), *before = NULL;
    CLEANUP(buffer_free) struct buffer expected = {0}, lines = {0};
    CLEANUP(export_cache_free) struct export_cache cache = EXPORT_CACHE;
    CLEANUP(export_freep) struct export *export = NULL;
    struct error error;

    for (size_t id = 0; id < model->family->size; id++) {
        struct row old = model->previous[id], new = model->rows[id];

        if (old.present == new.present && (!new.present || (old.n == new.n &&old.t == new.t)))
            continue;
        buffer_printf(&expected, "%c\t", !new.present ? '-' : old.present ? '~' : '+');
        put_line(model, id, new.present ? new : old, &expected);
    }
    assert_done(history_pin(model->fixture->dictionary, KEPT_PREVIOUS, &before, &error)
                    ?: export_changes(before, after, &cache,
                                      &catalog_engine(model->fixture->catalog)->work, &export,
                                      &error),
                error);
    read_export(export, &lines);
    assert_int_equal(lines.size, expected.size);
    assert_int_equal(sum_of_lines(&lines), sum_of_lines(&expected));
}

static void follow_model(struct fixture *fixture, const struct family *family, unsigned rounds)
{
    CLEANUP(freep) struct row *rows = calloc(2 * family->size, sizeof(*rows));
    CLEANUP(buffer_free) struct buffer settings = {0};
    struct model model = {family, fixture, rows, rows + family->size, false};

    buffer_printf(&settings,
                  "columns %s n t\n%s\ntype n int8\nindex n\nindex t\nmin_rows 0\nkeep 2\n",
                  family->key_columns, family->settings);
    fixture->options.work_mem = 16 * MIB;
    fixture->options.threads = 2;
    assert_done(fixture_reopen(fixture), fixture->error);
    fixture_restart(fixture, fixture_string(&settings));
    while (rounds-- > 0) {
        int number = (int)random_below(&random_numbers, 40);

        change_at_random(&model);
        expect_lookups(&model, family == &plain_keys ? QUESTIONS / 8 : QUESTIONS);
        expect_selection(&model, SELECT_EQUAL, words_of("%d", number - 20).text);
        expect_selection(&model, SELECT_PREFIX, words_of("a long start/%d", number).text);
        expect_selection(&model, number % 2 ? SELECT_ASCENDING : SELECT_DESCENDING, "");
        if (model.has_previous)
            expect_changes(&model);
    }
    assert_no_orphans(fixture);
}

static void exact_keys_follow_the_model(void **state)
{
    follow_model(*state, &plain_keys, ROUNDS / 2);
}

static void prefixes_follow_the_model(void **state)
{
    follow_model(*state, &prefix_keys, ROUNDS);
}

static void domains_follow_the_model(void **state)
{
    follow_model(*state, &domain_keys, ROUNDS);
}

static void ranges_follow_the_model(void **state)
{
    follow_model(*state, &range_keys, ROUNDS);
}

static void ranges_without_ends_follow_the_model(void **state)
{
    follow_model(*state, &as_of_keys, ROUNDS);
}

static void networks_follow_the_model(void **state)
{
    follow_model(*state, &network_keys, ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(exact_keys_follow_the_model),
        WITH_STORE(prefixes_follow_the_model),
        WITH_STORE(domains_follow_the_model),
        WITH_STORE(ranges_follow_the_model),
        WITH_STORE(ranges_without_ends_follow_the_model),
        WITH_STORE(networks_follow_the_model),
    };

    random_numbers = random_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
