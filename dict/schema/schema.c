/* Makes schemas: each starts from the presets or another's statements, adds some, and is shaped. */
#include "dict/schema/schema.h"

#include "dict/base/limit.h"
#include "dict/base/spelling.h"
#include "dict/schema/schema_private.h"

/* Schemas are charged to no grant, so a write cannot make one larger than this. */
#define LARGEST_TEXT (4 * MIB)

static struct full_schema *full_of(const struct schema *schema)
{
    return CONTAINER_OF(schema, struct full_schema, schema);
}

static void full_schema_free(struct full_schema *full)
{
    size_t count;
    struct statement *statements = schema_statements(full, &count);

    for (size_t i = 0; i < count; i++)
        free(statements[i].words);
    buffer_free(&full->statements);
    arena_free(&full->texts);
    free(full->columns);
    free(full->arrays);
    free(full);
}
DEFINE_CLEANUP(struct full_schema *, full_schema_free)

const struct schema *schema_ref(const struct schema *schema)
{
    atomic_fetch_add(&full_of(schema)->references, 1);
    return schema;
}

void schema_unref(const struct schema *schema)
{
    if (schema && atomic_fetch_sub(&full_of(schema)->references, 1) == 1)
        full_schema_free(full_of(schema));
}

static int add_copy(struct full_schema *full, enum setting_id id, const struct word *words,
                    size_t count, struct error *error)
{
    CLEANUP(freep) struct word *copies = calloc(MAX(count, 1), sizeof(*copies));

    if (!copies)
        return error_memory(error);
    for (size_t i = 0; i < count; i++) {
        copies[i] = (struct word){schema_keep(full, words[i].text), words[i].quoted};
        if (!copies[i].text.data)
            return error_memory(error);
    }
    return schema_add(full, (struct statement){id, 0, count, TAKE(copies)}, error);
}

/* Starts with the presets, and the statements of `from` for the settings before `end`. */
static int start(const struct schema *from, enum setting_id end, struct full_schema **result,
                 struct error *error)
{
    struct full_schema *full = *result = calloc(1, sizeof(*full));
    size_t count = 0;
    const struct statement *statements = from ? schema_statements(full_of(from), &count) : NULL;
    int r = 0;

    if (!full)
        return error_memory(error);
    atomic_init(&full->references, 1);
    for (const struct setting *at = settings; r == 0 && at < settings + SETTINGS; at++)
        if (at->preset && at->apply)
            r = at->apply(&full->schema, NULL, span_of(at->preset), error);
    for (size_t i = 0; r == 0 && i < count; i++)
        if (statements[i].id < end)
            r = add_copy(full, statements[i].id, statements[i].words, statements[i].word_count,
                         error);
    return r;
}

int schema_parse(struct span text, const struct schema **result, struct error *error)
{
    CLEANUP(full_schema_freep) struct full_schema *full = NULL;
    int r;

    if ((r = start(NULL, 0, &full, error)) < 0 || (r = schema_read(full, text, error)) < 0 ||
        (r = schema_shape(full, -EBADMSG, error)) < 0)
        return r;
    *result = &TAKE(full)->schema;
    return 0;
}

int statements_check(struct span text, statement_check *check, void *context, struct error *error)
{
    CLEANUP(full_schema_freep) struct full_schema *full = NULL;
    int r = start(NULL, 0, &full, error);

    if (r < 0)
        return r;
    full->check = check;
    full->check_context = context;
    return schema_read(full, text, error);
}

void schema_format(const struct schema *schema, struct buffer *out)
{
    schema_write(full_of(schema), out);
}

static bool same_names(const struct column *const *a, const struct column *const *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(a[i]->name, b[i]->name) != 0)
            return false;
    return true;
}

static bool has_count(const struct schema *schema)
{
    return schema->value_count > 0 && schema->slots[0]->role == ROLE_COUNT;
}

