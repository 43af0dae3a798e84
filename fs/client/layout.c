#include "fs/client/layout.h"

#include "dict/base/digits.h"
#include "loader/detect/file_name.h"
#include "loader/detect/header.h"
#include "loader/detect/key_name.h"

enum status layout_set_delimiter(struct layout_options *options, const char *value)
{
    static const struct {
        const char *word;
        enum delimiter_kind kind;
    } words[] = {
        {"tab", DELIMITER_BYTE}, {"\\t", DELIMITER_BYTE},  {"space", DELIMITER_BLANKS},
        {" ", DELIMITER_BLANKS}, {"none", DELIMITER_NONE},
    };

    for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
        if (strcmp(value, words[i].word) == 0) {
            options->delimiter_kind = words[i].kind;
            options->delimiter = words[i].kind == DELIMITER_BLANKS ? ' ' : '\t';
            return STATUS_DONE;
        }
    }
    if (strlen(value) != 1 || *value == '"' || is_line_end(*value))
        return complain(STATUS_MISUSED, "a delimiter is one character, tab, space or none, not %s",
                        excerpt(span_of(value)).text);
    options->delimiter_kind = DELIMITER_BYTE;
    options->delimiter = *value;
    return STATUS_DONE;
}

static struct dialect dialect_of(const struct schema *schema, enum delimiter_kind kind,
                                 char delimiter)
{
    bool tabs = kind == DELIMITER_BYTE && delimiter == '\t';

    return (struct dialect){
        .kind = kind,
        .delimiter = delimiter,
        .quotes = kind == DELIMITER_BYTE && !tabs,
        .escapes = tabs && reading_has_escapes(schema),
    };
}

static bool splits_first_row(const struct dialect *dialect, struct span text)
{
    struct delimited_row row = {.capacity = 0};
    struct error ignored;

    return delimited_split(dialect, &text, &row, NULL, &ignored) == 0 && row.count > 1;
}

/* The first that splits the first row. Commas that could be decimal come last. */
static char guess_delimiter(const struct schema *schema, const char *file_name, struct span text)
{
    bool csv = file_name_parse(file_name).extension == EXTENSION_CSV;
    struct span rest = text;
    bool decimal = delimited_commas_are_decimal(scan_line(&rest));

    for (const char *at = decimal ? "\t;|," : csv ? ",;\t|" : "\t,;|"; *at; at++) {
        struct dialect dialect = dialect_of(schema, DELIMITER_BYTE, *at);

        if (splits_first_row(&dialect, text))
            return *at;
    }
    return csv ? ',' : '\t';
}

static bool is_padded(struct dialect dialect, struct span text)
{
    struct delimited_row row = {0};
    struct error unused;

    dialect.padded = true;
    delimited_split(&dialect, &text, &row, NULL, &unused);
    return row.spaced > 0 && row.tight == 0;
}

struct dialect layout_dialect(const struct layout_options *options, const struct schema *schema,
                              const char *file_name, struct span text)
{
    while (text.size > 0 && is_line_end(*text.data))
        text = span_from(text, 1);

    struct dialect dialect =
        options->delimiter_kind == DELIMITER_AUTO
            ? dialect_of(schema, DELIMITER_BYTE, guess_delimiter(schema, file_name, text))
            : dialect_of(schema, options->delimiter_kind, options->delimiter);

    dialect.padded = dialect.quotes && is_padded(dialect, text);
    return dialect;
}

static enum status place_by_options(struct layout *layout, const struct layout_options *options,
                                    const struct schema *schema, const struct delimited_row *first,
                                    bool *named)
{
    if (options->on_count != probe_width(schema))
        return complain(STATUS_MISUSED, "a lookup takes %zu column(s), but --on gives %zu",
                        probe_width(schema), options->on_count);

    for (size_t part = 0; part < options->on_count; part++) {
        const char *column = options->on[part];
        uint64_t number;

        if (!digits_parse(span_of(column), &number)) {
            number = header_find(first->cells, first->count, span_of(column)) + 1;
            if (number > first->count || options->header == CHOICE_NO)
                return complain(STATUS_MISUSED, "no column is named %s; the first row is %s",
                                excerpt(span_of(column)).text, excerpt(first->text).text);
            *named = true;
        } else if (number == 0 || number > LIMIT_COLUMNS) {
            return complain(STATUS_MISUSED, "columns are numbered from 1 to %d", LIMIT_COLUMNS);
        } else if (number <= first->count) {
            *named |= key_name_fit(&(struct source){.schema = schema}, part,
                                   first->cells[number - 1]) > 0;
        }
        layout->places[part] = (size_t)number - 1;
    }
    return STATUS_DONE;
}

static enum status place_by_schema(struct layout *layout, const struct layout_options *options,
                                   const struct schema *schema, const struct delimited_row *first,
                                   bool *named)
{
    size_t width = probe_width(schema);

    for (size_t part = 0; options->header != CHOICE_NO && part < width; part++) {
        layout->places[part] =
            key_name_find(&(struct source){.schema = schema}, part, first->cells, first->count);
        *named |= layout->places[part] < first->count;
    }
    for (size_t part = 0; part < width; part++) {
        if (!*named)
            layout->places[part] = part;
        else if (layout->places[part] == first->count)
            return complain(
                STATUS_MISUSED, "no column is named %s; give the columns with --on",
                excerpt(span_of(key_name(&(struct source){.schema = schema}, part))).text);
    }
    return STATUS_DONE;
}

enum status layout_find(struct layout *layout, const struct layout_options *options,
                        const struct schema *schema, const struct delimited_row *first)
{
    bool named = false;
    enum status status = options->on_count
                             ? place_by_options(layout, options, schema, first, &named)
                             : place_by_schema(layout, options, schema, first, &named);

    if (options->header == CHOICE_YES || (options->header == CHOICE_AUTO && named))
        layout->header_width = first->count;
    for (size_t part = 0; status == STATUS_DONE && part < probe_width(schema); part++)
        if (layout->places[part] >= first->count && options->delimiter_kind != DELIMITER_BLANKS)
            status = complain(STATUS_MISUSED, "the first row has no column %zu: %s",
                              layout->places[part] + 1, excerpt(first->text).text);
    return status;
}
