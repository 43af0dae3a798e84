#include "loader/detect/header.h"

#include <ctype.h>
#include <stdio.h>

#include "loader/detect/cell_shape.h"
#include "loader/detect/key_name.h"
#include "loader/detect/vote.h"

size_t header_find_exactly(const struct span *names, size_t count, struct span name)
{
    size_t index = 0;

    while (index < count && !span_equal(names[index], name))
        index++;
    return index;
}

size_t header_find(const struct span *names, size_t count, struct span name)
{
    size_t exact = header_find_exactly(names, count, name);

    for (size_t index = 0; exact == count && index < count; index++)
        if (spelling_alike(names[index], name))
            return index;
    return exact;
}

bool header_is_known(const struct source *source, const struct span *names, size_t count)
{
    const struct schema *schema = source->schema;
    size_t found = 0;

    for (size_t i = 0; i < schema->column_count; i++)
        found += header_find(names, count, span_of(schema->columns[i].name)) < count;
    if (schema->naming != NAMING_STAND_IN)
        return found > 0;
    return found >= schema_least_columns(schema) ||
           (source->purpose == PURPOSE_UPDATE && found == count && found > schema->part_count);
}

bool header_is_expected(const struct source *source, const struct span *names, size_t count)
{
    /* A dictionary without columns has no name for its key, but a CSV query has a header. */
    if (source_is_question(source) && source->schema->column_count == 0)
        return source->name.extension == EXTENSION_CSV;
    if (source_is_question(source))
        return key_names_found(source, names, count) > 0;
    if (source_columns(source))
        return header_is_known(source, names, count);
    for (size_t i = 0; i < count; i++)
        if (names[i].size > 0 && schema_mentions(source->schema, names[i]))
            return true;
    return false;
}

/* The header of an export from a dictionary whose columns were never named. */
static bool has_stand_ins(const struct sample *sample, bool csv)
{
    uint64_t number;

    if (csv && sample->rows > 1 && sample->width <= 2 && span_equal(sample->cells[0], SPAN("key")))
        return sample->width == 1 || span_equal(sample->cells[1], SPAN("value"));

    for (size_t i = 0; i < sample->width; i++)
        if (!span_starts_with(sample->cells[i], SPAN("c")) ||
            !digits_parse(span_from(sample->cells[i], 1), &number) || number != i + 1)
            return false;
    return sample->width > 1;
}

struct verdict detect_header(const struct source *source, const struct sample *sample)
{
    bool csv = source->name.extension == EXTENSION_CSV;

    if (source->name.header != CHOICE_AUTO)
        return (struct verdict){source->name.header == CHOICE_YES, .ordered = true,
                                .reason = "the file's name says so"};
    if (source->reading.header != CHOICE_AUTO)
        return (struct verdict){source->reading.header == CHOICE_YES, .ordered = true,
                                .reason = "the `header` setting says so"};
    if (header_is_expected(source, sample->cells, sample->width))
        return (struct verdict){true, .reason = source_columns(source)
                                                    ? "it names the dictionary's columns"
                                                    : "it has a name that the schema uses"};
    if (source_columns(source) || source_is_question(source))
        return (struct verdict){false, .reason = "it does not name the dictionary's columns"};

    int weight = vote_on_header(sample, csv);

    if (weight > 0 || has_stand_ins(sample, csv))
        return (struct verdict){true, .reason = "its cells look like names"};
    if (weight < 0)
        return (struct verdict){false, .reason = "it is shaped like the rows below"};
    if (csv && sample->rows > 1 && sample->width > 1)
        return (struct verdict){true, .presumed = true, .reason = "a .csv file usually has one"};
    return (struct verdict){false, .presumed = true, .reason = "nothing marks it as a header"};
}

static size_t count_usual_names(const struct sample *sample)
{
    size_t count = 0;

    for (size_t i = 0; i < sample->width; i++)
        count += is_usual_name(scan_trim(sample->cells[i]));
    return count;
}

/* Short, and not the pieces of a sentence that has commas. */
static bool could_be_names(const struct sample *comment)
{
    for (size_t i = 0; i < comment->width; i++) {
        struct span cell = comment->cells[i];

        if (cell.size == 0 || cell.data[0] == ' ' || is_never_a_name(cell) ||
            count_bytes(cell, isblank) > (comment->width > 1 ? 2 : 0))
            return false;
    }
    return true;
}

/* A comment may use one of a dictionary's names by chance, but hardly all. */
static bool names_every_column(const struct source *source, const struct sample *comment)
{
    for (size_t i = 0; i < MIN(source_columns(source), schema_least_columns(source->schema)); i++) {
        struct span name = span_of(source->schema->columns[i].name);

        if (header_find(comment->cells, comment->width, name) == comment->width)
            return false;
    }
    return true;
}

bool header_is_commented(const struct source *source, const struct sample *comment,
                         const struct sample *sample, struct verdict verdict)
{
    if ((verdict.ordered && !verdict.header) ||
        header_is_expected(source, sample->cells, sample->width))
        return false;
    if (header_is_expected(source, comment->cells, comment->width))
        return names_every_column(source, comment);

    /* Otherwise only to save a first row that would be taken for the header without evidence. */
    if (!verdict.header || !(verdict.ordered || verdict.presumed) ||
        comment->width != sample->width || !could_be_names(comment))
        return false;

    int weight = vote_on_header(sample, source->name.extension == EXTENSION_CSV);

    return weight < 0 ||
           (weight == 0 && count_usual_names(comment) > 0 && count_usual_names(sample) == 0);
}

int header_clean_names(struct span *names, size_t count, struct arena *arena, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        struct span stem = names[i] = scan_trim(names[i]);
        const size_t suffix_most = sizeof("_1024");
        char *name = NULL;

        for (size_t n = stem.size ? 2 : i + 1;
             !names[i].size || header_find_exactly(names, i, names[i]) < i; n++) {
            if (!name && !(name = arena_alloc(arena, stem.size + suffix_most)))
                return error_memory(error);

            char *end = mempcpy(name, stem.data, stem.size);

            end += snprintf(end, suffix_most, "%c%zu", stem.size ? '_' : 'c', n);
            names[i] = span_between(name, end);
        }
    }
    return 0;
}
