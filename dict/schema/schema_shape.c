/*
 * Works out the shape of a dictionary from its statements: the columns, then which each word refers
 * to, then their roles and types, and last their places in a key or a stored row.
 */
#include <stdio.h>

#include "dict/base/digits.h"
#include "dict/base/spelling.h"
#include "dict/merge/merge.h"
#include "dict/schema/schema_private.h"
#include "dict/type/type.h"

#define LONGEST_NAME 1024

struct shaping {
    struct full_schema *full;
    struct schema *schema;
    struct column *columns;
    size_t total; /* the files' columns and the count */
    int conflict;
    struct error *error;
};

struct stand_in stand_in(size_t index, bool pair)
{
    struct stand_in result;

    if (pair)
        snprintf(result.name, sizeof(result.name), "%s", index ? "value" : "key");
    else
        snprintf(result.name, sizeof(result.name), "c%zu", index + 1);
    return result;
}

static int refuse(const struct shaping *shaping, enum setting_id id, const struct column *column,
                  const char *why)
{
    const struct statement *statement = schema_statement(shaping->full, id);

    error_set(shaping->error, shaping->conflict, "column %s %s",
              excerpt(span_of(column->name)).text, why);
    if (statement && (statement->line || id != SETTING_COLUMNS))
        statement_blame(statement, shaping->conflict, shaping->error);
    return shaping->conflict;
}

static struct column *named(const struct shaping *shaping, const char *name, size_t among)
{
    for (size_t i = 0; i < among; i++)
        if (strcmp(shaping->columns[i].name, name) == 0)
            return &shaping->columns[i];
    return NULL;
}

static struct column *column_of(const struct shaping *shaping, struct word word)
{
    return named(shaping, word.text.data, shaping->total);
}

static bool is_added_by_ttl(const struct shaping *shaping, const struct column *column)
{
    return shaping->schema->ttl && !schema_statement(shaping->full, SETTING_EXPIRES) &&
           span_equal(span_of(column->name), schema_expiry_name(shaping->full));
}

static bool is_pair(const struct shaping *shaping)
{
    size_t count = shaping->schema->column_count;

    return count - is_added_by_ttl(shaping, &shaping->columns[count - 1]) <= 2;
}

static int make_columns(struct shaping *shaping, const struct statement *names)
{
    const struct statement *count = schema_statement(shaping->full, SETTING_COUNT);
    bool numbered = true, pair = true;

    shaping->total = names->word_count + (count != NULL);
    shaping->columns = shaping->full->columns = calloc(shaping->total, sizeof(struct column));
    shaping->full->arrays = calloc(3 * shaping->total, sizeof(struct column *));
    if (!shaping->columns || !shaping->full->arrays)
        return error_memory(shaping->error);

    for (size_t i = 0; i < shaping->total; i++) {
        bool counts = count && i == names->word_count;
        struct column *column = &shaping->columns[i];

        column->name = (counts ? count->words[0] : names->words[i]).text.data;
        column->role = counts ? ROLE_COUNT : ROLE_IGNORED;
        if (strlen(column->name) > LONGEST_NAME)
            return refuse(shaping, SETTING_COLUMNS, column,
                          "passes the limit of 1024 bytes a name");
        if (named(shaping, column->name, i))
            return counts ? refuse(shaping, SETTING_COUNT, column,
                                   "is in the files, so the count needs another name")
                          : refuse(shaping, SETTING_COLUMNS, column, "comes twice");
        if (!counts && i > 0 && i + 1 == names->word_count && is_added_by_ttl(shaping, column))
            continue;
        numbered &= counts || strcmp(column->name, stand_in(i, false).name) == 0;
        pair &= counts || (i < 2 && strcmp(column->name, stand_in(i, true).name) == 0);
    }
    shaping->schema->naming = numbered || pair ? NAMING_STAND_IN : NAMING_GIVEN;
    shaping->schema->columns = shaping->columns;
    shaping->schema->column_count = names->word_count;
    return 0;
}