/* A setting in which the shapes differ, or SETTINGS. */
static enum setting_id shape_difference(const struct schema *a, const struct schema *b)
{
    if (a->column_count != b->column_count)
        return SETTING_COLUMNS;
    for (size_t i = 0; i < a->column_count; i++) {
        const struct column *x = &a->columns[i], *y = &b->columns[i];

        if (strcmp(x->name, y->name) != 0)
            return SETTING_COLUMNS;
        if (x->merge != y->merge)
            return SETTING_MERGE;
        if (x->type != y->type || x->scale != y->scale)
            return SETTING_TYPE;
        if (x->by_prefix != y->by_prefix)
            return SETTING_MATCH;
    }
    if (a->part_count - a->key_count != b->part_count - b->key_count)
        return SETTING_RANGE;
    if (a->key_count != b->key_count || !same_names(a->parts, b->parts, a->key_count))
        return SETTING_KEY;
    if (!same_names(a->parts, b->parts, a->part_count))
        return SETTING_RANGE;
    if (has_count(a) != has_count(b) || !same_names(a->slots, b->slots, has_count(a)))
        return SETTING_COUNT;
    if (a->value_count != b->value_count || !same_names(a->values, b->values, a->value_count))
        return SETTING_VALUES;
    return a->duplicates != b->duplicates ? SETTING_DUPLICATES : SETTINGS;
}

bool schema_same_shape(const struct schema *a, const struct schema *b)
{
    return a == b || shape_difference(a, b) == SETTINGS;
}

static int refuse_reshaping(const struct full_schema *full, enum setting_id id, struct error *error)
{
    const struct statement *statement = schema_statement(full, id);

    error_set(error, -EBUSY,
              "`%s` can change only while the dictionary is empty; build another and mv -T it "
              "over this one",
              settings[id].name);
    return statement && statement->line ? statement_blame(statement, -EBUSY, error) : -EBUSY;
}

/* Shapes a schema that must come out like `current`. */
static int keep_shape(struct full_schema *full, const struct schema *current, struct error *error)
{
    const struct statement *names = schema_statement(full, SETTING_COLUMNS);
    size_t count = names ? names->word_count : 0;
    int r = schema_add_expiry_column(full, error);

    if (r < 0)
        return r;
    if (names && count == current->column_count && names->word_count > count)
        return error_set(error, -EBUSY,
                         "`ttl` would add a column, which it can only while the dictionary is "
                         "empty; `expires` can name one that is there");

    bool renamed = names && names->word_count != current->column_count;

    /* Checked first, since under other names the old settings would seem to be at fault. */
    for (size_t i = 0; names && !renamed && i < names->word_count; i++)
        renamed = strcmp(names->words[i].text.data, current->columns[i].name) != 0;
    if (renamed)
        return refuse_reshaping(full, SETTING_COLUMNS, error);

    r = schema_shape(full, -EBUSY, error);

    enum setting_id changed = r < 0 ? SETTINGS : shape_difference(&full->schema, current);

    return changed == SETTINGS ? r : refuse_reshaping(full, changed, error);
}

int schema_edit(const struct schema *current, struct span text, bool append, bool filled,
                const struct schema **result, struct error *error)
{
    CLEANUP(full_schema_freep) struct full_schema *full = NULL;
    int r = start(current, append ? SETTINGS : filled ? SETTING_DEFAULT : 0, &full, error);

    if (r < 0)
        return r;
    if (full->texts.size + text.size > LARGEST_TEXT)
        return error_set(error, -EBADMSG, "a schema has a limit of %zu MiB", LARGEST_TEXT / MIB);
    if ((r = schema_read(full, text, error)) < 0)
        return r;
    r = filled ? keep_shape(full, current, error) : schema_shape(full, -EBADMSG, error);
    if (r == 0)
        *result = &TAKE(full)->schema;
    return r;
}

uint64_t schema_least_rows(const struct schema *schema, uint64_t rows)
{
    return MAX(schema->min_rows,
               (uint64_t)howmany((uint128_t)rows * schema->min_share, WHOLE_SHARE));
}

static bool is_set(const struct schema *schema, enum setting_id id)
{
    return schema->given[id] && !statement_says(schema->given[id], WORDS(settings[id].preset));
}

int schema_adopt(const struct schema *current, const struct schema *arriving,
                 enum adoption adoption, const struct schema **result, struct error *error)
{
    CLEANUP(full_schema_freep) struct full_schema *full = NULL;
    int r = start(arriving, SETTING_MIN_ROWS, &full, error);

    for (enum setting_id id = SETTING_MIN_ROWS; r == 0 && id < SETTINGS; id++) {
        bool stays = adoption == ADOPT_NO_SAFEGUARDS || is_set(current, id);
        const struct statement *statement = (stays ? current : arriving)->given[id];

        if (statement)
            r = add_copy(full, id, statement->words, statement->word_count, error);
    }
    if (r < 0 || (r = schema_shape(full, -EBADMSG, error)) < 0)
        return r;
    *result = &TAKE(full)->schema;
    return 0;
}

