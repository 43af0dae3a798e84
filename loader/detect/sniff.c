/* Measures a candidate for each likely delimiter, ranks them, and settles the width. */
#include "loader/detect/sniff.h"

#include "loader/detect/advice.h"
#include "loader/detect/question.h"

/* Enough to judge by: this many rows, or a few that fill this many bytes. */
#define ENOUGH_ROWS 32
#define ENOUGH_LONG_ROWS 3
#define ENOUGH_BYTES (60 * KIB)

/* A last column is taken for a spare delimiter only if it is empty for this long. */
#define SPARE_BYTES (256 * KIB)

static const char delimiters[] = "\t,;|";

enum rank {
    RANK_RARE, /* not in most rows */
    RANK_UNEVEN,
    RANK_EVEN, /* but not into the dictionary's columns */
    RANK_EXPECTED,
};

static int refuse_binary(const struct preview *preview, struct error *error)
{
    struct span text = {preview->text.data, MIN(preview->text.size, 4 * KIB)}, rest = text;
    struct span line = scan_line(&rest);
    size_t controls = 0;

    for (size_t i = 0; i < text.size; i++)
        controls += (uint8_t)text.data[i] < ' ' && !is_space(text.data[i]);

    /* Text may hold a NUL or a stray byte, but not padding of NULs, nor many of both kinds. */
    if (!memmem(line.data, line.size, "\0\0\0", 3) &&
        (controls <= 1 + text.size / 50 || utf8_valid_size(text) + 3 >= text.size))
        return 0;
    return error_set(error, -EBADMSG,
                     "this is a binary file, not a table of text; if it is text after all, set "
                     "`encoding` or `delimiter`");
}

int sniff_refuse_foreign(const struct source *source, const struct preview *preview,
                         struct error *error)
{
    /* The keys of a query may be any bytes. */
    bool any_bytes =
        source->reading.delimiter_kind != DELIMITER_AUTO || source->purpose == PURPOSE_QUERY;

    return advice_refuse_web_page(preview->text, error)
               ?: any_bytes ? 0
                            : refuse_binary(preview, error);
}

/* Takes Excel's `sep=;` line off the text, and returns its delimiter or 0. */
static char take_sep_line(struct span *text)
{
    struct span rest = *text, line = scan_line(&rest);

    if (line.size == strlen("\"sep=;\"") && line.data[0] == '"')
        line = (struct span){line.data + 1, line.size - 2};
    if (line.size != strlen("sep=;") || strncasecmp(line.data, "sep=", strlen("sep=")) != 0)
        return 0;
    *text = rest;
    return line.data[line.size - 1];
}

static bool has_expected_width(const struct source *source, size_t width)
{
    size_t columns = source_columns(source);

    return candidate_expects(source, width) ||
           (width < columns ? source->reading.pad_short_rows : source->reading.cut_long_rows);
}

static enum rank rank_of(const struct source *source, const struct candidate *candidate)
{
    bool tab = candidate->dialect.delimiter == '\t';
    bool named = source_columns(source) && candidate->verdict.header && candidate->first.filled > 1;

    if (candidate->split == 0 ||
        2 * candidate->split + (tab || candidate->first.count > 1) <= candidate->rows)
        return RANK_RARE;
    if (tab && source->name.extension == EXTENSION_TSV)
        return RANK_EXPECTED;
    if (candidate->fitting < candidate->rows)
        return named ? RANK_EVEN : RANK_UNEVEN;
    if (!source_columns(source) || named || has_expected_width(source, candidate->width))
        return RANK_EXPECTED;
    return RANK_EVEN;
}

/*
 * Above 0 if `later` is the better candidate, below 0 if `earlier` is, and 0 if nobody could tell.
 */
static int compare(const struct source *source, const struct candidate *earlier,
                   const struct candidate *later)
{
    enum rank rank = rank_of(source, earlier), later_rank = rank_of(source, later);

    if (rank != later_rank)
        return later_rank > rank ? 1 : -1;
    if (rank <= RANK_UNEVEN)
        return later->width > 1 && (earlier->width == 1 || later->fitting > earlier->fitting) ? 1
                                                                                              : -1;
    if (earlier->dialect.delimiter == '\t')
        return -1;
    if (earlier->titles != later->titles)
        return later->titles < earlier->titles ? 1 : -1;
    if (earlier->dialect.delimiter == ',' && delimited_commas_are_decimal(earlier->table))
        return 1;

    /* A header that names the columns is split by the true delimiter. */
    return source_columns(source) ? later->verdict.header - earlier->verdict.header : 0;
}