/* An exact name comes first, so that a column called 1960 is not taken for the 1,960th. */
static const struct column *look_up(const struct shaping *shaping, struct word word)
{
    const struct schema *schema = shaping->schema;
    const struct column *found = column_of(shaping, word);
    uint64_t number;

    if (found)
        return found;
    if (!word.quoted && digits_parse(word.text, &number) && number - 1 < schema->column_count)
        return &schema->columns[number - 1];
    for (size_t i = 0; i < shaping->total; i++) {
        bool stands_in =
            schema->naming == NAMING_STAND_IN && i < schema->column_count &&
            (strcmp(word.text.data, stand_in(i, false).name) == 0 ||
             (i < 2 && is_pair(shaping) && strcmp(word.text.data, stand_in(i, true).name) == 0));

        if (stands_in || spelling_alike(word.text, span_of(schema->columns[i].name))) {
            if (found)
                return NULL;
            found = &schema->columns[i];
        }
    }
    return found;
}

/* Makes a word the exact name of the column that it refers to. */
static int resolve(const struct shaping *shaping, struct word *word)
{
    const struct column *column = look_up(shaping, *word);
    struct suggestion nearest = {.wrong = word->text};

    if (column) {
        uint64_t number;

        word->text = span_of(column->name);
        word->quoted = digits_parse(word->text, &number);
        return 0;
    }
    for (size_t i = 0; i < shaping->total; i++)
        suggestion_offer(&nearest, shaping->columns[i].name);
    return error_set(shaping->error, -EBADMSG,
                     "there is no column %s among the %zu; the nearest is %s%s",
                     excerpt(word->text).text, shaping->schema->column_count,
                     excerpt(span_of(nearest.word)).text,
                     shaping->schema->naming == NAMING_STAND_IN
                         ? ", and `columns` or `header yes` would give them names"
                         : "");
}

static int apply_statements(const struct shaping *shaping)
{
    size_t count;
    struct statement *statements = schema_statements(shaping->full, &count);

    for (size_t i = 0; i < count; i++) {
        const struct setting *setting = &settings[statements[i].id];
        struct word *words = statements[i].words;
        size_t references = statement_references(&statements[i]);
        int r = 0;

        for (size_t word = 0; r == 0 && word < references; word++)
            r = resolve(shaping, &words[word]);
        if (r == 0 && setting->references == REFERS_TO_FIRST)
            r = setting->apply(shaping->schema, column_of(shaping, words[0]),
                               words[statements[i].word_count - 1].text, shaping->error);
        if (r < 0)
            return statement_blame(&statements[i], r, shaping->error);
    }
    schema_prune(shaping->full);
    return 0;
}

/* Gives a role to each column that a statement lists, and adds them to `list`. */
static int assign(const struct shaping *shaping, enum setting_id id, enum role role,
                  const struct column **list, size_t *count)
{
    const struct statement *statement = schema_statement(shaping->full, id);

    for (size_t i = 0; statement && i < statement->word_count; i++) {
        struct column *column = column_of(shaping, statement->words[i]);

        if (column->role == ROLE_COUNT && role == ROLE_VALUE)
            continue;
        if (column->role != ROLE_IGNORED)
            return refuse(shaping, id, column,
                          "has two roles; it can be in `key`, `range`, `values` or `count` once");
        column->role = role == ROLE_START && i > 0 ? ROLE_END : role;
        list[(*count)++] = column;
    }
    return 0;
}

/* A `cidr` key is looked up by a point, so it moves behind the other keys as a range of its own. */
static int move_network(const struct shaping *shaping, const struct column **parts)
{
    struct schema *schema = shaping->schema;

    for (size_t i = schema->key_count; i-- > 0;) {
        struct column *column = &shaping->columns[parts[i] - shaping->columns];

        if (!column->type || !column->type->networks)
            continue;
        if (schema_has_ranges(schema))
            return refuse(shaping, SETTING_KEY, column,
                          "is a cidr key, which cannot go with a range or a second cidr key");
        column->role = ROLE_START;
        memmove(&parts[i], &parts[i + 1], (--schema->key_count - i) * sizeof(*parts));
        parts[schema->key_count] = column;
    }
    return 0;
}

