/*
 * Each column votes on the first row. A column of plain words has no shape and abstains. One of
 * figures, addresses or codes votes for a header if it has a word on top, and against one if the
 * top cell is like the rest. A tie goes against: a header taken for a row loses nothing.
 */
#include "loader/detect/sample.h"

#include <ctype.h>
#include <stdio.h>

#include "loader/text/scan.h"

enum shape {
    SHAPE_NOTHING, /* empty, or a word for that */
    SHAPE_WORD,
    SHAPE_FIGURE, /* has a digit: a number, date, id or address */
    SHAPE_LINK,   /* a mail address, URL or path */
    SHAPE_TRUTH,
    SHAPE_UPPER, /* capitals alone */
    SHAPE_LOWER, /* up to three small letters */
    SHAPES,
};

enum vote {
    VOTE_NONE,
    VOTE_HEADER,
    VOTE_DATA,
    VOTE_MAYBE_DATA, /* counts only if no column votes for a header */
    VOTES,
};

/* The cells of one column that share a shape. */
struct profile {
    size_t count;
    size_t shortest, longest;
    enum shape shape;
    bool lettered;
};

int sample_init(struct sample *sample, size_t rows, size_t width, struct arena *arena,
                struct error *error)
{
    const size_t alignment = _Alignof(struct span);
    char *room = arena_alloc(arena, rows * width * sizeof(struct span) + alignment);

    if (!room)
        return error_memory(error);
    *sample = (struct sample){(void *)(room + -(uintptr_t)room % alignment), .width = width};
    for (size_t i = 0; i < rows * width; i++)
        sample->cells[i] = SPAN("");
    return 0;
}

/* Whether a list of words, each followed by a space, has this one in any letter case. */
static bool is_among(struct span word, const char *list)
{
    for (const char *end; (end = strchr(list, ' ')); list = end + 1)
        if ((size_t)(end - list) == word.size && strncasecmp(list, word.data, word.size) == 0)
            return true;
    return false;
}

static bool is_usual_name(struct span cell)
{
    struct span suffix = span_from(cell, cell.size - MIN(cell.size, strlen("_id")));

    return is_among(suffix, "_id ") ||
           is_among(cell, "id key code name value val label title description type category "
                          "count date time timestamp email url ip address country city word "
                          "price amount total status user username sku uuid hash ");
}

static size_t count_bytes(struct span cell, int (*is_wanted)(int byte))
{
    size_t count = 0;

    for (size_t i = 0; i < cell.size; i++)
        count += (uint8_t)cell.data[i] < 0x80 && is_wanted(cell.data[i]);
    return count;
}

static enum shape shape_of(struct span cell)
{
    size_t digits = count_bytes(cell, isdigit);
    bool spaced = memchr(cell.data, ' ', cell.size);

    if (cell.size == 0 || is_among(cell, "- ? n/a #n/a nan null none unknown \\n "))
        return SHAPE_NOTHING;
    if (!spaced && (cell.data[0] == '/' || memchr(cell.data + 1, '@', cell.size - 1) ||
                    memmem(cell.data, cell.size, "://", strlen("://"))))
        return SHAPE_LINK;
    if (digits > 0 && (!spaced || digits >= count_bytes(cell, isalpha)))
        return SHAPE_FIGURE;
    if (count_bytes(cell, isupper) == cell.size && !is_among(cell, "true false "))
        return SHAPE_UPPER;
    if (is_among(cell, "true false yes no "))
        return SHAPE_TRUTH;
    return cell.size <= 3 && count_bytes(cell, islower) == cell.size ? SHAPE_LOWER : SHAPE_WORD;
}

static bool is_never_a_name(struct span cell)
{
    enum shape shape = shape_of(cell);

    return shape == SHAPE_LINK || (shape == SHAPE_FIGURE && count_bytes(cell, isalpha) == 0);
}

/* The shape of nine in ten of a column's cells below the top, or SHAPE_WORD if they have none. */
static struct profile profile_of(const struct sample *sample, size_t column)
{
    struct profile profiles[SHAPES] = {0};
    size_t filled = 0;

