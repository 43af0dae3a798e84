/* Surveys the preview under each likely delimiter, ranks the surveys, and settles the width. */
#include "loader/detect/sniff.h"

#include "loader/detect/candidate.h"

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

static enum rank rank_of(const struct intake *intake, const struct candidate *candidate)
{
    bool tab = candidate->dialect.delimiter == '\t';
    bool named =
        intake_is_bound(intake) && candidate->verdict.header && candidate->first.filled > 1;

    if (candidate->split == 0 ||
        2 * candidate->split + (tab || candidate->first.count > 1) <= candidate->rows)
        return RANK_RARE;
    if (tab && intake->name.extension == EXTENSION_TSV)
        return RANK_EXPECTED;
    if (candidate->fitting < candidate->rows)
        return named ? RANK_EVEN : RANK_UNEVEN;
    if (!intake_is_bound(intake) || named || candidate_expects(intake, candidate->width))
        return RANK_EXPECTED;
    return RANK_EVEN;
}

/* Above 0 if `later` is the better candidate, below 0 if `earlier` is, and 0 if nobody could tell.
 */
static int compare(const struct intake *intake, const struct candidate *earlier,
                   const struct candidate *later)
{
    enum rank rank = rank_of(intake, earlier), later_rank = rank_of(intake, later);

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
    return intake_is_bound(intake) ? later->verdict.header - earlier->verdict.header : 0;
}

/* Whether each line is one cell, even though `best` may split some. */
static bool is_one_column(const struct intake *intake, const struct candidate *best)
{
    enum rank rank = rank_of(intake, best);
    char delimiter = best->dialect.delimiter;
    bool native =
        delimiter == '\t' || (delimiter == ',' && intake->name.extension == EXTENSION_CSV);

    if (!intake_is_bound(intake))
        return rank == RANK_RARE;
    if (intake_deletes(intake) && intake->name.extension == EXTENSION_TSV && delimiter != '\t')
        return candidate_expects(intake, 1);
    return candidate_expects(intake, 1) && rank < RANK_EXPECTED && !(native && rank > RANK_RARE);
}

/* The candidate of a tab takes quotes as data, so it would split the quoted cells of a CSV file. */
static bool occurs(const struct evidence *evidence, char delimiter)
{
    const struct intake *intake = evidence->intake;
    bool quotes = delimiter == '\t' && intake->name.extension == EXTENSION_CSV &&
                  intake->reading.quotes != CHOICE_NO;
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
    const struct intake *intake = evidence->intake;
    bool found = false;

    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        struct candidate candidate = {.dialect = {.kind = DELIMITER_BYTE, .delimiter = *delimiter}};

        if (!occurs(evidence, *delimiter))
            continue;

        int r = candidate_measure(evidence, &candidate, error);
        int order = r == 0 && found ? compare(intake, best, &candidate) : 1;

        if (r < 0)
            return r;
        if (order >= 0)
            *rival = (char)(order == 0 ? *delimiter : 0);
        if (order > 0)
            *best = candidate;
        found = true;
    }
    if (found && !is_one_column(intake, best))
        return 0;
    *rival = 0;
    *best = (struct candidate){.dialect.kind = DELIMITER_NONE};
    if (intake_is_bound(intake) && !candidate_expects(intake, 1))
        best->dialect = (struct dialect){
            DELIMITER_BYTE, .delimiter = intake->name.extension == EXTENSION_CSV ? ',' : '\t'};
    return candidate_measure(evidence, best, error);
}

/*
 * Whether the first line alone settles the format. If so, a writer that appends a row at a time
 * hears of a bad one from that very write.
 */
static bool is_evident(const struct intake *intake, const struct candidate *candidate,
                       bool declared)
{
    struct span line = candidate->first.text;
    size_t candidates = 0;

    for (const char *delimiter = delimiters; *delimiter; delimiter++)
        candidates += memchr(line.data, *delimiter, line.size) != NULL;
    return intake_is_bound(intake) && !intake_may_doubt_key(intake) && !candidate->dialect.padded &&
           !candidate->first.open &&
           (candidate->first.filled == candidate->first.count || !candidate->verdict.header) &&
           candidate->first.filled >= MAX(intake->schema->column_count, 2) &&
           (declared || candidates == 1 || candidate->dialect.delimiter == '\t');
}

