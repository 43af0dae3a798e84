/*
 * Each column votes on the first row. A column of plain words has no shape and abstains. One of
 * figures, addresses or codes votes for a header if it has a word on top, and against one if the
 * top cell is like the rest. A tie goes against: a header taken for a row loses nothing.
 */
#include "loader/detect/vote.h"

#include <ctype.h>

#include "loader/detect/cell_shape.h"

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

/* How many cells below the top pass a test. */
static size_t count_below(const struct sample *sample, size_t column,
                          bool (*test)(struct span cell))
{
    size_t count = 0;

    for (size_t row = 1; row < sample->rows; row++)
        count += test(scan_trim(sample_row(sample, row)[column]));
    return count;
}

static bool is_mostly(const struct sample *sample, size_t column, bool (*test)(struct span cell))
{
    return 2 * count_below(sample, column, test) >= sample->rows;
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

static bool is_year(struct span cell)
{
    return year_of(cell) != 0;
}

/* 2020-01 or 1/22/20, but not -5. */
static bool is_short_date(struct span cell)
{
    size_t digits = count_bytes(cell, isdigit);

    return digits >= strlen("1220") && is_digit(cell.data[0]) && cell.size - digits <= 2 &&
           (memchr(cell.data, '-', cell.size) || memchr(cell.data, '/', cell.size));
}

/* Years in steps, as in `Country,1960,1961` or `Town,2000,2005,2010`, may well be names. */
static bool is_among_years(const struct sample *sample, size_t column)
{
    long years[5] = {0}, *year = &years[2];

    for (size_t i = 0; i < ARRAY_SIZE(years); i++)
        if (column + i >= 2 && column + i - 2 < sample->width)
            years[i] = year_of(sample->cells[column + i - 2]);
    for (size_t i = 0; *year && i <= 2; i++)
        if (years[i] && years[i] != years[i + 1] && years[i] + years[i + 2] == 2 * years[i + 1])
            return true;
    return *year && (labs(year[-1] - *year) == 1 || labs(year[1] - *year) == 1);
}

static bool is_among_dates(const struct sample *sample, size_t column)
{
    const struct span *top = &sample->cells[column];

    return is_short_date(*top) && ((column > 0 && is_short_date(top[-1])) ||
                                   (column + 1 < sample->width && is_short_date(top[1])));
}

/* A host name or path above more of them is one too, unless it ends like `host.name`. */
static enum vote vote_over_addresses(const struct sample *sample, size_t column, struct span top)
{
    bool (*kind)(struct span cell) = is_mostly(sample, column, is_path) ? is_path : is_host_name;
    const char *dot = memrchr(top.data, '.', top.size);

    if (!is_mostly(sample, column, kind))
        return VOTE_NONE;
    if (!kind(top))
        return is_address_name(top) ? VOTE_HEADER : VOTE_NONE;
    return dot && is_address_name(span_between(dot + 1, top.data + top.size)) ? VOTE_NONE
                                                                              : VOTE_DATA;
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
    if (below.shape == SHAPE_WORD && (list || count_below(sample, column, is_usual_name) > 0))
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
    enum vote address = vote_over_addresses(sample, column, top);

    if (is_missing_value(top) && below.shape == SHAPE_FIGURE)
        return VOTE_MAYBE_DATA;
    if (shape == SHAPE_NOTHING)
        return csv && top.size == 0 && sample->rows > 1 ? vote_of_empty(sample, column, below)
                                                        : VOTE_NONE;
    if (is_repeated_below(sample, column))
        return VOTE_MAYBE_DATA;
    if (shares_its_sign(sample, column))
        return VOTE_DATA;
    if (address != VOTE_NONE)
        return address;
    if (is_usual_name(top))
        return vote_of_usual_name(sample, column, below, list);
    if (is_among_years(sample, column))
        return below.shape == SHAPE_FIGURE && !is_mostly(sample, column, is_year) ? VOTE_HEADER
                                                                                  : VOTE_MAYBE_DATA;
    if (is_among_dates(sample, column) && below.shape == SHAPE_FIGURE &&
        count_below(sample, column, is_short_date) == 0)
        return VOTE_HEADER;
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

int vote_on_header(const struct sample *sample, bool csv)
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

bool vote_on_second_header(const struct sample *sample)
{
    struct sample below = {sample_row(sample, 1), sample->rows - 1, sample->width};
    size_t names = 0;

    for (size_t column = 0; below.rows > 1 && column < below.width; column++) {
        enum vote vote = vote_of(&below, column, false);

        if (vote == VOTE_DATA || (vote != VOTE_HEADER && is_never_a_name(below.cells[column])))
            return false;
        names += vote == VOTE_HEADER;
    }
    return names > 0;
}

bool vote_is_close(const struct sample *sample)
{
    for (size_t column = 1; sample->rows > 1 && column < sample->width; column++) {
        struct span top = sample->cells[column];

        if ((is_year(top) && !is_mostly(sample, column, is_year)) ||
            (is_short_date(top) && !is_mostly(sample, column, is_short_date)))
            return shape_of(sample->cells[0]) == SHAPE_WORD;
    }
    return false;
}
