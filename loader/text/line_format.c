#include "loader/text/line_format.h"

const struct line_format *const line_formats[] = {
    &line_hosts, &line_adblock, &line_postmap, &line_properties, &line_checksums, NULL,
};

size_t line_format_cell(const struct line_format *format, const struct schema *schema,
                        size_t column)
{
    struct span name = span_of(schema->columns[column].name);

    if (schema_fills(schema, &schema->columns[column]))
        return format->width;

    /* Unless a setting says otherwise, the format's key goes to the first column. */
    if (!schema->key_declared || schema_least_columns(schema) == 1)
        return column == 0 ? format->key : column <= format->key ? column - 1 : column;
    for (size_t cell = 0; cell < format->width; cell++)
        if (spelling_alike(name, span_of(format->columns[cell])))
            return cell;
    return column;
}
