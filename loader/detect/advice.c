#include "loader/detect/advice.h"

#include <ctype.h>

#include "loader/detect/cell_shape.h"
#include "loader/detect/sample.h"

struct tally {
    size_t lines, passed;
};

/* Tests the first lines that are neither blank nor comments. */
static struct tally tally_lines(const struct source *source, struct span text,
                                bool (*test)(struct span line))
{
    const char *marker = source->reading.comment;
    struct tally tally = {0};

    while (text.size > 0 && tally.lines < SAMPLE_ROWS) {
        struct span line = scan_line(&text);
        const char *comment = marker ? memmem(line.data, line.size, marker, strlen(marker)) : NULL;

        line = spelling_trim(comment ? span_between(line.data, comment) : line);
        if (line.size > 0 && line.data[0] != '#' && line.data[0] != '!') {
            tally.lines++;
            tally.passed += test(line);
        }
    }
    return tally;
}

static size_t count_byte(struct span text, char byte)
{
    size_t count = 0;

    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == byte;
    return count;
}

static bool starts_with_tag(struct span text, const char *const *tags)
{
    for (; *tags; tags++) {
        size_t size = strlen(*tags);

        if (text.size > size && strncasecmp(text.data, *tags, size) == 0 &&
            (text.data[size] == '>' || is_space(text.data[size])))
            return true;
    }
    return false;
}

static bool is_web_page(struct span text)
{
    const char *end = text.data + text.size, *close;

    text = scan_past_space(text);
    while (span_starts_with(text, SPAN("<!--")) && (close = memmem(text.data, text.size, "-->", 3)))
        text = scan_past_space(span_between(close + 3, end));
    if (starts_with_tag(text, WORDS("<!doctype html")))
        return true;

    /* In a table or a list of tags, a delimiter follows each, or none of them is ever closed. */
    close = memchr(text.data, '>', text.size);
    if (!close || (close + 1 < end && close[1] && strchr("\t,;|", close[1])))
        return false;
    return starts_with_tag(text, WORDS("<html")) ||
           (starts_with_tag(text, WORDS("<head", "<body", "<title", "<meta", "<script", "<h1")) &&
            memmem(text.data, text.size, "</", 2));
}

int advice_refuse_web_page(struct span text, struct error *error)
{
    if (!is_web_page(text))
        return 0;
    return error_set(error, -EBADMSG,
                     "this is not a table of text: it is an HTML web page, perhaps from a download "
                     "that failed");
}

/* A line such as ------+------, which has nothing but dashes and `others`. */
static bool is_rule(struct span line, const char *others)
{
    size_t count = count_byte(line, '-');

    for (; *others; others++)
        count += count_byte(line, *others);
    return count == line.size && count_byte(line, '-') >= 3;
}

static bool is_boxed(struct span text)
{
    text = span_from(text, scan_whole_lines(span_between(text.data, scan_past_space(text).data)));

    struct span first = scan_line(&text), second = scan_line(&text);

    if (span_starts_with(first, SPAN("\u250c\u2500")))
        return true;
    if (span_starts_with(first, SPAN("+-")))
        return is_rule(first, "+") && span_starts_with(second, SPAN("|"));
    if (count_byte(second, '|') > 0)
        return is_rule(second, "|+: ") && count_byte(first, '|') > 0;
    return span_starts_with(first, SPAN(" ")) && is_rule(second, "+");
}

/* A blocklist sends every name to one of these addresses. */
static bool blocks_a_host(struct span line)
{
    struct span address = scan_field(&line);

    for (const char *const *sink = WORDS("0.0.0.0", "127.0.0.1", "::", "::1"); *sink; sink++)
        if (span_equal(address, span_of(*sink)))
            return is_host_name(scan_field(&line));
    return false;
}

static bool is_filter_rule(struct span line)
{
    return span_starts_with(line, SPAN("||")) && count_byte(line, '^') > 0;
}

