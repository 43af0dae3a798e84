#include "loader/query/plan.h"

#include "loader/detect/key_name.h"
#include "loader/detect/question.h"
#include "loader/query/reply.h"
#include "loader/write/render.h"

static void *allocate(struct plan *plan, size_t count, size_t size)
{
    char *room = arena_alloc(&plan->arena, (count + 1) * size);

    return room ? room + -(uintptr_t)room % size : NULL;
}

/* The `index`th column that can be added, or NULL. An answer by an index has the key too. */
static const struct column *offered(const struct plan *plan, size_t index)
{
    const struct schema *schema = plan->schema;

    index += plan->source->by ? 0 : schema->part_count;
    return index < schema->part_count + schema->value_count ? schema_shown(schema, index) : NULL;
}

static const struct column *find_value(const struct plan *plan, struct span name)
{
    const struct column *found = NULL, *column;

    for (size_t i = 0; (column = offered(plan, i)); i++) {
        struct span own = span_of(column->name);

        if (span_equal(own, name) || (!found && spelling_alike(own, name)))
            found = column;
    }
    return found;
}

static int refuse_value(const struct plan *plan, struct span name, struct error *error)
{
    struct suggestion nearest = {.wrong = name};

    for (size_t i = 0; offered(plan, i); i++)
        suggestion_offer(&nearest, offered(plan, i)->name);
    if (!nearest.word)
        return error_set(error, -EINVAL, "the dictionary is a set, with no values to choose from");
    return error_set(error, -EINVAL, "the dictionary has no value column %s; the nearest is %s",
                     excerpt(name).text, excerpt(span_of(nearest.word)).text);
}

static int choose_values(struct plan *plan, struct span list, struct error *error)
{
    for (bool more = true; more;) {
        /* A name may itself have commas. */
        const char *comma = find_value(plan, list) ? NULL : memchr(list.data, ',', list.size);
        struct span name = comma ? span_between(list.data, comma) : list;

        if (!(plan->values[plan->value_count++] = find_value(plan, name)))
            return refuse_value(plan, name, error);
        more = comma;
        list = span_from(list, name.size + more);
    }
    return 0;
}

static int name_values(struct plan *plan, struct error *error)
{
    struct span prefix = span_of(plan->options->prefix ?: "");

    for (size_t i = 0; i < MAX(plan->value_count, 1); i++) {
        const char *own = plan->value_count ? plan->values[i]->name : "found";
        char *name = arena_alloc(&plan->arena, prefix.size + strlen(own) + 1);

        if (!name)
            return error_memory(error);
        stpcpy(mempcpy(name, prefix.data, prefix.size), own);
        plan->names[i] = name;
    }
    return 0;
}

static int check_options(const struct plan *plan, struct error *error)
{
    const struct join_options *options = plan->options;

    if (options->only_hits && options->only_misses)
        return error_set(error, -EINVAL, "only the hits or only the misses can be kept, not both");
    if (options->on_count > 0 && options->on_count != plan->width)
        return error_set(error, -EINVAL, "a lookup takes %zu column(s), but --on gives %zu",
                         plan->width, options->on_count);
    for (size_t part = 0; part < options->on_count; part++)
        if (key_name_number(plan->source, part) > LIMIT_COLUMNS || !strcmp(options->on[part], "0"))
            return error_set(error, -EINVAL, "columns are numbered from 1 to %d", LIMIT_COLUMNS);
    return 0;
}

int plan_init(struct plan *plan, const struct source *source, const struct join_options *options,
              struct error *error)
{
    const struct schema *schema = source->schema;
    size_t most =
        1 + (options->values ? strlen(options->values) : schema->part_count + schema->value_count);

