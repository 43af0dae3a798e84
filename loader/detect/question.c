#include "loader/detect/question.h"

#include "loader/detect/advice.h"
#include "loader/detect/key_name.h"

#define USUAL_DELIMITERS 4

static bool is_csv(const struct source *source)
{
    return source->name.extension == EXTENSION_CSV;
}

/* Of such a query every line starts with a key and a tab, unless a header proves otherwise. */
static bool is_plain_query(const struct source *source)
{
    return source->purpose == PURPOSE_QUERY && !is_csv(source);
}

static bool has_key_first(const struct source *source)
{
    for (size_t part = 0; part < source->on_count; part++)
        if (key_name_number(source, part) != part + 1)
            return false;
    return true;
}

/* The usual delimiters, the likeliest first, and then the one of the dictionary's loads. */
static struct dialect nth_dialect(const struct source *source, size_t n)
{
    if (n == USUAL_DELIMITERS)
        return (struct dialect){source->load_reading.delimiter_kind,
                                .delimiter = source->load_reading.delimiter};
    return (struct dialect){DELIMITER_BYTE, .delimiter = (is_csv(source) ? ",;\t|" : "\t,;|")[n]};
}

static bool may_split(const struct evidence *evidence, struct dialect dialect)
{
    return dialect.kind == DELIMITER_BLANKS ||
           (dialect.kind == DELIMITER_BYTE &&
            memchr(evidence->text.data, dialect.delimiter, evidence->text.size));
}

static int measure(const struct evidence *evidence, struct dialect dialect,
                   struct candidate *candidate, struct error *error)
{
    struct source source = *evidence->source;
    struct evidence own = *evidence;
    bool tabs = dialect.kind == DELIMITER_BYTE && dialect.delimiter == '\t';

    if (dialect.kind == DELIMITER_NONE)
        source.reading.quotes = CHOICE_NO;
    else if (source.purpose == PURPOSE_QUERY && is_csv(&source))
        source.reading.quotes = CHOICE_YES;
    else if (tabs)
        source.reading.escapes = source.load_reading.escapes;
    own.source = &source;
    *candidate = (struct candidate){.dialect = dialect};
    return candidate_measure(&own, candidate, error);
}

static bool names_key(const struct source *source, const struct candidate *candidate)
{
    const struct sample *sample = &candidate->sample;

    if (!candidate->verdict.header || sample->width < 2)
        return false;

    size_t found = key_names_found(source, sample->cells, sample->width);

    if (!is_plain_query(source) || candidate->verdict.ordered)
        return found > 0;

    /* In a list, `word` or `key` may be a key like any other, and `word, the` may be one too. */
    if (found < key_name_count(source) || source->schema->naming != NAMING_GIVEN)
        return false;
    if (candidate->dialect.delimiter != '\t')
        return candidate->split > 1;
    return source->name.extension == EXTENSION_TSV ||
           key_name_find(source, 0, sample->cells, sample->width) > 0;
}

/* Returns 1 if some delimiter gives a header that names the key. */
static int find_header(const struct evidence *evidence, struct dialect declared,
                       struct candidate *best, struct error *error)
{
    size_t count = declared.kind == DELIMITER_AUTO ? USUAL_DELIMITERS + 1 : 1;

    for (size_t n = 0; n < count; n++) {
        struct dialect dialect = count == 1 ? declared : nth_dialect(evidence->source, n);

        if (!may_split(evidence, dialect))
            continue;

        int r = measure(evidence, dialect, best, error);

        if (r < 0 || names_key(evidence->source, best))
            return r < 0 ? r : 1;
    }
    return 0;
}

/* How well a delimiter suits a table without a header: 0 unless it splits the first row. */
static int score_of(const struct source *source, const struct candidate *candidate)
{
    struct span first = candidate->first.text;
    char delimiter = candidate->dialect.delimiter;

    if (candidate->first.count < 2)
        return 0;
    if (delimiter == '\t' && !is_csv(source))
        return 4;
    if (delimiter == ',' && delimited_commas_are_decimal(first))
        return 1;
    return 2 + (candidate->fitting == candidate->rows);
}

static int find_delimiter(const struct evidence *evidence, struct candidate *best,
                          struct error *error)
{
    const struct source *source = evidence->source;
    bool only_keys = source->purpose == PURPOSE_QUERY && source->name.header != CHOICE_NO;
    size_t count = only_keys ? 0 : USUAL_DELIMITERS + !has_key_first(source);
    struct candidate candidate;
    int r = measure(evidence, nth_dialect(source, 0), best, error);

    /* The paths that follow checksums may hold any delimiter. */
    if (r < 0 || (best->rows > 0 && !is_csv(source) && advice_is_checksum(best->first.text)))
        return r;
    for (size_t n = 1; r == 0 && n < count; n++) {
        if (!may_split(evidence, nth_dialect(source, n)))
            continue;
        r = measure(evidence, nth_dialect(source, n), &candidate, error);
        if (r == 0 && score_of(source, &candidate) > score_of(source, best))
            *best = candidate;
    }
    return r;
}