    for (size_t row = 1; row < sample->rows; row++) {
        struct span cell = scan_trim(sample_row(sample, row)[column]);
        enum shape shape = shape_of(cell);
        struct profile *profile = &profiles[shape];

        profile->shape = shape;
        profile->shortest = profile->count++ ? MIN(profile->shortest, cell.size) : cell.size;
        profile->longest = MAX(profile->longest, cell.size);
        profile->lettered |= count_bytes(cell, isalpha) > 0;
        filled += shape != SHAPE_NOTHING;
    }
    for (enum shape shape = SHAPE_FIGURE; shape < SHAPES; shape++) {
        struct profile profile = profiles[shape];
        bool code = shape == SHAPE_UPPER || shape == SHAPE_LOWER;

        if (profile.count > 0 && 10 * profile.count >= 9 * filled &&
            (!code || profile.shortest == profile.longest))
            return profile;
    }
    return (struct profile){.shape = SHAPE_WORD};
}

static bool is_repeated_below(const struct sample *sample, size_t column)
{
    for (size_t row = 1; row < sample->rows; row++)
        if (span_equal(sample_row(sample, row)[column], sample->cells[column]))
            return true;
    return false;
}

/* Whether half of a column's cells have the shape and size of its top one. */
static bool is_common_below(const struct sample *sample, size_t column)
{
    struct span top = sample->cells[column];
    size_t count = 0;

    for (size_t row = 1; row < sample->rows; row++) {
        struct span cell = sample_row(sample, row)[column];

        count += cell.size == top.size && shape_of(cell) == shape_of(top);
    }
    return count > 0 && 2 * count >= sample->rows - 1;
}

/* Whether any cell below the top passes a test. */
static bool has_below(const struct sample *sample, size_t column, bool (*test)(struct span cell))
{
    for (size_t row = 1; row < sample->rows; row++)
        if (test(scan_trim(sample_row(sample, row)[column])))
            return true;
    return false;
}

/* As `#fff` does with `#000`. */
static bool shares_its_sign(const struct sample *sample, size_t column)
{
    struct span top = sample->cells[column], sign = {top.data, 1};

    for (size_t row = 1; row < sample->rows; row++)
        if (!span_starts_with(sample_row(sample, row)[column], sign))
            return false;
    return sample->rows > 1 && count_bytes(sign, ispunct) == 1;
}

static long year_of(struct span cell)
{
    char text[sizeof("2000")] = {0};

    if (cell.size != strlen("2000") || count_bytes(cell, isdigit) != cell.size)
        return 0;
    memcpy(text, cell.data, cell.size);

    long year = strtol(text, NULL, 10);

    return year >= 1800 && year < 2200 ? year : 0;
}

/* Years side by side, as in `Country,1960,1961`, may well be names. */
static bool is_among_years(const struct sample *sample, size_t column)
{
    long year = year_of(sample->cells[column]);

    return year && ((column > 0 && year_of(sample->cells[column - 1]) == year - 1) ||
                    (column + 1 < sample->width && year_of(sample->cells[column + 1]) == year + 1));
}

static bool is_year(struct span cell)
{
    return year_of(cell) != 0;
}

static enum vote vote_over_figures(struct span top, enum shape shape, struct profile below,
                                   bool list)
{
    bool like_in_size = top.size >= below.shortest && top.size <= below.longest;
    bool stands_out = !below.lettered || 2 * top.size < below.shortest;

    if (shape != SHAPE_FIGURE && like_in_size && below.lettered &&
        count_bytes(top, isxdigit) == top.size)
        return VOTE_MAYBE_DATA;
    if (shape != SHAPE_FIGURE)
        return stands_out || !list ? VOTE_HEADER : VOTE_NONE;

    /* A name may have digits: `ipv4` over addresses, `sha256` over hashes. */
    if (count_bytes(top, isalpha) >= count_bytes(top, isdigit) &&
        count_bytes(top, isxdigit) < top.size && stands_out)
        return VOTE_HEADER;
    return like_in_size || (is_never_a_name(top) && !is_year(top)) ? VOTE_DATA : VOTE_MAYBE_DATA;
}

/* A .csv file may leave its row numbers unnamed, but no other column. */
static enum vote vote_of_empty(const struct sample *sample, size_t column, struct profile below)
{
    if (column == 0)
        return below.shape == SHAPE_FIGURE && !below.lettered ? VOTE_HEADER : VOTE_NONE;
    return below.count + 1 == sample->rows ? VOTE_MAYBE_DATA : VOTE_NONE;
}

static enum vote vote_of_usual_name(const struct sample *sample, size_t column,
                                    struct profile below, bool list)
{
    struct span top = scan_trim(sample->cells[column]);

