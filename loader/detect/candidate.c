#include "loader/detect/candidate.h"

#include "loader/detect/outline.h"

#define TITLES_MOST 16

/* Only a first load needs to see the cells of a wider table below its first row. */
#define NARROW 16

bool candidate_expects(const struct source *source, size_t width)
{
    const struct schema *schema = source->schema;

    return width == schema->column_count || width == schema_least_columns(schema) ||
           (source_deletes(source) && width == schema->part_count);
}

/* The rows on top that could be a title: of one cell, or narrow and set apart by a blank line. */
static size_t count_titles(const struct outline *outline, size_t width)
{
    size_t titles = 0;

    for (size_t i = 0; i + 1 < outline->count && i < TITLES_MOST; i++) {
        const struct delimited_row *row = &outline->rows[i];

        if (row->filled >= width || (row->filled > 1 && row->count >= width))
            break;
        if (outline->above_blank[i] || (row->filled == 1 && titles == i))
            titles = i + 1;
    }
    return titles;
}

/* Adds a row to a sample that has room for it. */
static int add_row(struct sample *sample, const struct dialect *dialect, struct span text,
                   struct arena *arena, struct error *error)
{
    struct delimited_row row = {.cells = sample_row(sample, sample->rows++),
                                .capacity = sample->width};

    if (delimited_split(dialect, &text, &row, arena, error) == -ENOMEM)
        return -ENOMEM;
    for (size_t i = 0; i < sample->width; i++)
        if (!row.cells[i].data)
            row.cells[i] = SPAN("");
    return 0;
}

/* The candidate's first row, and those of the outline from `next` on. */
static int take_sample(const struct evidence *evidence, const struct outline *outline, size_t next,
                       struct candidate *candidate, struct error *error)
{
    const struct source *source = evidence->source;
    struct span top = candidate->first.text;
    size_t width = MIN(candidate->first.count, LIMIT_COLUMNS);
    bool first_load = source_may_doubt_key(source) || !source->schema->column_count;
    size_t end =
        width <= NARROW || (first_load && !source_is_question(source)) ? outline->count : next;
    struct sample *sample = &candidate->sample;
    int r = sample_init(sample, 1 + end - next, width, evidence->arena, error);

    if (r == 0)
        r = add_row(sample, &candidate->dialect, top, evidence->arena, error);

    /* A copy of the first row, as in files joined with cat, says nothing about it. */
    for (; r == 0 && next < end; next++)
        if (width == 1 || !span_equal(outline->rows[next].text, top))
            r = add_row(sample, &candidate->dialect, outline->rows[next].text, evidence->arena,
                        error);
    return r;
}

static int judge_first_row(const struct evidence *evidence, const struct outline *outline,
                           struct candidate *candidate, struct error *error)
{
    candidate->first = outline->rows[candidate->titles];

    int r = take_sample(evidence, outline, candidate->titles + 1, candidate, error);

    if (r == 0)
        candidate->verdict = detect_header(evidence->source, &candidate->sample);
    return r;
}

/* A short row at the top must not vanish as a title, so a header or a blank line has to follow. */
static bool titles_are_credible(const struct outline *outline, const struct candidate *candidate)
{
    struct verdict verdict = candidate->verdict;
    struct span top = outline->rows[0].text;
    bool wordy = memchr(top.data, ' ', top.size), undelimited = true, single_cells = true;

    for (size_t i = 0; i < candidate->titles; i++) {
        undelimited &= outline->rows[i].count == 1;
        single_cells &= outline->rows[i].filled == 1;
    }
    if (outline->rows[candidate->titles].filled < 2)
        return false;
    if (verdict.header && !verdict.presumed)
        return true;
    if (!single_cells || outline->count <= 2 * candidate->titles)
        return false;
    if (outline->above_blank[candidate->titles - 1])
        return undelimited || wordy;
    return undelimited && wordy && verdict.header;
}