/* Whether the rows of one key would overwrite each other, and no setting shows that it is meant. */
static bool key_is_unconsidered(const struct source *source)
{
    const struct schema *schema = source->schema;

    return !source_is_question(source) && !source_deletes(source) &&
           source->reading.delimiter_kind != DELIMITER_NONE && !schema->key_declared &&
           !schema->given[SETTING_MERGE] && !schema->given[SETTING_COUNT];
}

bool advice_could_be_hosts(const struct source *source, struct span line)
{
    return key_is_unconsidered(source) &&
           (blocks_a_host(line) || memmem(line.data, line.size, "localhost", strlen("localhost")));
}

int advice_refuse(const struct source *source, struct span text, struct error *error)
{
    const struct reading *reading = &source->reading;
    struct tally hosts = tally_lines(source, text, blocks_a_host),
                 rules = tally_lines(source, text, is_filter_rule);

    if (reading->delimiter_kind == DELIMITER_AUTO && !reading->comment && is_boxed(text))
        return error_set(error, -EBADMSG,
                         "this table is drawn with lines, for people to read; have it written for "
                         "programs, as by `psql --csv`, `mysql --batch` or `sqlite3 -csv`");
    if (!key_is_unconsidered(source))
        return 0;
    if (hosts.passed > 1 && 2 * hosts.passed > hosts.lines)
        return error_set(error, -EBADMSG,
                         "this is a hosts file, whose first column is the same address again and "
                         "again; `format hosts` makes each name a key");
    if (reading->delimiter_kind == DELIMITER_AUTO &&
        (2 * rules.passed > rules.lines || span_starts_with(text, SPAN("[Adblock"))))
        return error_set(error, -EBADMSG,
                         "this is a filter list; `format adblock` makes a key of each ||domain^, "
                         "and `delimiter none` of each line");
    return 0;
}

bool advice_is_checksum(struct span line)
{
    const size_t md5_digits = 32;

    line = span_from(line, span_starts_with(line, SPAN("\\")));

    const char *equals = memrchr(line.data, '=', line.size);
    struct span rest = line, hash = scan_field(&rest);

    /* With --tag the hash comes last: SHA256 (path) = HASH. */
    if (equals && span_starts_with(rest, SPAN("(")))
        hash = spelling_trim(span_between(equals + 1, line.data + line.size));
    else if (rest.size == 0 || line.data[hash.size] != ' ')
        return false;
    return hash.size >= md5_digits && count_bytes(hash, isxdigit) == hash.size;
}

static bool is_property(struct span line)
{
    const char *equals = memchr(line.data, '=', line.size);

    /* Not the query of a URL, nor the padding of base64. */
    return equals && equals > line.data && !memchr(line.data, '/', (size_t)(equals - line.data)) &&
           (size_t)(line.data + line.size - equals) > count_byte(line, '=');
}

static bool has_one_colon(struct span line)
{
    return count_byte(line, ':') == 1 && !memmem(line.data, line.size, "://", strlen("://"));
}

/* Not a phrase: its blanks come in a run, or after an address or a number. */
static bool has_columns_of_blanks(struct span line)
{
    struct span rest = line, first = scan_field(&rest);

    if (rest.size == 0)
        return false;
    return line.size - rest.size - first.size > 1 ||
           (isalnum((uint8_t)first.data[first.size - 1]) &&
            count_bytes(first, ispunct) + count_bytes(first, isdigit) > 0);
}

const char *advice_on_splitting(const struct source *source, struct span text)
{
    static const struct {
        bool (*test)(struct span line);
        const char *advice;
    } kinds[] = {
        {advice_is_checksum, "`format checksums` would split these lines into a hash and a path"},
        {is_property, "`format properties` would split these lines at the first ="},
        {has_columns_of_blanks,
         "`delimiter space` or `format postmap` would split these lines at their blanks"},
        {has_one_colon, "`delimiter :` would split these lines at the colon"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        struct tally tally = tally_lines(source, text, kinds[i].test);

        if (4 * tally.passed > 3 * tally.lines)
            return kinds[i].advice;
    }
    return NULL;
}