    *plan = (struct plan){
        .options = options,
        .source = source,
        .schema = schema,
        .width = key_name_count(source),
        .keep_hits = !options->only_misses,
        .keep_misses = !options->only_hits,
        .miss.grant = source->grant,
        .arena.grant = source->grant,
    };
    plan->values = allocate(plan, most, sizeof(*plan->values));
    plan->names = allocate(plan, most, sizeof(*plan->names));
    plan->places = allocate(plan, plan->width, sizeof(*plan->places));
    if (plan->arena.failed)
        return error_memory(error);

    /* A file without rows never says where its key is. */
    for (size_t part = 0; part < plan->width; part++)
        plan->places[part] = part;
    for (size_t i = 0; !options->values && offered(plan, i); i++)
        if (offered(plan, i) != source->by)
            plan->values[plan->value_count++] = offered(plan, i);

    int r = check_options(plan, error);

    if (r == 0 && options->values)
        r = choose_values(plan, span_of(options->values), error);
    return r < 0 ? r : name_values(plan, error);
}

void plan_free(struct plan *plan)
{
    buffer_free(&plan->miss);
    arena_free(&plan->arena);
}

struct cell plan_cell(const struct plan *plan, size_t index, const struct hit *hit,
                      struct arena *scratch)
{
    const struct schema *schema = plan->schema;
    const struct column *column = plan->values[index];
    struct cell cell = row_cell(schema, column, hit, scratch);

    for (size_t part = 0; column_is_part(column) && part < schema->part_count; part++)
        if (schema->parts[part] == column && hit_mark(hit) & MARK_JSON_KEY(part))
            cell.kind = cell.kind == CELL_NUMBER ? CELL_JSON_NUMBER : CELL_JSON;
    return cell;
}

static int refuse_column(const struct plan *plan, const struct candidate *best, size_t part,
                         struct error *error)
{
    const struct source *source = plan->source;
    struct excerpt name = excerpt(span_of(key_name(source, part))), row = excerpt(best->first.text);

    if (source->purpose == PURPOSE_QUERY)
        return error_set(error, -EBADMSG,
                         "%s has no column %s for the key; without a header, put the key first "
                         "and .noheader. in the query's name",
                         row.text, name.text);
    if (plan->places[part] < LIMIT_COLUMNS)
        return error_set(error, -EINVAL, "the first row has no column %zu: %s",
                         plan->places[part] + 1, row.text);
    return error_set(error, -EINVAL, "no column is named %s; the first row is %s%s", name.text,
                     row.text, source->on_count ? "" : ", so give the columns with --on");
}

/* A query's table has the key's names, or nothing but its columns. A join's starts with them. */
static int place_key(struct plan *plan, const struct candidate *best, struct error *error)
{
    const struct source *source = plan->source;
    const struct sample *first = &best->sample;
    bool csv = source->purpose == PURPOSE_QUERY && source->name.extension == EXTENSION_CSV;
    bool by_name = best->verdict.header && key_names_found(source, first->cells, first->width) > 0;

    by_name |= csv && source->name.header != CHOICE_NO && best->first.count != plan->width;
    for (size_t part = 0; part < plan->width; part++) {
        size_t number = key_name_number(source, part), *place = &plan->places[part];

        *place = number ? number - 1 : part;
        if (!number && (by_name || source->on_count)) {
            *place = key_name_find(source, part, first->cells, first->width);
            *place = *place < first->width && best->verdict.header ? *place : LIMIT_COLUMNS;
        }
        if (*place == LIMIT_COLUMNS ||
            (*place >= best->first.count && best->dialect.kind != DELIMITER_BLANKS &&
             (csv || source->purpose == PURPOSE_JOIN)))
            return refuse_column(plan, best, part, error);
    }
    return 0;
}

/* Values are quoted if the rows may be, and otherwise escaped as in TSV. */
static void choose_notation(struct plan *plan, const struct dialect *dialect)
{
    char own = (char)(dialect->kind == DELIMITER_BYTE     ? dialect->delimiter
                      : dialect->kind == DELIMITER_BLANKS ? ' '
                                                          : '\t');
    char separator = (char)(plan->options->output_delimiter ?: own);
    bool quotes = separator == own ? dialect->quotes && !plan->list : separator != '\t';

    plan->notation = quotes ? notation_csv : *render_tsv_notation(plan->schema);
    plan->notation.separator = separator;
    plan->odd_separator = quotes && !strchr(",;|\t", separator);
    plan->redelimits = separator != own;
    plan->input = *dialect;
}

