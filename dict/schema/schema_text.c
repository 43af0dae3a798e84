/*
 * The text of a schema: a setting a line, in words between blanks. In double quotes a word may hold
 * anything, with \" \\ \n \r \t and \xHH, or "" as in CSV. A word that starts with # starts a
 * comment, unless the setting still needs a word: `comment #` and `default colour #fff` mean it.
 */
#include "dict/base/spelling.h"
#include "dict/base/utf8.h"
#include "dict/schema/schema_private.h"

static const char escape_letters[] = "\"\\nrt", escape_bytes[] = "\"\\\n\r\t";

struct span schema_keep(struct full_schema *full, struct span text)
{
    char *copy = arena_alloc(&full->texts, text.size + 1);

    if (copy) {
        if (text.size)
            memcpy(copy, text.data, text.size);
        copy[text.size] = '\0';
    }
    return (struct span){copy, text.size};
}

/* Takes one byte of a quoted word, however it is spelled. */
static char take_quoted_byte(struct span *rest)
{
    const char *at = rest->data, *letter;
    size_t size = 1;
    char byte = at[0];

    if (byte == '"') {
        size = 2;
    } else if (byte == '\\' && rest->size > 1 && at[1] &&
               (letter = strchr(escape_letters, at[1]))) {
        byte = escape_bytes[letter - escape_letters];
        size = 2;
    } else if (byte == '\\' && rest->size > 3 && at[1] == 'x' &&
               (spelling_hex_digit(at[2]) | spelling_hex_digit(at[3])) < 16) {
        byte = (char)(spelling_hex_digit(at[2]) << 4 | spelling_hex_digit(at[3]));
        size = 4;
    }
    *rest = span_from(*rest, size);
    return byte;
}

static int take_quoted(struct span *rest, struct buffer *text, struct error *error)
{
    *rest = span_from(*rest, 1);
    while (rest->size > 0 && (rest->data[0] != '"' || (rest->size > 1 && rest->data[1] == '"')))
        buffer_put_byte(text, take_quoted_byte(rest));
    if (rest->size == 0)
        return error_set(error, -EBADMSG, "a quote is never closed");
    *rest = span_from(*rest, 1);
    if (rest->size > 0 && !is_blank(rest->data[0]))
        return error_set(error, -EBADMSG, "a blank must follow a closing quote, not %s",
                         excerpt(*rest).text);
    return 0;
}

/* A `phrase` goes on over blanks, to the end of the line or a comment. */
static struct span take_bare(struct span *rest, bool phrase)
{
    struct span word = {rest->data, 0};

    while (word.size < rest->size &&
           !(is_blank(word.data[word.size]) &&
             (!phrase || (word.size + 1 < rest->size && word.data[word.size + 1] == '#'))))
        word.size++;
    *rest = span_from(*rest, word.size);
    return spelling_trim(word);
}

static int take_word(struct full_schema *full, struct span *rest, bool phrase, struct word *word,
                     struct error *error)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    word->quoted = rest->data[0] == '"';

    int r = word->quoted ? take_quoted(rest, &text, error) : 0;

    if (r < 0)
        return r;
    word->text = schema_keep(full, word->quoted ? buffer_span(&text) : take_bare(rest, phrase));
    if (!word->text.data || text.failed)
        return error_memory(error);
    if (!phrase && strlen(word->text.data) < word->text.size)
        return error_set(error, -EBADMSG, "%s holds a NUL byte", excerpt(word->text).text);
    return 0;
}

static int find_setting(struct span name, enum setting_id *id, struct error *error)
{
    struct suggestion nearest = {.wrong = name};

    for (*id = 0; *id < SETTINGS; ++*id)
        if (spelling_alike(name, span_of(settings[*id].name)))
            return 0;
    for (size_t i = 0; i < SETTINGS; i++)
        suggestion_offer(&nearest, settings[i].name);
    return error_set(error, -EBADMSG, "unknown setting %s; the nearest is \"%s\"",
                     excerpt(name).text, nearest.word);
}

static bool starts_comment(const struct statement *statement, struct span rest)
{
    if (rest.data[0] != '#' || statement->word_count < settings[statement->id].least)
        return false;

    /* Spreadsheets write #N/A and #DIV/0! for values that they lack. */
    return statement->id != SETTING_NULL || rest.size == 1 || is_blank(rest.data[1]);
}