/* A .tsv file with no tab may be misnamed CSV. But `Smith, John` is one cell, as its name says. */
static bool commas_are_text(const struct source *source, const struct candidate *best)
{
    return source->name.extension == EXTENSION_TSV && best->dialect.delimiter == ',' &&
           !best->verdict.header && source->key_is_guessed && best->sample.width > 1 &&
           ((best->dialect.padded && !best->dialect.trim) ||
            (!source->schema->given[SETTING_MERGE] && !source->schema->given[SETTING_COUNT] &&
             sample_count_different(&best->sample, 0, 0) < best->sample.rows));
}

/* Whether each line is one cell, even though `best` may split some. */
static bool is_one_column(const struct source *source, const struct candidate *best)
{
    enum rank rank = rank_of(source, best);
    char delimiter = best->dialect.delimiter;
    bool native =
        delimiter == '\t' || (delimiter == ',' && source->name.extension == EXTENSION_CSV);

    if (!source_columns(source))
        return rank == RANK_RARE || commas_are_text(source, best);
    if (source_deletes(source) && source->name.extension == EXTENSION_TSV && delimiter != '\t')
        return candidate_expects(source, 1);
    return candidate_expects(source, 1) && rank < RANK_EXPECTED && !(native && rank > RANK_RARE);
}

/* The candidate of a tab takes quotes as data, so it would split the quoted cells of a CSV file. */
static bool occurs(const struct evidence *evidence, char delimiter)
{
    const struct source *source = evidence->source;
    bool quotes = delimiter == '\t' && source->name.extension == EXTENSION_CSV &&
                  source->reading.quotes != CHOICE_NO;
    bool quoted = false;

    if (!quotes)
        return memchr(evidence->text.data, delimiter, evidence->text.size);
    for (size_t i = 0; i < evidence->text.size; i++) {
        quoted ^= evidence->text.data[i] == '"';
        if (!quoted && evidence->text.data[i] == delimiter)
            return true;
    }
    return false;
}

/* Sets `rival` to a delimiter that does just as well as the one chosen, if there is one. */
static int choose_delimiter(const struct evidence *evidence, struct candidate *best, char *rival,
                            struct error *error)
{
    const struct source *source = evidence->source;
    bool found = false;

    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        struct candidate candidate = {.dialect = {.kind = DELIMITER_BYTE, .delimiter = *delimiter}};

        if (!occurs(evidence, *delimiter))
            continue;

        int r = candidate_measure(evidence, &candidate, error);
        int order = r == 0 && found ? compare(source, best, &candidate) : 1;

        if (r < 0)
            return r;
        if (order >= 0)
            *rival = (char)(order == 0 ? *delimiter : 0);
        if (order > 0)
            *best = candidate;
        found = true;
    }
    if (found && !is_one_column(source, best))
        return 0;
    *rival = 0;
    *best = (struct candidate){.dialect.kind = DELIMITER_NONE};
    if (source_columns(source) && !candidate_expects(source, 1))
        best->dialect = (struct dialect){
            DELIMITER_BYTE, .delimiter = source->name.extension == EXTENSION_CSV ? ',' : '\t'};
    return candidate_measure(evidence, best, error);
}

/*
 * Whether the first line alone settles the format. If so, a writer that appends a row at a time
 * hears of a bad one from that very write.
 */
static bool is_evident(const struct source *source, const struct candidate *candidate,
                       bool declared)
{
    struct span line = candidate->first.text;
    size_t candidates = 0;

    for (const char *delimiter = delimiters; *delimiter; delimiter++)
        candidates += memchr(line.data, *delimiter, line.size) != NULL;
    return source_columns(source) && !source_may_doubt_key(source) &&
           !advice_could_be_hosts(source, line) && !candidate->dialect.padded &&
           !candidate->first.open &&
           (candidate->first.filled == candidate->first.count || !candidate->verdict.header) &&
           candidate->first.filled >= MAX(schema_least_columns(source->schema), 2) &&
           (declared || candidates == 1 || candidate->dialect.delimiter == '\t');
}

static bool has_seen_enough(const struct evidence *evidence, const struct candidate *candidate,
                            bool declared)
{
    if (candidate->rows == 0)
        return false;
    return candidate->rows >= ENOUGH_ROWS ||
           (candidate->rows >= ENOUGH_LONG_ROWS && candidate->table.size >= ENOUGH_BYTES) ||
           (candidate->rows == 1 && is_evident(evidence->source, candidate, declared));
}

/* In delete/, `Paris, TX` could be one key, or a whole row whose key is Paris. */
static bool could_be_bare_keys(const struct source *source, const struct candidate *candidate)
{
    return source_deletes(source) && source->schema->part_count == 1 && candidate->split > 0 &&
           !candidate->verdict.header && candidate->dialect.delimiter != '\t' &&
           source->name.extension != EXTENSION_CSV;
}

