/* CSV, TSV and their kin. */
#include <inttypes.h>

#include "loader/detect/advice.h"
#include "loader/detect/vote.h"
#include "loader/read/format.h"

static void note_header(const struct source *source, const struct candidate *best, uint64_t line)
{
    struct verdict verdict = best->verdict;

    /* A list of words, or a TSV file of them, so seldom has a header that it casts no doubt. */
    bool open = verdict.presumed ? source->name.extension == EXTENSION_CSV || best->rows == 1
                                 : !verdict.header && !verdict.ordered && !source_columns(source) &&
                                       vote_is_close(&best->sample);

    (open ? source_warn : source_note)(
        source,
        "line %" PRIu64 " is %s, since %s; to overrule that, write `header %s` in the schema or "
        "put .%sheader. in the file's name",
        line, verdict.header ? "a header" : "data, with no header", verdict.reason,
        verdict.header ? "no" : "yes", verdict.header ? "no" : "");
}

/* Commas may belong to the keys, if a space follows each or the name promises tabs. */
static void warn_of_commas(const struct source *source, const struct candidate *best)
{
    const struct sample *sample = &best->sample;
    struct span first = best->first.text;

    if (source_columns(source) || source->reading.delimiter_kind != DELIMITER_AUTO ||
        best->verdict.header || !memchr(first.data, ',', first.size))
        return;
    if (best->dialect.kind == DELIMITER_NONE && source->name.extension == EXTENSION_TSV)
        source_warn(source,
                    "it has no tab, so each line is one key, like %s; `delimiter ,` would "
                    "split it",
                    excerpt(first).text);
    else if (best->dialect.delimiter == ',' && best->dialect.padded &&
             sample_count_different(sample, 0, 0) < sample->rows)
        source_warn(source,
                    "lines like %s were split at the comma, so keys repeat; `delimiter "
                    "none` takes each line as a key",
                    excerpt(first).text);
}

/* A row of units could be an odd row of data, but not if it fills gaps in the first. */
static int check_second_header(const struct source *source, const struct candidate *best,
                               struct error *error)
{
    static const char advice[] = "to pass over both rows, name the columns with `columns` and "
                                 "write `skip 2` and `header no`";
    const struct sample *sample = &best->sample;
    bool gaps = false;

    if (!(best->verdict.header || best->verdict.presumed) || !vote_on_second_header(sample))
        return 0;
    for (size_t i = 0; i < MIN(sample->width, best->used); i++)
        gaps |= sample->cells[i].size == 0;
    if (gaps && best->verdict.header && !best->verdict.ordered && !source_columns(source))
        return error_set(error, -EBADMSG,
                         "the header goes on in a second row; %s. If that row is "
                         "data, write `header yes`",
                         advice);
    if (sample->width > 1)
        source_warn(source, "the second row looks like part of a header, but is taken for data; %s",
                    advice);
    return 0;
}

static int note_choices(const struct file_table *table, const struct heading *heading,
                        struct error *error)
{
    const struct source *source = table->source;
    const struct candidate *best = &heading->sniffed.best;
    struct span preamble = scan_trim(heading->sniffed.preamble);

    if (preamble.size > 0)
        source_note(source, "skipped the title or comments above line %" PRIu64 ": %s",
                    heading->line, excerpt(preamble).text);
    if (best->kept_quotes)
        source_warn(source, "quotes around cells are kept as text; `quotes yes` takes them off");
    if (source_is_question(source))
        return 0;
    note_header(source, best, heading->line);
    warn_of_commas(source, best);
    if (table->advice && source_columns(source) < 2 && source->key_is_guessed &&
        source->reading.delimiter_kind == DELIMITER_AUTO)
        source_warn(source, "each line is one key; %s", table->advice);
    return check_second_header(source, best, error);
}

static int refuse_rowless(const struct source *source, struct span rest, struct error *error)
{
    if (rest.size > source->row_limit)
        return source_refuse_long_row(source, rest, error);
    return error_set(error, -EBADMSG, "no row begins within the limit of %zu KiB",
                     source->row_limit / KIB);
}

static int delimited_open(struct file_table *table, struct preview *preview,
                          struct heading *heading, struct error *error)
{
    const struct source *source = table->source;
    struct sniffed *sniffed = &heading->sniffed;
    const struct candidate *best = &sniffed->best;
    int r = sniff(source, preview, heading->arena, sniffed, error);

    if (r != 0)
        return r;

    struct span above = span_between(preview->text.data, best->table.data), header = best->table;

    heading->line = 1 + scan_count_lines(above);
    preview->used = (size_t)(best->body.data - preview->text.data);
    table->dialect = best->dialect;
    table->width = sniffed->width;
    table->pads = source->reading.pad_short_rows;
    table->cuts = source->reading.cut_long_rows;
    table->advice = best->split == 0 ? advice_on_splitting(source, best->body) : NULL;
    if (sniffed->list)
        return 0;
    if (best->rows == 0)
        return preview->whole ? 0
                              : refuse_rowless(source, span_from(preview->text, above.size), error);
    if (table->width > LIMIT_COLUMNS)
        return error_set(error, -EBADMSG, "%zu columns are more than the limit of %d", table->width,
                         LIMIT_COLUMNS);
    if (best->verdict.header && best->first.text.data == header.data)
        r = delimited_split(&table->dialect, &header, &(struct delimited_row){0}, NULL, error);
    return r < 0 ? r : note_choices(table, heading, error);
}