static const char *advise_on_list(const struct file_table *table, const struct candidate *best)
{
    struct span line = best->first.text;

    for (const char *at = ",;|"; best->rows > 1 && best->split == 0 && *at; at++)
        if (memchr(line.data, *at, line.size))
            return "each line was taken whole. For a table, name the file .csv, or give it a "
                   "header that names the key";
    return table->advice && best->rows > 1 ? "each line was taken whole; a key ends at a tab"
                                           : NULL;
}

static void shape_rows(struct plan *plan, struct file_table *table, const struct candidate *best)
{
    const struct source *source = plan->source;
    bool csv = source->purpose == PURPOSE_QUERY && source->name.extension == EXTENSION_CSV;

    plan->fills = (best->verdict.header || csv) && table->dialect.kind == DELIMITER_BYTE;
    plan->keeps_blanks = table->keeps_blanks = source->purpose == PURPOSE_JOIN;
    table->pads = true;
    table->cuts = !plan->fills;
    for (size_t part = 0; !plan->list && part < plan->width; part++)
        table->width = MAX(table->width, plan->places[part] + 1);
    if (plan->list) {
        plan->advice = advise_on_list(table, best);
        table->dialect = (struct dialect){.kind = DELIMITER_NONE};
    }
}

static int open_delimited(struct plan *plan, struct file_table *table,
                          const struct heading *heading, struct buffer *out, struct error *error)
{
    const struct sniffed *sniffed = &heading->sniffed;
    const struct candidate *best = &sniffed->best;
    const struct source *source = plan->source;
    int r = best->rows > 0 ? place_key(plan, best, error) : 0;

    if (r < 0)
        return r;
    plan->list = sniffed->list;
    plan->second_format = question_second_format(source, sniffed);
    plan->has_second =
        plan->width > 0 &&
        (question_second_dialect(source, sniffed, &plan->second) || plan->second_format);
    table->dialect.width = plan->second.width = 0; /* no cell takes the rest of the line */
    choose_notation(plan, &table->dialect);
    shape_rows(plan, table, best);
    if (plan->keeps_blanks && plan->keep_hits && plan->keep_misses &&
        !scan_trim(sniffed->preamble).size)
        for (uint64_t line = scan_count_lines(sniffed->preamble); line > 0; line--)
            buffer_put_byte(out, '\n');
    if (best->verdict.header)
        reply_header(plan, best->header, out);
    return 0;
}

static int open_json(struct plan *plan, const struct file_table *table, struct error *error)
{
    const struct join_options *options = plan->options;
    int misuse = options->purpose == PURPOSE_JOIN ? -EINVAL : -EBADMSG;

    plan->notation = notation_json;
    if (options->output_delimiter)
        return error_set(error, misuse, "the input is JSON, which has no delimiter to change");
    for (size_t part = 0; part < options->on_count; part++)
        if (key_name_number(plan->source, part))
            return error_set(error, misuse, "the input is JSON, so --on takes the name of a field");
    if (table->width > 0 && plan->width != 1)
        return error_set(error, misuse, "a lookup takes %zu fields, so each row must be an object",
                         plan->width);
    return 0;
}

int plan_open(struct plan *plan, struct file_table *table, const struct heading *heading,
              struct buffer *out, struct error *error)
{
    int r = table->format == &format_json ? open_json(plan, table, error)
                                          : open_delimited(plan, table, heading, out, error);

    if (r < 0)
        return r;
    reply_miss(plan, &plan->miss);
    return plan->miss.failed || out->failed ? error_memory(error) : 0;
}