    /* `ID` over `DE` and `FR` could be either, so there the other columns decide. */
    if (shape_of(top) == below.shape && top.size == below.longest)
        return VOTE_MAYBE_DATA;

    /* In a list of words, or of settings, it is just one more. */
    if (below.shape == SHAPE_WORD && (list || has_below(sample, column, is_usual_name)))
        return VOTE_NONE;
    return VOTE_HEADER;
}

static enum vote vote_of(const struct sample *sample, size_t column, bool csv)
{
    struct span top = scan_trim(sample->cells[column]);
    enum shape shape = shape_of(top);
    struct profile below = profile_of(sample, column);
    bool coded = shape == SHAPE_UPPER || shape == SHAPE_FIGURE;
    bool list = !csv && sample->width == 1;

    if (shape == SHAPE_NOTHING)
        return csv && top.size == 0 && sample->rows > 1 ? vote_of_empty(sample, column, below)
                                                        : VOTE_NONE;
    if (is_repeated_below(sample, column))
        return VOTE_MAYBE_DATA;
    if (shares_its_sign(sample, column))
        return VOTE_DATA;
    if (is_usual_name(top))
        return vote_of_usual_name(sample, column, below, list);
    if (is_among_years(sample, column))
        return below.shape == SHAPE_FIGURE && below.longest < top.size ? VOTE_HEADER
                                                                       : VOTE_MAYBE_DATA;
    if (below.shape == SHAPE_WORD)
        return is_never_a_name(top) || (coded && is_common_below(sample, column)) ? VOTE_MAYBE_DATA
                                                                                  : VOTE_NONE;
    if (below.shape == SHAPE_FIGURE)
        return vote_over_figures(top, shape, below, list);
    if (below.shape == SHAPE_LOWER && shape == SHAPE_LOWER)
        return csv || top.size != below.longest ? VOTE_MAYBE_DATA : VOTE_DATA;
    if (shape == below.shape)
        return shape != SHAPE_UPPER || top.size == below.longest ? VOTE_DATA : VOTE_NONE;

    /* A few short words in a row are chance, not a code. */
    if (shape == SHAPE_FIGURE || (below.shape == SHAPE_LOWER && below.count < 4))
        return VOTE_NONE;
    return VOTE_HEADER;
}

int sample_weigh_header(const struct sample *sample, bool csv)
{
    size_t votes[VOTES] = {0}, usual = 0;

    for (size_t column = 0; column < sample->width; column++) {
        votes[vote_of(sample, column, csv)]++;
        usual += is_usual_name(scan_trim(sample->cells[column]));
    }

    /* One row below shows little of a shape, and none shows nothing. */
    if (sample->rows == 1)
        return csv ? usual >= MIN(sample->width, 2) && !votes[VOTE_MAYBE_DATA]
                   : usual >= MAX(sample->width, 2);
    if (sample->rows == 2 && !csv && usual == 0 && votes[VOTE_HEADER] < sample->width)
        return 0;
    if (votes[VOTE_HEADER] > votes[VOTE_DATA] ||
        (votes[VOTE_HEADER] == votes[VOTE_DATA] && vote_of(sample, 0, csv) == VOTE_HEADER &&
         is_usual_name(scan_trim(sample->cells[0]))))
        return 1;
    return votes[VOTE_DATA] + votes[VOTE_MAYBE_DATA] > 0 ? -1 : 0;
}

static size_t count_different(const struct sample *sample, size_t first, size_t column)
{
    size_t count = 0;

    for (size_t row = first; row < sample->rows; row++) {
        struct span cell = sample_row(sample, row)[column];
        size_t earlier = first;

        while (earlier < row && !span_equal(sample_row(sample, earlier)[column], cell))
            earlier++;
        count += earlier == row && cell.size > 0;
    }
    return count;
}

void sample_suggest_key(const struct sample *sample, size_t first, struct intake *intake)
{
    const struct schema *schema = intake->schema;
    size_t best = 0, most = 0;

    for (size_t column = 1; column < MIN(sample->width, schema->column_count); column++) {
        size_t count = count_different(sample, first, column);

        if (count > most) {
            best = column;
            most = count;
        }
    }
    if (best == 0)
        return;

    const char *name = schema->columns[best].name;
    const char *quote = strpbrk(name, " #") ? "\"" : "";

    snprintf(intake->suggestion.text, sizeof(intake->suggestion.text), "%s%s%s", quote, name,
             quote);
}
