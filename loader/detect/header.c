#include "loader/detect/header.h"

#include <stdio.h>

#include "dict/base/spelling.h"
#include "loader/load/column_map.h"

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

bool header_is_known(const struct schema *schema, const struct span *names, size_t count)
{
    size_t found = 0;

    for (size_t i = 0; i < schema->column_count; i++)
        found += header_find(names, count, span_of(schema->columns[i].name)) < count;
    return schema->naming == NAMING_STAND_IN ? found == schema->column_count : found > 0;
}

static bool is_mentioned(const struct schema *schema, const struct sample *sample)
{
    for (size_t i = 0; i < sample->width; i++)
        if (sample->cells[i].size > 0 && schema_mentions(schema, sample->cells[i]))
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

struct verdict detect_header(const struct intake *intake, const struct sample *sample)
{
    const struct schema *schema = intake->schema;
    bool csv = intake->name.extension == EXTENSION_CSV;

    if (intake->name.header != CHOICE_AUTO)
        return (struct verdict){intake->name.header == CHOICE_YES, .ordered = true,
                                .reason = "the file's name says so"};
    if (intake->reading.header != CHOICE_AUTO)
        return (struct verdict){intake->reading.header == CHOICE_YES, .ordered = true,
                                .reason = "the `header` setting says so"};
    if (intake_is_bound(intake))
        return header_is_known(schema, sample->cells, sample->width)
                   ? (struct verdict){true, .reason = "it names the dictionary's columns"}
                   : (struct verdict){false, .reason = "it does not name the dictionary's columns"};
    if (is_mentioned(schema, sample))
        return (struct verdict){true, .reason = "it has a name that the schema uses"};

    int weight = sample_weigh_header(sample, csv);

    if (weight > 0 || has_stand_ins(sample, csv))
        return (struct verdict){true, .reason = "its cells look like names"};
    if (weight < 0)
        return (struct verdict){false, .reason = "it is shaped like the rows below"};
    if (csv && sample->rows > 1 && sample->width > 1)
        return (struct verdict){true, .presumed = true, .reason = "a .csv file usually has one"};
    return (struct verdict){false, .presumed = true, .reason = "nothing marks it as a header"};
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

static bool is_needed(const struct intake *intake, const struct column *column)
{
    return column->role != ROLE_IGNORED && !(column->role == ROLE_VALUE && intake_deletes(intake));
}

int header_match(const struct intake *intake, const struct span *names, size_t count,
                 uint16_t *sources, struct error *error)
{
    const struct schema *schema = intake->schema;
    bool taken[LIMIT_COLUMNS] = {0};
    size_t unknown = count;

    for (size_t i = 0; i < schema->column_count; i++) {
        struct span name = span_of(schema->columns[i].name);
        size_t index = header_find(names, count, name);
        bool found = index < count && !taken[index];

        if (!found && is_needed(intake, &schema->columns[i]))
            return error_set(error, -EBADMSG,
                             "the header lacks the column %s. If the row is data, write `header "
                             "no`; to pass over it and take the columns in order, `skip 1` as well",
                             excerpt(name).text);
        sources[i] = found ? (uint16_t)index : UNMAPPED;
        if (found)
            taken[index] = true;
        unknown -= found;
    }
    for (size_t index = 0; index < count; index++) {
        if (!taken[index]) {
            intake_note(intake, "ignored %s%s, which the dictionary has no column for",
                        excerpt(names[index]).text, unknown > 1 ? " and others" : "");
            break;
        }
    }
    return 0;
}