static void count_rows(const struct reading *reading, const struct outline *outline,
                       struct candidate *candidate)
{
    candidate->rows = outline->count - candidate->titles;
    candidate->fitting = candidate->split = candidate->used = 0;
    for (size_t i = candidate->titles; i < outline->count; i++) {
        const struct delimited_row *row = &outline->rows[i];

        candidate->fitting += !outline->faulty[i] &&
                              (row->count >= candidate->width || reading->pad_short_rows) &&
                              (row->filled <= candidate->width || reading->cut_long_rows);
        candidate->split += row->count > 1;
        candidate->used = MAX(candidate->used, row->filled);
    }
}

static int find_table(const struct evidence *evidence, const struct outline *outline,
                      struct candidate *candidate, struct error *error)
{
    const struct reading *reading = &evidence->source->reading;

    candidate->width = outline_usual_width(evidence->source, outline);
    candidate->titles = reading_is_dump(reading) ? 0 : count_titles(outline, candidate->width);

    int r = judge_first_row(evidence, outline, candidate, error);

    if (r == 0 && candidate->titles > 0 && !titles_are_credible(outline, candidate)) {
        candidate->titles = 0;
        r = judge_first_row(evidence, outline, candidate, error);
    }
    candidate->table = candidate->body =
        span_between(candidate->first.text.data, evidence->text.data + evidence->text.size);
    candidate->header = candidate->verdict.header ? candidate->first.text : SPAN("");
    if (candidate->verdict.header) {
        candidate->body = span_from(candidate->table, candidate->header.size);
        scan_line(&candidate->body);
    }
    count_rows(reading, outline, candidate);
    return r;
}

/* Blanks also lie within the last cell, so the narrowest row shows how many columns there are. */
static size_t width_under_blanks(const struct source *source, const struct outline *outline)
{
    const struct schema *schema = source->schema;
    size_t least = SIZE_MAX;

    for (size_t i = 0; i < outline->count; i++)
        if (outline->rows[i].filled > 1)
            least = MIN(least, outline->rows[i].filled);
    if (!source_columns(source))
        return least == SIZE_MAX ? 1 : least;
    if (source_deletes(source) && outline->rows[0].filled <= schema->part_count)
        return schema->part_count;

    /* A further word could be a time, but only if a setting has asked for such a column. */
    return schema->given[SETTING_EXPIRES] && least != SIZE_MAX && least >= schema->column_count
               ? schema->column_count
               : schema_least_columns(schema);
}

static int split_by_blanks(const struct evidence *evidence, struct outline *outline,
                           struct candidate *candidate, struct error *error)
{
    const struct source *source = evidence->source;
    bool named = candidate->verdict.header && source_columns(source) && !candidate->verdict.ordered;

    candidate->dialect.width =
        named ? candidate->first.filled : width_under_blanks(source, outline);
    outline_draw(evidence, &candidate->dialect, outline);
    return outline->count > 0 ? find_table(evidence, outline, candidate, error) : 0;
}

/* Whether reading quotes makes sense of rows, as it does of a table that a spreadsheet saved. */
static bool needs_quotes(const struct outline *plain, const struct outline *quoted, size_t width)
{
    size_t doubled = 0;

    for (size_t i = 0; i < quoted->count; i++) {
        const struct delimited_row *row = &quoted->rows[i];

        if (quoted->faulty[i] || (!row->quoted && memchr(row->text.data, '"', row->text.size)))
            return false;
        doubled += row->doubled;
    }
    return doubled > 0 || plain->count - outline_count_fitting(plain, 0, width) >
                              quoted->count - outline_count_fitting(quoted, 0, width);
}

static bool has_cell_in_quotes(const struct sample *sample)
{
    for (const struct span *cell = sample->cells; cell < sample_row(sample, sample->rows); cell++)
        if (cell->size > 1 && cell->data[0] == '"' && cell->data[cell->size - 1] == '"')
            return true;
    return false;
}

/* Spreadsheets save TSV with a header, and quote just the cells that need it. */
static int find_sparing_quotes(const struct evidence *evidence, struct outline *outline,
                               struct candidate *candidate, struct error *error)
{
    struct dialect dialect = candidate->dialect;
    struct outline quoted;

    dialect.quotes = true;
    outline_draw(evidence, &dialect, &quoted);
    if (needs_quotes(outline, &quoted, candidate->width)) {
        candidate->dialect = dialect;
        *outline = quoted;
    } else {
        candidate->dialect.doubled = true;
        candidate->kept_quotes = has_cell_in_quotes(&candidate->sample);
    }
    return find_table(evidence, outline, candidate, error);
}

