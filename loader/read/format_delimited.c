/*
 * CSV, TSV and their kin. Most rows take the fast way, parse_plain_rows; it stops at any row that
 * is out of the ordinary, and parse_any_row, which knows every rule, takes that one.
 */
#include <inttypes.h>

#include "loader/detect/sniff.h"
#include "loader/load/column_map.h"

struct delimited {
    struct dialect dialect;
    size_t width;
    bool plain;
    struct column_map map;
    atomic_bool told_of_escapes;
};

static void note_choices(const struct intake *intake, const struct sniffed *sniffed, uint64_t line)
{
    struct span preamble = scan_trim(sniffed->preamble);
    struct verdict verdict = sniffed->verdict;

    if (preamble.size > 0)
        intake_note(intake, "skipped the title or comments above line %" PRIu64 ": %s", line,
                    excerpt(preamble).text);
    intake_note(intake,
                "line %" PRIu64 " is %s, since %s; to overrule that, write `header %s` in the "
                "schema or put .%sheader. in the file's name",
                line, verdict.header ? "a header" : "data, with no header", verdict.reason,
                verdict.header ? "no" : "yes", verdict.header ? "no" : "");
}

static int map_by_position(struct delimited *delimited, struct intake *intake, struct error *error)
{
    int r = intake_is_bound(intake) ? 0 : intake_bind(intake, NULL, delimited->width, error);
    const struct schema *schema = intake->schema;
    bool keys_alone = intake_deletes(intake) && delimited->width == schema->part_count &&
                      delimited->width < schema->column_count;

    if (r < 0)
        return r;
    column_map_init(&delimited->map, schema, intake->options.change, NULL);
    for (size_t part = 0; keys_alone && part < schema->part_count; part++)
        delimited->map.parts[part] = (uint16_t)part;
    if (!keys_alone)
        delimited->width = schema->column_count;
    return 0;
}

static int map_by_name(struct delimited *delimited, struct intake *intake,
                       const struct sniffed *sniffed, struct arena *arena, struct error *error)
{
    struct span *names = sniffed->sample.cells;
    bool unnamed_key = intake->keyless && !intake_is_bound(intake) && !scan_trim(names[0]).size;
    uint16_t sources[LIMIT_COLUMNS];
    int r = header_clean_names(names, delimited->width, arena, error);

    if (r == 0 && !intake_is_bound(intake))
        r = intake_bind(intake, names, delimited->width, error);
    if (r < 0)
        return r;
    if (unnamed_key) {
        sample_suggest_key(&sniffed->sample, 1, intake);
        return intake_refuse_key(intake, "the header leaves it unnamed", error);
    }

    /* A dictionary that never had names can only take another file's columns in order. */
    if (intake->schema->naming == NAMING_STAND_IN &&
        !header_is_known(intake->schema, names, delimited->width))
        return map_by_position(delimited, intake, error);
    r = header_match(intake, names, delimited->width, sources, error);
    if (r == 0)
        column_map_init(&delimited->map, intake->schema, intake->options.change, sources);
    return r;
}

static int take_header(struct delimited *delimited, struct intake *intake, struct sniffed *sniffed,
                       struct arena *arena, struct error *error)
{
    struct delimited_row row = {0};
    int r = delimited_split(&delimited->dialect, &sniffed->table, &row, NULL, error);

    return r < 0 ? r : map_by_name(delimited, intake, sniffed, arena, error);
}

static int delimited_open(void *state, struct intake *intake, struct preview *preview,
                          struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {.grant = &intake->grant};
    struct delimited *delimited = state;
    struct sniffed sniffed;
    int r = sniff(intake, preview, &arena, &sniffed, error);

    if (r != 0)
        return r;

    struct span above = span_between(preview->text.data, sniffed.table.data);
    uint64_t line = 1 + scan_count_lines(above);

    delimited->dialect = sniffed.dialect;
    delimited->width = sniffed.width;
    if (sniffed.width > 0)
        note_choices(intake, &sniffed, line);
    if (sniffed.width > LIMIT_COLUMNS)
        r = error_set(error, -EBADMSG, "%zu columns are more than the limit of %d", sniffed.width,
                      LIMIT_COLUMNS);
    else if (sniffed.width > 0)
        r = sniffed.verdict.header ? take_header(delimited, intake, &sniffed, &arena, error)
                                   : map_by_position(delimited, intake, error);
    else if (!preview->whole && above.size < preview->text.size - intake->row_limit)
        r = format_refuse_long_row(intake, span_from(preview->text, above.size), error);
    else if (!preview->whole)
        r = error_set(error, -EBADMSG, "no row begins within the limit of %zu KiB",
                      intake->row_limit / KIB);
    if (r < 0)
        return error_prefix(error, r, "line %" PRIu64 ": ", line);
    if (sniffed.width > 0 && intake_may_doubt_key(intake))
        sample_suggest_key(&sniffed.sample, sniffed.verdict.header, intake);
    delimited->plain = sniffed.width > 0 && dialect_is_plain(&sniffed.dialect) &&
                       (sniffed.dialect.kind == DELIMITER_BYTE || delimited->width == 1);
    preview->used = (size_t)(sniffed.table.data - preview->text.data);
    return 0;
}

