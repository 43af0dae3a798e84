#include "loader/detect/candidate.h"

#define TITLES_MOST 16

/* The rows of the preview that are not blank, without their cells. */
struct outline {
    size_t count;
    struct delimited_row rows[SAMPLE_ROWS];
    bool faulty[SAMPLE_ROWS];
    bool above_blank[SAMPLE_ROWS];
};

bool candidate_expects(const struct intake *intake, size_t width)
{
    const struct schema *schema = intake->schema;

    return width == schema->column_count || (intake_deletes(intake) && width == schema->part_count);
}

/* `# text`, `##` or a bare `#`; but `#fff` may be a key. */
static bool is_remark(struct span text)
{
    size_t size = 0;

    while (size < text.size && text.data[size] == '#')
        size++;
    return size > 0 &&
           (size == text.size || text.data[size] == ' ' || is_line_end(text.data[size]));
}

static void draw_outline(const struct evidence *evidence, const struct dialect *dialect,
                         struct outline *outline)
{
    struct span text = evidence->text;
    bool above_table = true;
    struct error unused;

    outline->count = 0;
    while (text.size > 0 && outline->count < SAMPLE_ROWS) {
        struct delimited_row row = {0};

        if (above_table && is_remark(text)) {
            scan_line(&text);
            continue;
        }

        bool faulty = delimited_split(dialect, &text, &row, NULL, &unused) < 0;

        if (row.open && !evidence->whole && outline->count > 0)
            break;
        if (outline->count > 0 && row.filled == 0)
            outline->above_blank[outline->count - 1] = true;
        if (row.filled == 0)
            continue;
        above_table &= row.filled == 1 && dialect->kind != DELIMITER_NONE;
        outline->faulty[outline->count] = faulty;
        outline->above_blank[outline->count] = false;
        outline->rows[outline->count++] = row;
    }
}

static size_t count_fitting(const struct outline *outline, size_t first, size_t width)
{
    size_t count = 0;

    for (size_t i = first; i < outline->count; i++)
        count += !outline->faulty[i] && delimited_fits(&outline->rows[i], width);
    return count;
}