/* A line without the marker that makes it a comment, or NULL data if it has none. */
static struct span uncomment(const struct dialect *dialect, struct span line)
{
    struct span marker = span_of(dialect->comment ? dialect->comment : "#");

    if (!span_starts_with(line, marker))
        marker = SPAN("#");
    if (!span_starts_with(line, marker))
        return (struct span){NULL, 0};
    while (span_starts_with(line, marker))
        line = span_from(line, marker.size);
    while (span_starts_with(line, SPAN(" ")))
        line = span_from(line, 1);
    return line;
}

/* Makes a comment the header if it is one, and then returns 1. */
static int try_comment(const struct evidence *evidence, const struct outline *outline,
                       struct span line, struct candidate *candidate, struct error *error)
{
    struct span text = uncomment(&candidate->dialect, line);
    struct delimited_row row = {0};
    struct sample comment;

    if (text.size == 0 || delimited_split(&candidate->dialect, &text, &row, NULL, error) < 0 ||
        row.count < candidate->width || row.count > LIMIT_COLUMNS)
        return 0;
    if (sample_init(&comment, 1, row.count, evidence->arena, error) < 0 ||
        add_row(&comment, &candidate->dialect, row.text, evidence->arena, error) < 0)
        return -ENOMEM;
    if (!header_is_commented(evidence->source, &comment, &candidate->sample, candidate->verdict))
        return 0;

    /* With no space after its marker, as in #id,url, the header was taken for the first row. */
    bool is_first = line.data == candidate->table.data;

    candidate->body = candidate->table;
    if (is_first)
        scan_line(&candidate->body);
    candidate->table = span_between(line.data, candidate->table.data + candidate->table.size);
    candidate->header = line;
    candidate->first = row;
    candidate->used = MAX(candidate->used, row.filled);
    candidate->verdict = (struct verdict){true, .reason = "it is a comment that names the columns"};
    return take_sample(evidence, outline, candidate->titles + is_first, candidate, error) ?: 1;
}

/* Tries the first row, and then the lines above it from the nearest on. */
static int find_commented_header(const struct evidence *evidence, const struct outline *outline,
                                 struct candidate *candidate, struct error *error)
{
    struct span above = span_between(evidence->text.data, candidate->table.data);
    struct span rest = candidate->table, line = scan_line(&rest);
    int r = 0;

    if (!candidate->verdict.ordered || candidate->verdict.header) {
        struct verdict verdict = candidate->verdict;

        candidate->verdict = (struct verdict){0}; /* so that only a known name counts */
        r = try_comment(evidence, outline, line, candidate, error);
        candidate->verdict = r ? candidate->verdict : verdict;
    }
    for (size_t tried = 0; r == 0 && above.size > 0 && tried < TITLES_MOST; tried++) {
        size_t start = scan_whole_lines((struct span){above.data, above.size - 1});

        rest = span_from(above, start);
        above.size = start;
        r = try_comment(evidence, outline, scan_line(&rest), candidate, error);
    }
    return MIN(r, 0);
}

int candidate_measure(const struct evidence *evidence, struct candidate *candidate,
                      struct error *error)
{
    const struct source *source = evidence->source;
    struct dialect *dialect = &candidate->dialect;
    struct outline outline;

    outline_fit_dialect(evidence, dialect, &outline);
    if (outline.count == 0)
        return 0;

    int r = find_table(evidence, &outline, candidate, error);

    if (r == 0 && dialect->kind == DELIMITER_BLANKS && !source->reading.cut_long_rows)
        r = split_by_blanks(evidence, &outline, candidate, error);
    if (r == 0 && dialect->kind == DELIMITER_BYTE && candidate->verdict.header &&
        !dialect->quotes && !dialect->escapes && source->reading.quotes == CHOICE_AUTO)
        r = find_sparing_quotes(evidence, &outline, candidate, error);
    if (r == 0 && outline.count > 0 && !reading_is_dump(&source->reading))
        r = find_commented_header(evidence, &outline, candidate, error);
    return r;
}
