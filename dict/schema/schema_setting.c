/* The table of settings, what the words of each mean, and the list of those in force. */
#include <stdio.h>

#include "dict/base/digits.h"
#include "dict/base/limit.h"
#include "dict/base/spelling.h"
#include "dict/merge/merge.h"
#include "dict/schema/schema_private.h"
#include "dict/type/type.h"

/*
 * A type, a match, a merge, a default and an index for every column, and the settings that come
 * once.
 */
#define MOST_STATEMENTS (5 * (LIMIT_COLUMNS + 1) + SETTINGS)
#define MOST_CHOICES 32

int word_choose(struct span word, const char *const *choices, struct error *error)
{
    for (int i = 0; choices[i]; i++)
        if (spelling_alike(word, span_of(choices[i])))
            return i;

    struct suggestion nearest = {.wrong = word};
    char all[sizeof(error->message) / 2] = "";

    for (size_t i = 0, size = 0; choices[i]; i++, size = strlen(all)) {
        suggestion_offer(&nearest, choices[i]);
        snprintf(all + size, sizeof(all) - size, "%s%s", i ? ", " : "", choices[i]);
    }
    return error_set(error, -EBADMSG, "%s is not one of %s; the nearest is \"%s\"",
                     excerpt(word).text, all, nearest.word);
}

bool statement_says(const struct statement *statement, const char *const *words)
{
    for (; statement && *words; words++)
        if (spelling_alike(statement->words[0].text, span_of(*words)))
            return true;
    return false;
}

int word_number(struct span word, uint64_t *number, struct error *error)
{
    if (digits_parse(word, number))
        return 0;
    return error_set(error, -EBADMSG, "%s is not a whole number", excerpt(word).text);
}

static int apply_type(UNUSED struct schema *schema, struct column *column, struct span word,
                      struct error *error)
{
    struct span name = {word.data, strcspn(word.data, ":")};
    const char *names[MOST_CHOICES] = {0};
    uint64_t scale = 0;

    for (size_t i = 0; types[i]; i++)
        names[i] = types[i]->name;

    int index = word_choose(name, names, error);

    if (index < 0)
        return index;
    column->type = types[index];
    if (!column->type->scaled && name.size < word.size)
        return error_set(error, -EBADMSG, "type %s takes no :N", column->type->name);
    if (column->type->scaled &&
        (name.size == word.size || !digits_parse(span_from(word, name.size + 1), &scale) ||
         scale > EXACT_PLACES))
        return error_set(error, -EBADMSG, "type %s needs its places, from 0 to %d, as in %s:2",
                         column->type->name, EXACT_PLACES, column->type->name);
    column->scale = (unsigned)scale;
    return 0;
}

static int apply_merge(UNUSED struct schema *schema, struct column *column, struct span word,
                       struct error *error)
{
    const char *names[MOST_CHOICES] = {0};

    for (size_t i = 0; merges[i]; i++)
        names[i] = merges[i]->name;

    int index = word_choose(word, names, error);

    column->merge = index < 0 ? NULL : merges[index];
    return MIN(index, 0);
}

static int apply_default(UNUSED struct schema *schema, struct column *column, struct span word,
                         UNUSED struct error *error)
{
    column->fallback = word;
    return 0;
}

static int apply_match(UNUSED struct schema *schema, struct column *column, struct span word,
                       struct error *error)
{
    int index = word_choose(word, WORDS("exact", "prefix"), error);

    column->by_prefix = index == 1;
    return MIN(index, 0);
}

static int apply_index(UNUSED struct schema *schema, struct column *column, UNUSED struct span word,
                       UNUSED struct error *error)
{
    column->indexed = true;
    return 0;
}

static int apply_ttl(struct schema *schema, UNUSED struct column *column, struct span word,
                     struct error *error)
{
    return word_duration(word, &schema->ttl, error);
}

static int apply_duplicates(struct schema *schema, UNUSED struct column *column, struct span word,
                            struct error *error)
{
    int index = word_choose(word, WORDS("last", "first", "error"), error);

    schema->duplicates = (enum duplicates)MAX(index, 0);
    return MIN(index, 0);
}

static int apply_date_order(struct schema *schema, UNUSED struct column *column, struct span word,
                            struct error *error)
{
    int index = word_choose(word, WORDS("auto", "dmy", "mdy"), error);

    schema->date_order = (enum date_order)MAX(index, 0);
    return MIN(index, 0);
}