static size_t delimited_cut(const void *state, struct span text)
{
    const struct delimited *delimited = state;

    return delimited_whole(&delimited->dialect, text);
}

/* What the loop over plain rows needs, in locals that no store to a record can be thought to
 * change. */
struct plain_rules {
    char delimiter, special;
    size_t row_most;
    const char *end;
};

static struct plain_rules plain_rules(const struct delimited *delimited,
                                      const struct intake *intake, const struct chunk *chunk)
{
    const struct dialect *dialect = &delimited->dialect;

    return (struct plain_rules){
        .delimiter = (char)(dialect->kind == DELIMITER_BYTE ? dialect->delimiter : '\n'),
        .special = dialect_special(dialect),
        .row_most = MIN(LIMIT_KEY_SIZE, intake->row_limit),
        .end = chunk->rest.data + chunk->rest.size,
    };
}

/* delimited_split_plain, but NULL also for a row that could be blank or past a limit. */
ALWAYS_INLINE const char *split_plain(struct plain_rules rules, const char *row, struct span *cells,
                                      size_t width)
{
    const char *next =
        delimited_split_plain(row, rules.end, rules.delimiter, rules.special, cells, width);

    if (UNLIKELY(!next || *row == rules.delimiter || (width == 1 && is_space(*row))))
        return NULL;
    return LIKELY((size_t)(next - row) <= rules.row_most) ? next : NULL;
}

/* The hot loop. It writes records for as long as rows are plain and the buffer has room. */
ALWAYS_INLINE void put_plain_rows(const struct column_map *map, const struct plain_rules *given,
                                  size_t width, bool pair, struct chunk *chunk, struct span *cells)
{
    const struct plain_rules rules = *given;
    const char *row = chunk->rest.data, *next;
    char *out = chunk->records.data + chunk->records.size, *end;
    const char *out_end = chunk->records.data + chunk->records.capacity;
    ptrdiff_t overhead = (ptrdiff_t)column_map_overhead(map);
    uint64_t rows = 0;

    while ((next = split_plain(rules, row, cells, width)) &&
           next - row + overhead <= out_end - out &&
           (end = pair ? column_map_put_pair(map, cells, out)
                       : column_map_put_plain(map, cells, out))) {
        out = end;
        row = next;
        rows++;
    }
    chunk->rest = span_between(row, rules.end);
    chunk->records.size = (size_t)(out - chunk->records.data);
    chunk->rows += rows;
}

/* Out of line, so that the loop has the registers to itself and keeps both cells in them. */
static __attribute__((noinline)) void
put_pairs(const struct column_map *map, const struct plain_rules *rules, struct chunk *chunk)
{
    struct span cells[2];

    put_plain_rows(map, rules, ARRAY_SIZE(cells), true, chunk, cells);
}

static void parse_plain_rows(const struct delimited *delimited, const struct plain_rules *rules,
                             struct chunk *chunk, struct span *cells)
{
    const char *start = chunk->rest.data;

    if (delimited->width == 2 && column_map_is_pair(&delimited->map))
        put_pairs(&delimited->map, rules, chunk);
    else
        put_plain_rows(&delimited->map, rules, delimited->width, false, chunk, cells);
    if (chunk->rest.data != start)
        chunk_took_rows(chunk, start);
}

static int refuse_width(const struct delimited *delimited, const struct delimited_row *row,
                        struct error *error)
{
    bool few = row->count < delimited->width, quotes = delimited->dialect.quotes;
    const char *hint = "";