static size_t delimited_cut(const struct file_table *table, struct span text)
{
    return delimited_whole(&table->dialect, text);
}

static int refuse_width(const struct file_table *table, const struct delimited_row *row,
                        struct error *error)
{
    bool few = row->count < table->width, quotes = table->dialect.quotes;
    struct error hint = {""};

    if (source_is_question(table->source))
        return error_set(error, -EBADMSG, "%s has %zu cells, but the first row has %zu",
                         excerpt(row->text).text, row->count, table->width);
    if (!table->dialect.comment && span_starts_with(row->text, SPAN("#")))
        error_set(&hint, 0, "`comment #` would pass over such lines. ");
    else if (!quotes && memchr(row->text.data, '"', row->text.size))
        error_set(&hint, 0, "`quotes yes` would read its quotes. ");
    else if (quotes && !few)
        error_set(&hint, 0, "A cell that holds the delimiter needs quotes. ");
    else if (table->dialect.delimiter == '\t' && !few &&
             memmem(row->text.data, row->text.size, "\t\t", 2))
        error_set(&hint, 0, "If tabs line its columns up, write `delimiter space`. ");
    else if (table->advice)
        error_set(&hint, 0, "%s. ", table->advice);
    return error_set(error, -EBADMSG,
                     "too %s cells in %s: %zu, where %zu %s expected. %sSee also `%s`, "
                     "`delimiter`, `columns`, `skip` and `bad_rows skip`",
                     few ? "few" : "many", excerpt(row->text).text, row->count, table->width,
                     table->width == 1 ? "is" : "are", hint.message,
                     few ? "short_rows pad" : "long_rows cut");
}

static bool is_row(const struct file_table *table, const struct delimited_row *split)
{
    const char *comment = table->source->load_reading.comment;

    /* A question's rows may start with the marker of the loads' comments, but then they fit. */
    if (source_is_question(table->source) && comment && split->count != table->width &&
        span_starts_with(split->text, span_of(comment)))
        return false;
    if (source_is_question(table->source))
        return split->text.size > 0 || table->keeps_blanks;

    /* PostgreSQL ends its data with a line of \. */
    return split->filled > 0 && !(table->dialect.escapes && span_equal(split->text, SPAN("\\.")));
}

static int check_row(const struct file_table *table, struct chunk *chunk,
                     const struct delimited_row *split, int status)
{
    if (status < 0 && !source_is_question(table->source))
        error_append(&chunk->error, status, "; `quotes no` takes quotes as data");

    /* To skip a row whose stray quote has run over line ends would lose the rows on them too. */
    if (status < 0)
        return split->open || scan_count_lines(split->text) > 0 ? READ_BROKEN : status;
    if ((split->count < table->width && !table->pads) ||
        (split->filled > table->width && !table->cuts))
        return refuse_width(table, split, &chunk->error);
    if (split->kept_marker)
        chunk_doubt(chunk, DOUBT_KEPT_MARKER, split->text.data);
    return 1;
}

static int take_any_row(const struct file_table *table, struct chunk *chunk, struct row *row)
{
    struct delimited_row split = {.cells = row->cells, .capacity = table->width};
    int r;

    do {
        if (chunk->rest.size == 0)
            return 0;
        r = delimited_split(&table->dialect, &chunk->rest, &split, &chunk->scratch, &chunk->error);
        if (r == -ENOMEM)
            return r;
        chunk->place = split.text.data;
        if (split.text.size > table->source->row_limit)
            return source_refuse_long_row(table->source, split.text, &chunk->error);
    } while (!is_row(table, &split));

    chunk_took_rows(chunk, split.text.data);
    row->text = split.text;
    row->count = split.count;

    /* Blanks that end a row, or stand before its comment, start no cell. */
    bool loose = table->pads && table->dialect.kind == DELIMITER_BLANKS;

    for (size_t i = loose ? split.filled : split.count; i < table->width; i++)
        row->cells[i] = (struct span){NULL, 0};
    return check_row(table, chunk, &split, r);
}

static int delimited_take(const struct file_table *table, struct chunk *chunk, struct row *row)
{
    struct plain_rules rules = plain_rules(table, chunk);
    const char *start = chunk->rest.data;
    const char *next = table_is_plain(table) && *start != rules.special
                           ? plain_split(rules, start, row->cells, table->width)
                           : NULL;

    if (!next)
        return take_any_row(table, chunk, row);

    struct span last = row->cells[table->width - 1];

    row->text = span_between(start, last.data + last.size);
    row->count = table->width;
    chunk->rest = span_between(next, rules.end);
    chunk_took_rows(chunk, start);
    return 1;
}

const struct format format_delimited = {NULL, delimited_open, delimited_cut, delimited_take};