/* So does a domain or a prefix, but it stays a key column. */
static int move_matching(const struct shaping *shaping, const struct column **parts)
{
    struct schema *schema = shaping->schema;

    for (size_t i = schema->key_count; i-- > 0;) {
        const struct column *column = parts[i];

        if (!column->by_prefix && column->type != &type_domain)
            continue;
        if (schema->matching || schema_has_ranges(schema))
            return refuse(shaping, column->by_prefix ? SETTING_MATCH : SETTING_TYPE, column,
                          "is a domain or prefix key, which cannot go with a range, a cidr key or "
                          "a second such key; as nocase it would match exactly");
        memmove(&parts[i], &parts[i + 1], (schema->key_count - 1 - i) * sizeof(*parts));
        parts[schema->key_count - 1] = schema->matching = column;
    }
    return 0;
}

/* The type of either bound serves for both. */
static int type_range(const struct shaping *shaping, const struct statement *range)
{
    struct column *start = column_of(shaping, range->words[0]);
    struct column *end = column_of(shaping, range->words[range->word_count - 1]);
    const struct column *typed = start->type ? start : end;

    if (!typed->type || !typed->type->extent || typed->type->networks)
        return refuse(shaping, SETTING_RANGE, typed,
                      "bounds a range, so it needs a `type`: a number, date, datetime or ip");
    if (end->type && (end->type != typed->type || end->scale != typed->scale))
        return refuse(shaping, SETTING_RANGE, end, "must have the type of the range's start");
    start->type = end->type = typed->type;
    start->scale = end->scale = typed->scale;
    return 0;
}

static int make_parts(const struct shaping *shaping)
{
    const struct statement *range = schema_statement(shaping->full, SETTING_RANGE);
    const struct column **parts = shaping->full->arrays;
    struct schema *schema = shaping->schema;
    int r = assign(shaping, SETTING_KEY, ROLE_KEY, parts, &schema->key_count);

    if (!schema->key_declared) {
        shaping->columns[0].role = ROLE_KEY;
        parts[schema->key_count++] = &shaping->columns[0];
    }
    schema->parts = parts;
    schema->part_count = schema->key_count;
    if (r == 0)
        r = assign(shaping, SETTING_RANGE, ROLE_START, parts, &schema->part_count);
    if (r == 0 && range)
        r = type_range(shaping, range);
    return r < 0 ? r : move_network(shaping, parts) ?: move_matching(shaping, parts);
}

/* The count is shown last but stored first, so that columns added at the end move no slot. */
static int make_values(const struct shaping *shaping)
{
    struct schema *schema = shaping->schema;
    const struct column **values = shaping->full->arrays + shaping->total;
    const struct column **slots = values + shaping->total;
    bool listed = schema_statement(shaping->full, SETTING_VALUES);
    size_t counts = shaping->total - schema->column_count;
    int r = assign(shaping, SETTING_VALUES, ROLE_VALUE, values, &schema->value_count);

    for (size_t i = 0; i < shaping->total; i++) {
        struct column *column = &shaping->columns[i];

        if (!listed && column->role == ROLE_IGNORED)
            column->role = ROLE_VALUE;
        if (column->role == ROLE_COUNT || (!listed && column->role == ROLE_VALUE))
            values[schema->value_count++] = column;
    }
    for (size_t i = 0; i < schema->value_count; i++) {
        struct column *column = &shaping->columns[values[i] - shaping->columns];

        column->slot = column->role == ROLE_COUNT ? 0 : counts + i;
        slots[column->slot] = column;
    }
    schema->values = values;
    schema->slots = slots;
    return r;
}

static int find_parent(const struct shaping *shaping)
{
    const struct statement *statement = schema_statement(shaping->full, SETTING_PARENT);
    const struct column *column = statement ? column_of(shaping, statement->words[0]) : NULL;

    shaping->schema->parent = column;
    if (column && column->role != ROLE_VALUE)
        return refuse(shaping, SETTING_PARENT, column, "is not a value, so it holds no parent");
    if (column && schema_has_ranges(shaping->schema))
        return refuse(shaping, SETTING_PARENT, column, "cannot name a row that is a range");
    return 0;
}

