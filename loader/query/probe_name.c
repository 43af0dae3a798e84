#include "loader/query/probe_name.h"

#include "dict/type/type.h"
#include "loader/text/scan.h"

const char *probe_name(const struct schema *schema, size_t part)
{
    return schema->parts[part]->name;
}

unsigned probe_name_fit(const struct schema *schema, size_t part, struct span name)
{
    const struct column *column = schema->parts[part];
    const char *type = column->type->addresses ? type_ip.name : column->type->name;

    /* The best comes first. A point is no column of the dictionary, so it has several. */
    const char *known[] = {column->name, schema->parts[schema->part_count - 1]->name, type,
                           "point"};
    unsigned count = part < schema->key_count ? 1 : ARRAY_SIZE(known);

    name = scan_trim(name);
    for (unsigned i = 0; i < count; i++) {
        struct span wanted = scan_trim(span_of(known[i]));

        if (wanted.size == name.size && strncasecmp(wanted.data, name.data, name.size) == 0)
            return 2 * (count - i) + span_equal(wanted, name);
    }
    return 0;
}

size_t probe_name_find(const struct schema *schema, size_t part, const struct span *names,
                       size_t count)
{
    size_t found = count;
    unsigned best = 0;

    for (size_t i = 0; i < count; i++) {
        unsigned fit = names[i].data ? probe_name_fit(schema, part, names[i]) : 0;

        if (fit > best) {
            best = fit;
            found = i;
        }
    }
    return found;
}