/* Without `all`, only the comments that could not be rows: `; text`, but not `#17,DE`. */
static struct span past_comments(const struct reading *reading, struct span text, bool all)
{
    for (struct span rest = text; reading->comment && rest.size > 0; text = rest) {
        struct span line = scan_line(&rest), marker = span_of(reading->comment);

        if (line.size == 0)
            continue;
        if (!span_starts_with(line, marker) ||
            (!all && line.size > marker.size && !is_blank(line.data[marker.size])))
            break;
    }
    return text;
}

/* The dictionary's `skip` and `comment` may hide rows, so they hold only if a header follows. */
static int find_any_header(const struct evidence *evidence, struct dialect declared,
                           struct candidate *best, struct error *error)
{
    const struct reading *reading = &evidence->source->load_reading;
    struct evidence below = *evidence;
    int r = find_header(evidence, declared, best, error);

    for (uint64_t line = 0; line < reading->skip && below.text.size > 0; line++)
        scan_line(&below.text);
    below.text = past_comments(reading, below.text, true);
    return r != 0 || below.text.size == evidence->text.size
               ? r
               : find_header(&below, declared, best, error);
}

/* Whether a file without a header has keys at the start of its lines, and nothing to decode. */
static bool is_list(const struct source *source, const struct candidate *best)
{
    const struct dialect *dialect = &best->dialect;

    return !best->verdict.header && dialect->kind == DELIMITER_BYTE && dialect->delimiter == '\t' &&
           (!dialect->quotes || best->first.count < 2) && has_key_first(source) &&
           !(source->purpose == PURPOSE_QUERY && is_csv(source));
}

int question_choose(const struct evidence *evidence, struct sniffed *result, struct error *error)
{
    struct source source = *evidence->source;
    struct evidence rows = *evidence;
    struct candidate *best = &result->best;
    struct dialect declared = best->dialect;
    int r = find_any_header(evidence, declared, best, error);

    if (r == 0) {
        if (is_plain_query(&source) && source.name.header == CHOICE_AUTO)
            source.name.header = CHOICE_NO;
        rows.source = &source;
        rows.text = past_comments(&source.load_reading, rows.text, false);
        if (declared.kind == DELIMITER_AUTO && is_plain_query(&source))
            declared = nth_dialect(&source, 0);
        r = declared.kind == DELIMITER_AUTO ? find_delimiter(&rows, best, error)
                                            : measure(&rows, declared, best, error);
        result->list = is_list(&source, best);
    }
    if (result->list)
        best->table = best->body = evidence->text;
    result->width = best->first.count;
    return MIN(r, 0);
}

/* A typed key has no delimiter in it, so one that follows it can only end it. */
static char delimiter_after_typed_key(const struct source *source, struct span line)
{
    if (line.size == 0 || key_name_count(source) != 1 ||
        key_name_column(source, 0)->type->keeps_blanks)
        return '\t';
    for (const char *at = delimited_commas_are_decimal(line) ? "\t;|" : "\t;|,"; *at; at++)
        if (memchr(line.data, *at, line.size))
            return *at;
    return '\t';
}

/*
 * Under `delimiter space` a last column holds blanks, so only a key that comes first ends at one.
 */
static bool loads_split_after_key(const struct source *source)
{
    const struct schema *schema = source->schema;
    enum delimiter_kind kind = source->load_reading.delimiter_kind;

    for (size_t part = 0; part < key_name_count(source); part++)
        if (key_name_column(source, part) != &schema->columns[part])
            return false;
    return (kind == DELIMITER_BYTE || kind == DELIMITER_BLANKS) &&
           (schema->column_count > key_name_count(source) || key_name_count(source) > 1 ||
            source->load_reading.cut_long_rows);
}

bool question_second_dialect(const struct source *source, const struct sniffed *sniffed,
                             struct dialect *second)
{
    const struct reading *reading = &source->load_reading;
    const struct candidate *best = &sniffed->best;

    *second = best->dialect;
    second->trim |= reading->trim;
    second->comment = reading->comment;
    if (!sniffed->list)
        return second->trim != best->dialect.trim || second->comment;

    second->delimiter = delimiter_after_typed_key(source, best->first.text);
    second->quotes |= reading->quotes == CHOICE_YES || second->delimiter != '\t';
    if (loads_split_after_key(source)) {
        second->kind = reading->delimiter_kind;
        second->delimiter = reading->delimiter;
    }
    return second->trim || second->comment || second->quotes || second->padded ||
           second->delimiter != '\t';
}

const struct line_format *question_second_format(const struct source *source,
                                                 const struct sniffed *sniffed)
{
    const struct candidate *best = &sniffed->best;

    if (!sniffed->list)
        return NULL;
    if (source->load_reading.line_format)
        return source->load_reading.line_format;
    return key_name_count(source) == 1 && best->rows > 0 && advice_is_checksum(best->first.text)
               ? &line_checksums
               : NULL;
}