static bool is_last_column_empty(const struct candidate *candidate)
{
    struct delimited_row row = {0};
    struct error unused;

    for (struct span text = candidate->table; text.size > 0 && row.filled < candidate->width;)
        delimited_split(&candidate->dialect, &text, &row, NULL, &unused);
    return row.filled < candidate->width;
}

static int settle_width(const struct source *source, const struct preview *preview,
                        const struct candidate *candidate, size_t *width)
{
    const struct schema *schema = source->schema;

    *width = candidate->width;
    if (candidate->verdict.header) {
        *width = MIN(candidate->first.count, candidate->used);
    } else if (source_columns(source)) {
        if (!candidate_expects(source, *width))
            *width =
                *width < schema->column_count ? schema_least_columns(schema) : schema->column_count;
    } else if (source->reading.pad_short_rows && !source->reading.cut_long_rows) {
        *width = MAX(*width, candidate->used);
    } else if (candidate->rows > 1 && *width > 2 && candidate->used == *width - 1 &&
               is_last_column_empty(candidate)) {
        if (!preview->utmost && preview->text.size < SPARE_BYTES)
            return READ_AGAIN;
        *width = candidate->used;
    }
    return 0;
}

/* Returns READ_AGAIN if more rows could change the choice. */
static int sniff_load(const struct evidence *evidence, const struct preview *preview,
                      struct sniffed *result, struct error *error)
{
    const struct source *source = evidence->source;
    struct candidate *best = &result->best;
    bool declared = best->dialect.kind != DELIMITER_AUTO;
    char rival = 0;
    int r = declared ? candidate_measure(evidence, best, error)
                     : choose_delimiter(evidence, best, &rival, error);

    if (r < 0)
        return r;
    if (!preview->utmost && !has_seen_enough(evidence, best, declared))
        return READ_AGAIN;
    if (advice_refuse(source, evidence->text, error) < 0)
        return -EBADMSG;
    if (rival)
        return error_set(error, -EBADMSG,
                         "both '%c' and '%c' split rows like %s evenly; set `delimiter`",
                         best->dialect.delimiter, rival, excerpt(best->first.text).text);
    if (!declared && could_be_bare_keys(source, best))
        return error_set(error, -EBADMSG,
                         "%s could be a key or a whole row; name the file .tsv for keys or .csv "
                         "for rows, or set `delimiter`",
                         excerpt(best->first.text).text);
    return best->rows > 0 ? settle_width(source, preview, best, &result->width) : 0;
}

static int sniff_question(const struct evidence *evidence, const struct preview *preview,
                          struct sniffed *result, struct error *error)
{
    int r = question_choose(evidence, result, error);

    if (r < 0)
        return r;

    /* Blank lines are questions too, so they cannot go on for ever unanswered. */
    bool blank = scan_trim(evidence->text).size == 0;
    bool enough = has_seen_enough(evidence, &result->best, false) ||
                  (result->list && blank && scan_count_lines(evidence->text) >= ENOUGH_ROWS);

    if (preview->paused ? result->best.rows == 0 || result->best.first.open
                        : !preview->utmost && !enough)
        return READ_AGAIN;
    return advice_refuse(evidence->source, evidence->text, error);
}

int sniff(const struct source *source, const struct preview *preview, struct arena *arena,
          struct sniffed *result, struct error *error)
{
    const struct reading *reading = &source->reading;
    struct evidence evidence = {source, preview->text, preview->whole, arena};
    struct candidate *best = &result->best;

    *result = (struct sniffed){
        .best.dialect = {reading->delimiter_kind, .delimiter = reading->delimiter}};
    if (sniff_refuse_foreign(source, preview, error) < 0)
        return -EBADMSG;
    if (!preview->whole)
        evidence.text.size = scan_whole_lines(evidence.text);
    for (uint64_t line = 0; line < reading->skip && evidence.text.size > 0; line++)
        scan_line(&evidence.text);

    char sep = take_sep_line(&evidence.text);

    if (sep && best->dialect.kind == DELIMITER_AUTO)
        best->dialect = (struct dialect){DELIMITER_BYTE, .delimiter = sep};

    int r = source_is_question(source) ? sniff_question(&evidence, preview, result, error)
                                       : sniff_load(&evidence, preview, result, error);

    if (r != 0)
        return r;
    if (best->rows == 0 && !result->list)
        best->table = best->body = span_from(evidence.text, evidence.text.size);
    result->preamble = span_between(evidence.text.data, best->table.data);
    return 0;
}