    if (!quotes && memchr(row->text.data, '"', row->text.size))
        hint = "`quotes yes` would read its quotes. ";
    else if (quotes && !few)
        hint = "A cell that holds the delimiter needs quotes. ";

    return error_set(error, -EBADMSG,
                     "too %s cells in %s: %zu, where %zu %s expected. %sSee also "
                     "`delimiter`, `columns`, `skip` and `bad_rows skip`",
                     few ? "few" : "many", excerpt(row->text).text, row->count, delimited->width,
                     delimited->width == 1 ? "is" : "are", hint);
}

static int parse_any_row(const struct delimited *delimited, const struct intake *intake,
                         struct chunk *chunk, struct span *cells)
{
    struct delimited_row row = {.cells = cells, .capacity = delimited->width};
    int r =
        delimited_split(&delimited->dialect, &chunk->rest, &row, &chunk->scratch, &chunk->error);

    if (r == -ENOMEM)
        return r;
    chunk->place = row.text.data;
    if (row.text.size > intake->row_limit)
        return format_refuse_long_row(intake, row.text, &chunk->error);

    /* PostgreSQL ends its data with a line of \. */
    if (row.filled == 0 || (delimited->dialect.escapes && span_equal(row.text, SPAN("\\."))))
        return 0;
    chunk_took_rows(chunk, row.text.data);

    /* To skip a row whose stray quote has run over line ends would lose the rows on them too. */
    if (r < 0)
        return row.open || scan_count_lines(row.text) > 0 ? FORMAT_BROKEN : r;
    if (!delimited_fits(&row, delimited->width))
        return refuse_width(delimited, &row, &chunk->error);
    return column_map_put(&delimited->map, cells, NULL, chunk);
}

/* Takes one row or more, each by the fastest way that suits it. */
static int parse_rows(const struct delimited *delimited, const struct intake *intake,
                      const struct plain_rules *rules, struct chunk *chunk, struct span *cells)
{
    if (!delimited->plain || chunk->rest.data[0] == rules->special)
        return parse_any_row(delimited, intake, chunk, cells);
    if (delimited->map.plain && chunk->records.data)
        parse_plain_rows(delimited, rules, chunk, cells);

    const char *start = chunk->rest.data,
               *next = split_plain(*rules, start, cells, delimited->width);

    if (!next)
        return chunk->rest.size > 0 ? parse_any_row(delimited, intake, chunk, cells) : 0;
    chunk->rest = span_between(next, rules->end);
    chunk_took_rows(chunk, start);
    return column_map_put(&delimited->map, cells, NULL, chunk);
}

/* The first cell that is \N, or NULL. */
static const char *find_null(const struct dialect *dialect, struct span text)
{
    const char *end = text.data + text.size;

    for (const char *at = text.data; (at = memchr(at, '\\', (size_t)(end - at))); at++)
        if (end - at >= 2 && at[1] == 'N' &&
            (at == text.data || is_line_end(at[-1]) || at[-1] == dialect->delimiter) &&
            (end - at == 2 || is_line_end(at[2]) || at[2] == dialect->delimiter))
            return at;
    return NULL;
}

static int tell_of_escapes(struct delimited *delimited, const struct intake *intake,
                           struct chunk *chunk)
{
    if (delimited->dialect.escapes || delimited->told_of_escapes ||
        chunk->rest.size < chunk->text.size)
        return 0;

    const char *null = find_null(&delimited->dialect, chunk->rest);

    if (!null || !chunk->in_turn)
        return null ? FORMAT_AGAIN : 0;
    delimited->told_of_escapes = true;
    intake_note(intake,
                "line %" PRIu64 " has a cell \\N, kept as text; `escapes yes` makes it null",
                chunk_line(chunk, null));
    return 0;
}

static int delimited_parse(void *state, struct intake *intake, struct chunk *chunk)
{
    struct delimited *delimited = state;
    struct plain_rules rules = plain_rules(delimited, intake, chunk);
    struct span cells[LIMIT_COLUMNS];
    int r = tell_of_escapes(delimited, intake, chunk);

    while (r == 0 && chunk->rest.size > 0) {
        if (chunk_is_full(chunk))
            return FORMAT_AGAIN;
        r = parse_rows(delimited, intake, &rules, chunk, cells);
    }
    return r;
}

const struct format format_delimited = {
    .size = sizeof(struct delimited),
    .open = delimited_open,
    .cut = delimited_cut,
    .parse = delimited_parse,
};