/* The width, above 1 if any row's is, that fits most rows. The dictionary's own wins a tie. */
static size_t usual_width(const struct intake *intake, const struct outline *outline)
{
    size_t best = intake->schema->column_count, last = 0;
    size_t most = best > 1 ? count_fitting(outline, 0, best) : 0;

    if (most == 0)
        best = 1;
    for (size_t i = 0; i < outline->count; i++) {
        size_t width = outline->rows[i].count;
        size_t count = width > 1 && width != last ? count_fitting(outline, 0, width) : 0;

        if (count > most) {
            best = width;
            most = count;
        }
        last = width;
    }
    return best;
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

static int take_sample(const struct evidence *evidence, const struct outline *outline,
                       struct candidate *candidate, struct error *error)
{
    const struct intake *intake = evidence->intake;
    size_t rows = intake_is_bound(intake) && !intake_may_doubt_key(intake)
                      ? 1
                      : outline->count - candidate->titles;
    size_t width = MIN(outline->rows[candidate->titles].count, LIMIT_COLUMNS);
    struct sample *sample = &candidate->sample;
    int r = sample_init(sample, rows, width, evidence->arena, error);

    for (size_t taken = 0; r == 0 && taken < rows; taken++) {
        struct span text = outline->rows[candidate->titles + taken].text;

        /* A copy of the first row, as in files joined with cat, says nothing about it. */
        if (taken > 0 && width > 1 && span_equal(text, outline->rows[candidate->titles].text))
            continue;

        struct delimited_row row = {.cells = sample_row(sample, sample->rows), .capacity = width};

        if (delimited_split(&candidate->dialect, &text, &row, evidence->arena, error) == -ENOMEM)
            return -ENOMEM;
        for (size_t i = 0; i < width; i++)
            if (!row.cells[i].data)
                row.cells[i] = SPAN("");
        sample->rows++;
    }
    if (r == 0)
        candidate->verdict = detect_header(intake, sample);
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

static int find_table(const struct evidence *evidence, const struct outline *outline,
                      struct candidate *candidate, struct error *error)
{
    candidate->width = usual_width(evidence->intake, outline);
    candidate->titles = count_titles(outline, candidate->width);

    int r = take_sample(evidence, outline, candidate, error);

    if (r == 0 && candidate->titles > 0 && !titles_are_credible(outline, candidate)) {
        candidate->titles = 0;
        r = take_sample(evidence, outline, candidate, error);
    }
    candidate->first = outline->rows[candidate->titles];
    candidate->table =
        span_between(candidate->first.text.data, evidence->text.data + evidence->text.size);
    candidate->rows = outline->count - candidate->titles;
    candidate->fitting = count_fitting(outline, candidate->titles, candidate->width);
    candidate->split = candidate->used = 0;
    for (size_t i = candidate->titles; i < outline->count; i++) {
        candidate->split += outline->rows[i].count > 1;
        candidate->used = MAX(candidate->used, outline->rows[i].filled);
    }
    return r;
}

/* The first row that has the delimiter, or else the very first. */
static const struct delimited_row *first_split(const struct outline *outline)
{
    for (size_t i = 0; i < outline->count; i++)
        if (outline->rows[i].count > 1)
            return &outline->rows[i];
    return &outline->rows[0];
}

static bool keeps_quotes(const struct intake *intake, const struct dialect *dialect,
                         const struct outline *outline)
{
    const struct delimited_row *row = first_split(outline);

    if (intake->reading.quotes != CHOICE_AUTO)
        return dialect->quotes;
    if (dialect->kind == DELIMITER_BYTE ? dialect->delimiter != '\t'
                                        : intake->name.extension == EXTENSION_CSV)
        return true;
    return row->quoted >= row->filled && !outline->faulty[row - outline->rows];
}

static bool keeps_padding(const struct outline *outline)
{
    size_t spaced = 0, tight = 0;

    for (size_t i = 0; i < outline->count; i++) {
        /* A title is not held to the table's habits. */
        if (outline->rows[i].filled > 1) {
            spaced += outline->rows[i].spaced;
            tight += outline->rows[i].tight;
        }
    }
    return spaced > 0 && tight == 0;
}

/* Blanks also lie within the last cell, so the narrowest row shows how many columns there are. */
static size_t width_under_blanks(const struct intake *intake, const struct outline *outline)
{
    const struct schema *schema = intake->schema;
    size_t least = SIZE_MAX;

    for (size_t i = 0; i < outline->count; i++)
        if (outline->rows[i].filled > 1)
            least = MIN(least, outline->rows[i].filled);
    if (!intake_is_bound(intake))
        return least == SIZE_MAX ? 1 : least;
    return intake_deletes(intake) && outline->rows[0].filled <= schema->part_count
               ? schema->part_count
               : schema->column_count;
}

int candidate_measure(const struct evidence *evidence, struct candidate *candidate,
                      struct error *error)
{
    const struct intake *intake = evidence->intake;
    const struct reading *reading = &intake->reading;
    struct dialect *dialect = &candidate->dialect;
    struct outline outline;

    /* Quotes and padding are supposed at first, and dropped unless the rows bear them out. */
    dialect->quotes = reading->quotes != CHOICE_NO;
    dialect->padded = dialect->kind == DELIMITER_BYTE && dialect->delimiter != ' ';
    dialect->escapes = reading->escapes;
    dialect->trim = reading->trim;
    dialect->comment = reading->comment;
    draw_outline(evidence, dialect, &outline);
    if (outline.count > 0 && dialect->quotes && !keeps_quotes(intake, dialect, &outline)) {
        dialect->quotes = false;
        draw_outline(evidence, dialect, &outline);
    }
    if (dialect->padded && !keeps_padding(&outline)) {
        dialect->padded = false;
        draw_outline(evidence, dialect, &outline);
    }
    if (outline.count == 0)
        return 0;

    int r = find_table(evidence, &outline, candidate, error);

    if (r < 0 || dialect->kind != DELIMITER_BLANKS)
        return r;

    bool named =
        candidate->verdict.header && intake_is_bound(intake) && !candidate->verdict.ordered;

    dialect->width = named ? candidate->first.filled : width_under_blanks(intake, &outline);
    draw_outline(evidence, dialect, &outline);
    return outline.count > 0 ? find_table(evidence, &outline, candidate, error) : 0;
}