/* Reads a percentage, less its sign, in hundredths. */
static bool parse_share(struct span text, unsigned *share)
{
    const char *point = memchr(text.data, '.', text.size);
    struct span whole = {text.data, point ? (size_t)(point - text.data) : text.size};
    struct span fraction = point ? span_from(text, whole.size + 1) : SPAN("0");
    uint64_t percent, parts;

    if (!digits_parse(whole, &percent) || !digits_parse(fraction, &parts) || percent > 100 ||
        fraction.size > 2)
        return false;
    *share = (unsigned)(100 * percent + (fraction.size == 1 ? 10 * parts : parts));
    return *share <= WHOLE_SHARE;
}

static int apply_min_rows(struct schema *schema, UNUSED struct column *column, struct span word,
                          struct error *error)
{
    schema->min_rows = schema->min_share = 0;
    if (word.size == 0 || word.data[word.size - 1] != '%')
        return word_number(word, &schema->min_rows, error);
    if (!parse_share((struct span){word.data, word.size - 1}, &schema->min_share))
        return error_set(error, -EBADMSG,
                         "%s is not a share from 0%% to 100%%, such as 90%% or 99.75%%",
                         excerpt(word).text);

    /* Even an empty dictionary is not replaced by an empty file. */
    schema->min_rows = schema->min_share > 0;
    return 0;
}

static int apply_keep(struct schema *schema, UNUSED struct column *column, struct span word,
                      struct error *error)
{
    uint64_t count = 0;
    int r = word_number(word, &count, error);

    if (r == 0 && count > LIMIT_KEPT_VERSIONS)
        return error_set(error, -EBADMSG, "a dictionary keeps at most %d versions",
                         LIMIT_KEPT_VERSIONS);
    schema->keep = (unsigned)count;
    return r;
}

#define NAMES "A ..., at most 1024"

const struct setting settings[SETTINGS] = {
    [SETTING_COLUMNS] = {"columns", NAMES, 1, LIMIT_COLUMNS, REFERS_TO_NONE, .apply = NULL},
    [SETTING_KEY] = {"key", NAMES, 1, LIMIT_COLUMNS, REFERS_TO_ALL, .apply = NULL},
    [SETTING_VALUES] = {"values", NAMES, 0, LIMIT_COLUMNS, REFERS_TO_ALL, .apply = NULL},
    [SETTING_TYPE] = {"type", "A TYPE", 2, 2, REFERS_TO_FIRST, .apply = apply_type},
    [SETTING_RANGE] = {"range", "A [B]", 1, 2, REFERS_TO_ALL, .apply = NULL},
    [SETTING_MATCH] = {"match", "A exact|prefix", 2, 2, REFERS_TO_FIRST, .apply = apply_match},
    [SETTING_DUPLICATES] = {"duplicates", "last|first|error", 1, 1, REFERS_TO_NONE,
                            apply_duplicates, "last"},
    [SETTING_MERGE] = {"merge", "A FUNCTION", 2, 2, REFERS_TO_FIRST, .apply = apply_merge},
    [SETTING_COUNT] = {"count", "A", 1, 1, REFERS_TO_NONE, .apply = NULL},
    [SETTING_DEFAULT] = {"default", "A TEXT", 2, 2, REFERS_TO_FIRST, .apply = apply_default},
    [SETTING_INDEX] = {"index", "A", 1, 1, REFERS_TO_FIRST, .apply = apply_index},
    [SETTING_PARENT] = {"parent", "A", 1, 1, REFERS_TO_ALL, .apply = NULL},
    [SETTING_EXPIRES] = {"expires", "A", 1, 1, REFERS_TO_ALL, .apply = NULL},
    [SETTING_TTL] = {"ttl", "90s|15m|12h|7d", 1, 1, REFERS_TO_NONE, .apply = apply_ttl},
    [SETTING_FORMAT] = {"format", "NAME", 1, 1, REFERS_TO_NONE, .apply = NULL},
    [SETTING_HEADER] = {"header", "yes|no|auto", 1, 1, REFERS_TO_NONE, .preset = "auto"},
    [SETTING_DELIMITER] = {"delimiter", "X|tab|space|none|auto", 1, 1, REFERS_TO_NONE,
                           .preset = "auto"},
    [SETTING_QUOTES] = {"quotes", "yes|no|auto", 1, 1, REFERS_TO_NONE, .preset = "auto"},
    [SETTING_ESCAPES] = {"escapes", "yes|no", 1, 1, REFERS_TO_NONE, .preset = "no"},
    [SETTING_COMMENT] = {"comment", "X", 1, 1, REFERS_TO_NONE, .apply = NULL},
    [SETTING_SKIP] = {"skip", "N", 1, 1, REFERS_TO_NONE, .preset = "0"},
    [SETTING_TRIM] = {"trim", "yes|no", 1, 1, REFERS_TO_NONE, .preset = "no"},
    [SETTING_ENCODING] = {"encoding", "NAME", 1, 1, REFERS_TO_NONE, .apply = NULL},
    [SETTING_NULL] = {"null", "TEXT ..., at most 64", 1, 64, REFERS_TO_NONE, .apply = NULL},
    [SETTING_DECIMAL_MARK] = {"decimal_mark", ".|,", 1, 1, REFERS_TO_NONE, .apply = NULL},
    [SETTING_DATE_ORDER] = {"date_order", "dmy|mdy", 1, 1, REFERS_TO_NONE,
                            .apply = apply_date_order},
    [SETTING_ROWS] = {"rows", "PATH", 1, 1, REFERS_TO_NONE, .apply = NULL},
    [SETTING_SHORT_ROWS] = {"short_rows", "fail|pad", 1, 1, REFERS_TO_NONE, .apply = NULL},
    [SETTING_LONG_ROWS] = {"long_rows", "fail|cut", 1, 1, REFERS_TO_NONE, .apply = NULL},
    [SETTING_BAD_ROWS] = {"bad_rows", "fail|skip", 1, 1, REFERS_TO_NONE, .preset = "fail"},
    [SETTING_MIN_ROWS] = {"min_rows", "N|N%", 1, 1, REFERS_TO_NONE, apply_min_rows, "1"},
    [SETTING_KEEP] = {"keep", "N", 1, 1, REFERS_TO_NONE, .apply = apply_keep},
};