static bool has_seen_enough(const struct evidence *evidence, const struct candidate *candidate,
                            bool declared)
{
    if (candidate->rows == 0)
        return false;
    return candidate->rows >= ENOUGH_ROWS ||
           (candidate->rows >= ENOUGH_LONG_ROWS && candidate->table.size >= ENOUGH_BYTES) ||
           (candidate->rows == 1 && is_evident(evidence->intake, candidate, declared));
}

/* In delete/, `Paris, TX` could be one key, or a whole row whose key is Paris. */
static bool could_be_bare_keys(const struct intake *intake, const struct candidate *candidate)
{
    return intake_deletes(intake) && intake->schema->part_count == 1 && candidate->split > 0 &&
           !candidate->verdict.header && candidate->dialect.delimiter != '\t' &&
           intake->name.extension != EXTENSION_CSV;
}

static bool is_last_column_empty(const struct candidate *candidate)
{
    struct delimited_row row = {0};
    struct error unused;

    for (struct span text = candidate->table; text.size > 0 && row.filled < candidate->width;)
        delimited_split(&candidate->dialect, &text, &row, NULL, &unused);
    return row.filled < candidate->width;
}

static int settle_width(const struct intake *intake, const struct preview *preview,
                        const struct candidate *candidate, size_t *width)
{
    const struct schema *schema = intake->schema;

    *width = candidate->width;
    if (candidate->verdict.header) {
        *width = MIN(candidate->first.count, candidate->used);
    } else if (intake_is_bound(intake)) {
        if (!candidate_expects(intake, *width))
            *width = schema->column_count;
    } else if (candidate->rows > 1 && *width > 2 && candidate->used == *width - 1 &&
               is_last_column_empty(candidate)) {
        if (!preview->utmost && preview->text.size < SPARE_BYTES)
            return FORMAT_AGAIN;
        *width = candidate->used;
    }
    return 0;
}

int sniff(const struct intake *intake, const struct preview *preview, struct arena *arena,
          struct sniffed *result, struct error *error)
{
    const struct reading *reading = &intake->reading;
    struct evidence evidence = {intake, preview->text, preview->whole, arena};
    struct candidate candidate = {
        .dialect = {.kind = reading->delimiter_kind, .delimiter = reading->delimiter}};
    int r = reading->delimiter_kind == DELIMITER_AUTO ? refuse_binary(preview, error) : 0;
    char rival = 0;

    if (r < 0)
        return r;
    if (!preview->whole)
        evidence.text.size = scan_whole_lines(evidence.text);
    for (uint64_t line = 0; line < reading->skip && evidence.text.size > 0; line++)
        scan_line(&evidence.text);

    char sep = take_sep_line(&evidence.text);

    if (sep && candidate.dialect.kind == DELIMITER_AUTO)
        candidate.dialect = (struct dialect){DELIMITER_BYTE, .delimiter = sep};

    bool declared = candidate.dialect.kind != DELIMITER_AUTO;

    r = declared ? candidate_measure(&evidence, &candidate, error)
                 : choose_delimiter(&evidence, &candidate, &rival, error);
    if (r < 0)
        return r;
    if (!preview->utmost && !has_seen_enough(&evidence, &candidate, declared))
        return FORMAT_AGAIN;
    if (rival)
        return error_set(error, -EBADMSG,
                         "both '%c' and '%c' split rows like %s evenly; set `delimiter`",
                         candidate.dialect.delimiter, rival, excerpt(candidate.first.text).text);
    if (!declared && could_be_bare_keys(intake, &candidate))
        return error_set(
            error, -EBADMSG,
            "%s could be a key or a whole row; name the file .tsv for keys or .csv for "
            "rows, or set `delimiter`",
            excerpt(candidate.first.text).text);
    if (candidate.rows == 0)
        candidate.table = span_from(evidence.text, evidence.text.size);
    *result = (struct sniffed){
        .dialect = candidate.dialect,
        .table = candidate.table,
        .preamble = span_between(evidence.text.data, candidate.table.data),
        .sample = candidate.sample,
        .verdict = candidate.verdict,
    };
    return candidate.rows > 0 ? settle_width(intake, preview, &candidate, &result->width) : 0;
}