static int read_line(struct full_schema *full, struct span rest, size_t line, struct error *error)
{
    CLEANUP(buffer_free) struct buffer words = {0};
    struct statement statement = {.line = line};
    int r = find_setting(take_bare(&rest, false), &statement.id, error);

    if (r < 0)
        return r;

    const struct setting *setting = &settings[statement.id];

    for (; (rest = spelling_trim(rest)).size > 0; statement.word_count++) {
        bool phrase = statement.id == SETTING_DEFAULT && statement.word_count == 1;

        if (starts_comment(&statement, rest))
            break;
        if (statement.word_count == setting->most)
            return error_set(error, -EBADMSG, "%s is too much for `%s %s`", excerpt(rest).text,
                             setting->name, setting->usage);

        struct word *word = buffer_extend(&words, sizeof(*word));

        r = word ? take_word(full, &rest, phrase, word, error) : error_memory(error);
        if (r < 0)
            return r;
    }
    if (statement.word_count < setting->least)
        return error_set(error, -EBADMSG, "a word is missing from `%s %s`", setting->name,
                         setting->usage);
    statement.words = (struct word *)TAKE(words.data);
    r = schema_add(full, statement, error);
    return r == 0 && full->check ? full->check(full->check_context, &statement, error) : r;
}

int schema_read(struct full_schema *full, struct span text, struct error *error)
{
    if (span_starts_with(text, UTF8_BOM))
        text = span_from(text, UTF8_BOM.size);

    for (size_t number = 1; text.size > 0; number++) {
        struct span line = {text.data, 0};

        while (line.size < text.size &&
               !(text.data[line.size] == '\n' || text.data[line.size] == '\r'))
            line.size++;
        text = span_from(text, line.size);
        if (text.size > 0)
            text = span_from(text, text.size > 1 && memcmp(text.data, "\r\n", 2) == 0 ? 2 : 1);
        line = spelling_trim(line);
        if (line.size == 0 || line.data[0] == '#')
            continue;

        int r = read_line(full, line, number, error);

        if (r < 0)
            return error_prefix(error, r, "line %zu: ", number);
    }
    return 0;
}

static bool is_control(char byte)
{
    return (uint8_t)byte < ' ' || byte == '\x7f';
}

static void write_word(struct word word, struct buffer *out)
{
    bool quoted = word.quoted || word.text.size == 0 || word.text.data[0] == '#';

    for (size_t i = 0; i < word.text.size; i++)
        quoted |= is_control(word.text.data[i]) || strchr(" \"", word.text.data[i]);
    buffer_put(out, quoted ? SPAN(" \"") : SPAN(" "));
    for (size_t i = 0; i < word.text.size; i++) {
        char byte = word.text.data[i];
        const char *special = quoted && byte ? strchr(escape_bytes, byte) : NULL;

        if (special)
            buffer_printf(out, "\\%c", escape_letters[special - escape_bytes]);
        else if (is_control(byte))
            buffer_printf(out, "\\x%02x", byte);
        else
            buffer_put_byte(out, byte);
    }
    if (quoted)
        buffer_put_byte(out, '"');
}

/* As a comment, since a statement would go on holding after the settings that imply it changed. */
static void write_implied(enum setting_id id, const struct column *const *columns, size_t count,
                          struct buffer *out)
{
    if (count == 0)
        return;
    buffer_printf(out, "# %s", settings[id].name);
    for (size_t i = 0; i < count; i++)
        if (columns[i]->role != ROLE_COUNT)
            write_word((struct word){.text = span_of(columns[i]->name)}, out);
    buffer_put_byte(out, '\n');
}

void schema_write(const struct full_schema *full, struct buffer *out)
{
    const struct schema *schema = &full->schema;
    size_t count;
    const struct statement *statements = schema_statements(full, &count);

    for (enum setting_id id = 0; id < SETTINGS; id++) {
        if (id == SETTING_KEY && !schema->key_declared)
            write_implied(id, schema->parts, schema->part_count, out);
        if (id == SETTING_VALUES && !schema_statement(full, id))
            write_implied(id, schema->values, schema->value_count, out);
        if (settings[id].preset && !schema_statement(full, id))
            buffer_printf(out, "%s %s\n", settings[id].name, settings[id].preset);
        for (size_t i = 0; i < count; i++) {
            if (statements[i].id != id)
                continue;
            buffer_put(out, span_of(settings[id].name));
            for (size_t word = 0; word < statements[i].word_count; word++)
                write_word(statements[i].words[word], out);
            buffer_put_byte(out, '\n');
        }
    }
}
