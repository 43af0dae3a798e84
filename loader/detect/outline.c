#include "loader/detect/outline.h"

/* `# text`, `##` or a bare `#`; but `#fff` may be a key. */
static bool is_remark(struct span text)
{
    size_t size = 0;

    while (size < text.size && text.data[size] == '#')
        size++;
    return size > 0 &&
           (size == text.size || text.data[size] == ' ' || is_line_end(text.data[size]));
}

/* Takes the remarks on top, with any between them that a tab indents: alone, `#` could be a key. */
static void skip_remarks(struct span *text)
{
    for (struct span rest = *text; is_remark(rest) || span_starts_with(rest, SPAN("#\t"));) {
        bool remark = is_remark(rest);

        scan_line(&rest);
        if (remark)
            *text = rest;
    }
}

void outline_draw(const struct evidence *evidence, const struct dialect *dialect,
                  struct outline *outline)
{
    struct span text = evidence->text;
    bool above_table = !reading_is_dump(&evidence->source->reading);
    struct error unused;

    outline->count = 0;
    while (text.size > 0 && outline->count < SAMPLE_ROWS) {
        struct delimited_row row = {0};

        if (above_table && is_remark(text)) {
            skip_remarks(&text);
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

size_t outline_count_fitting(const struct outline *outline, size_t first, size_t width)
{
    size_t count = 0;

    for (size_t i = first; i < outline->count; i++)
        count += !outline->faulty[i] && delimited_fits(&outline->rows[i], width);
    return count;
}

size_t outline_usual_width(const struct source *source, const struct outline *outline)
{
    size_t best = source_columns(source), last = 0;
    size_t most = best > 1 ? outline_count_fitting(outline, 0, best) : 0;

    if (most == 0)
        best = 1;
    for (size_t i = 0; i < outline->count; i++) {
        size_t width = outline->rows[i].count;
        size_t count = width > 1 && width != last ? outline_count_fitting(outline, 0, width) : 0;

        if (count > most) {
            best = width;
            most = count;
        }
        last = width;
    }
    return best;
}

/* The first row that has the delimiter, or else the very first. */
static const struct delimited_row *first_split(const struct outline *outline)
{
    for (size_t i = 0; i < outline->count; i++)
        if (outline->rows[i].count > 1)
            return &outline->rows[i];
    return &outline->rows[0];
}

static bool keeps_quotes(const struct source *source, const struct dialect *dialect,
                         const struct outline *outline)
{
    const struct delimited_row *row = first_split(outline);

    if (source->reading.quotes != CHOICE_AUTO)
        return dialect->quotes;
    if (dialect->kind == DELIMITER_BYTE ? dialect->delimiter != '\t'
                                        : source->name.extension == EXTENSION_CSV)
        return true;
    return row->quoted >= row->filled && !outline->faulty[row - outline->rows];
}

static void find_quotes(const struct evidence *evidence, struct dialect *dialect,
                        struct outline *outline)
{
    dialect->quotes = evidence->source->reading.quotes != CHOICE_NO;
    outline_draw(evidence, dialect, outline);
    if (outline->count > 0 && dialect->quotes &&
        !keeps_quotes(evidence->source, dialect, outline)) {
        dialect->quotes = false;
        outline_draw(evidence, dialect, outline);
    }
}

/* Blanks belong to the delimiter if every one has a space after it, or on both sides. */
static void find_padding(const struct evidence *evidence, struct dialect *dialect,
                         struct outline *outline)
{
    size_t spaced = 0, tight = 0, hugged = 0;

    for (size_t i = 0; i < outline->count; i++) {
        /* A title is not held to the table's habits. */
        if (outline->rows[i].filled < 2)
            continue;
        spaced += outline->rows[i].spaced;
        tight += outline->rows[i].tight;
        hugged += outline->rows[i].hugged;

        /* How much of a stream has arrived is chance, so only its first row has a say. */
        if (source_is_question(evidence->source))
            break;
    }
    dialect->padded = spaced > 0 && tight == 0;
    dialect->trim |= dialect->padded && hugged == 0;
    if (!dialect->padded || dialect->trim)
        outline_draw(evidence, dialect, outline);
}

/* In `192.0.2.0/24 ; SBL1` under `comment ;`, what follows is a cell if one is wanted. */
static bool is_marker_needed(const struct source *source, const struct dialect *dialect,
                             const struct outline *outline)
{
    size_t columns = source_columns(source);
    size_t wanted = columns ? columns : source->reading.delimiter_kind == DELIMITER_BYTE ? 2 : 1;

    return dialect->kind == DELIMITER_BYTE && dialect->comment &&
           span_equal(span_of(dialect->comment), (struct span){&dialect->delimiter, 1}) &&
           outline_usual_width(source, outline) < wanted;
}

void outline_fit_dialect(const struct evidence *evidence, struct dialect *dialect,
                         struct outline *outline)
{
    const struct reading *reading = &evidence->source->reading;

    /* Quotes and padding are supposed at first, and dropped unless the rows bear them out. */
    dialect->padded =
        dialect->kind == DELIMITER_BYTE && dialect->delimiter != ' ' && !reading_is_dump(reading);
    dialect->escapes = reading->escapes;
    dialect->trim = reading->trim;
    dialect->comment = reading->comment;
    find_quotes(evidence, dialect, outline);
    if (is_marker_needed(evidence->source, dialect, outline)) {
        dialect->comment_splits = true;
        find_quotes(evidence, dialect, outline);
    }
    if (dialect->padded)
        find_padding(evidence, dialect, outline);
}