static int find_expiry(const struct shaping *shaping)
{
    struct span name = schema_expiry_name(shaping->full);
    struct column *column = name.data ? column_of(shaping, (struct word){.text = name}) : NULL;
    enum setting_id id =
        schema_statement(shaping->full, SETTING_EXPIRES) ? SETTING_EXPIRES : SETTING_TTL;

    shaping->schema->expires = column;
    if (!column)
        return 0;
    if (column->role == ROLE_IGNORED || column->role == ROLE_COUNT)
        return refuse(shaping, id, column,
                      "is not a key or among the `values`, so it holds no time");
    if (shaping->schema->ttl && column->role != ROLE_VALUE)
        return refuse(shaping, SETTING_TTL, column,
                      "is a part of the key, which `ttl` cannot fill");
    if ((column->type && column->type != &type_datetime) || column->merge == &merge_list)
        return refuse(shaping, id, column, "says when a row expires, so it must hold one datetime");
    return schema_type_expiry_column(shaping->full, column, shaping->error);
}

static int check_search(const struct shaping *shaping, const struct column *column)
{
    const struct type *type = column->type;

    if (column->indexed && column->role == ROLE_IGNORED)
        return refuse(shaping, SETTING_INDEX, column,
                      "is not among the `values`, so it has no index");
    if (column->by_prefix && column->role != ROLE_KEY)
        return refuse(shaping, SETTING_MATCH, column, "is not a key, so it is not matched");
    if (column->by_prefix && type && type != &type_text && type != &type_nocase &&
        type != &type_hex)
        return refuse(shaping, SETTING_MATCH, column,
                      "has prefixes only if its type is text, nocase or hex");
    return 0;
}

static int finish_column(const struct shaping *shaping, struct column *column)
{
    if (column->merge && column->role != ROLE_VALUE)
        return refuse(shaping, SETTING_MERGE, column, "is not a value, so it cannot be merged");
    if (column->fallback.data && column->role != ROLE_VALUE && column->role != ROLE_COUNT)
        return refuse(shaping, SETTING_DEFAULT, column, "is not a value, so it has no default");
    if (column->role == ROLE_COUNT) {
        if (column->type && column->type != &type_uint64)
            return refuse(shaping, SETTING_COUNT, column, "is a count, whose type is uint64");
        column->type = &type_uint64;
        column->merge = &merge_sum;
    }

    enum merge_needs needs = column->merge ? column->merge->needs : NEEDS_NOTHING;

    column->date_order = shaping->schema->date_order;
    column->summed = column->merge == &merge_sum;
    column->totalled = needs == NEEDS_NUMBERS;
    if (!column->type)
        column->type = needs == NEEDS_NOTHING ? &type_text : &type_number;
    if (needs == NEEDS_NUMBERS && !column->type->arithmetic)
        return refuse(shaping, SETTING_MERGE, column,
                      "needs a type of numbers for a sum, mean or median");
    if (column->merge && shaping->schema->duplicates == DUPLICATES_ERROR)
        return refuse(shaping, SETTING_DUPLICATES, column,
                      "folds the rows of a key, which `duplicates error` would refuse");
    shaping->schema->merges |= column->merge != NULL;
    return 0;
}

static int make_shape(struct full_schema *full, int conflict, struct error *error)
{
    struct shaping shaping = {
        .full = full, .schema = &full->schema, .conflict = conflict, .error = error};
    const struct statement *names = schema_statement(full, SETTING_COLUMNS);
    const struct statement *range = schema_statement(full, SETTING_RANGE);
    int r;

    full->schema.key_declared = range || schema_statement(full, SETTING_KEY);
    if (!names && range && !schema_statement(full, SETTING_TYPE))
        return refuse(&shaping, SETTING_RANGE, &(struct column){.name = range->words[0].text.data},
                      "bounds a range, so it needs a `type`: a number, date, datetime or ip");
    if (!names)
        return 0;
    if ((r = schema_add_expiry_column(full, error)) < 0 ||
        (r = make_columns(&shaping, names)) < 0 || (r = apply_statements(&shaping)) < 0 ||
        (r = make_parts(&shaping)) < 0 || (r = make_values(&shaping)) < 0 ||
        (r = find_parent(&shaping)) < 0 || (r = find_expiry(&shaping)) < 0)
        return r;
    for (size_t i = 0; r == 0 && i < shaping.total; i++)
        r = check_search(&shaping, &shaping.columns[i])
                ?: finish_column(&shaping, &shaping.columns[i]);
    return r;
}

int schema_shape(struct full_schema *full, int conflict, struct error *error)
{
    int r = make_shape(full, conflict, error);

    for (enum setting_id id = 0; id < SETTINGS; id++)
        full->schema.given[id] = schema_statement(full, id);
    return r;
}