struct statement *schema_statement(const struct full_schema *full, enum setting_id id)
{
    size_t count;
    struct statement *statements = schema_statements(full, &count);

    while (count-- > 0)
        if (statements[count].id == id)
            return &statements[count];
    return NULL;
}

static bool overrules(const struct statement *later, const struct statement *earlier)
{
    if (later->id != earlier->id || settings[later->id].references != REFERS_TO_FIRST)
        return later->id == earlier->id;

    struct word a = later->words[0], b = earlier->words[0];

    return span_equal(a.text, b.text) && (a.quoted == b.quoted || !is_digit(a.text.data[0]));
}

/* Drops the statement that the one at `index` overrules, and tells whether there was one. */
static bool drop_overruled(struct full_schema *full, size_t index)
{
    size_t count;
    struct statement *statements = schema_statements(full, &count);

    for (size_t i = 0; i < index; i++) {
        if (overrules(&statements[index], &statements[i])) {
            free(statements[i].words);
            memmove(&statements[i], &statements[i + 1], (count - i - 1) * sizeof(*statements));
            full->statements.size -= sizeof(*statements);
            return true;
        }
    }
    return false;
}

void schema_prune(struct full_schema *full)
{
    for (size_t i = 0; i < full->statements.size / sizeof(struct statement);)
        i += !drop_overruled(full, i);
}

int schema_add(struct full_schema *full, struct statement statement, struct error *error)
{
    const struct setting *setting = &settings[statement.id];
    size_t index = full->statements.size / sizeof(statement);
    struct statement *added = buffer_extend(&full->statements, sizeof(statement));
    struct column unknown = {0}; /* the columns come later, but the word is checked now */

    if (!added) {
        free(statement.words);
        return error_memory(error);
    }
    *added = statement;
    if (!drop_overruled(full, index) && index >= MOST_STATEMENTS)
        return error_set(error, -EBADMSG, "the settings name more than the limit of %d columns",
                         LIMIT_COLUMNS);
    if (!setting->apply)
        return 0;
    return setting->apply(&full->schema, &unknown, statement.words[statement.word_count - 1].text,
                          error);
}

int statement_blame(const struct statement *statement, int code, struct error *error)
{
    if (statement->line)
        return error_prefix(error, code, "line %zu: ", statement->line);
    return error_prefix(error, code, "the schema's `%s`: ", settings[statement->id].name);
}