int schema_check_lines(const struct schema *current, struct span text, bool append, bool filled,
                       struct error *error)
{
    CLEANUP(schema_unrefp) const struct schema *edited = NULL;
    CLEANUP(full_schema_freep) struct full_schema *full = NULL;

    if (filled)
        return schema_edit(current, text, append, filled, &edited, error);

    int r = start(current, 0, &full, error);

    return r < 0 ? r : schema_read(full, text, error);
}

/* `key` and `value` would mislead unless the first column is the key and the second is not. */
static bool is_pair(const struct full_schema *full, size_t count)
{
    const struct statement *key = schema_statement(full, SETTING_KEY);

    if (count > 2 || schema_statement(full, SETTING_RANGE))
        return false;
    return !key || (key->word_count == 1 && !span_equal(key->words[0].text, SPAN("2")) &&
                    !span_equal(key->words[0].text, SPAN("c2")));
}

static int add_columns(struct full_schema *full, const struct span *names, size_t count,
                       struct error *error)
{
    if (count == 0 || count > LIMIT_COLUMNS)
        return error_set(error, -EBADMSG, "there are %zu columns, and the limit is 1 to %d", count,
                         LIMIT_COLUMNS);

    CLEANUP(freep) struct word *words = calloc(count, sizeof(*words));
    bool pair = is_pair(full, count);

    if (!words)
        return error_memory(error);
    for (size_t i = 0; i < count; i++) {
        struct stand_in unnamed = stand_in(i, pair);

        words[i].text = schema_keep(full, names ? names[i] : span_of(unnamed.name));
        if (!words[i].text.data)
            return error_memory(error);
        if (strlen(words[i].text.data) < words[i].text.size)
            return error_set(error, -EBADMSG, "the column name %s holds a NUL byte",
                             excerpt(words[i].text).text);
    }
    return schema_add(full, (struct statement){SETTING_COLUMNS, 0, count, TAKE(words)}, error);
}

int schema_bind(const struct schema *unbound, const struct span *names, size_t count,
                const struct schema **result, struct error *error)
{
    CLEANUP(full_schema_freep) struct full_schema *full = NULL;
    int r;

    if ((r = start(unbound, SETTINGS, &full, error)) < 0 ||
        (r = add_columns(full, names, count, error)) < 0 ||
        (r = schema_shape(full, -EBADMSG, error)) < 0)
        return r;
    *result = &TAKE(full)->schema;
    return 0;
}

struct span schema_mention(const struct schema *schema, size_t index)
{
    size_t count;
    const struct statement *statements = schema_statements(full_of(schema), &count);

    for (size_t i = 0; i < count; index -= statement_references(&statements[i++]))
        if (index < statement_references(&statements[i]))
            return statements[i].words[index].text;
    return (struct span){NULL, 0};
}

bool schema_mentions(const struct schema *schema, struct span name)
{
    size_t count;
    const struct statement *statements = schema_statements(full_of(schema), &count);

    for (size_t i = 0; i < count; i++) {
        size_t names = statements[i].id == SETTING_COLUMNS ? statements[i].word_count
                                                           : statement_references(&statements[i]);

        for (const struct word *word = statements[i].words; names-- > 0; word++) {
            /* A column's number says nothing about a cell that happens to be the same. */
            bool number = statements[i].id != SETTING_COLUMNS && word_may_be_number(*word);

            if (!number && spelling_alike(word->text, name))
                return true;
        }
    }
    return false;
}

const struct column *schema_column(const struct schema *schema, struct span name)
{
    for (size_t i = 0; i < schema->column_count + has_count(schema); i++)
        if (span_equal(span_of(schema->columns[i].name), name))
            return &schema->columns[i];
    return NULL;
}

int schema_reconcile(const struct schema *current, const struct schema *loaded,
                     const struct schema **result, struct error *error)
{
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;

    if (current->naming == NAMING_UNBOUND && loaded->naming != NAMING_UNBOUND) {
        struct span names[LIMIT_COLUMNS];

        for (size_t i = 0; i < loaded->column_count; i++)
            names[i] = span_of(loaded->columns[i].name);
        if (schema_bind(current, names, loaded->column_count, &schema, error) == -ENOMEM)
            return -ENOMEM;
    } else {
        schema = schema_ref(current);
    }
    if (!schema || !schema_same_shape(schema, loaded))
        return error_set(
            error, -EBUSY, "the rows were read under another `%s` than the dictionary has now",
            settings[schema ? shape_difference(schema, loaded) : SETTING_COLUMNS].name);
    *result = TAKE(schema);
    return 0;
}
