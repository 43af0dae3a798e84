#include "loader/detect/key_name.h"

#include "loader/text/scan.h"

size_t key_name_number(const struct source *source, size_t part)
{
    uint64_t number;

    return source->on_count && digits_parse(span_of(source->on[part]), &number) ? number : 0;
}

static bool is_named_by_user(const struct source *source, size_t part)
{
    return source->on_count && !key_name_number(source, part);
}

const char *key_name(const struct source *source, size_t part)
{
    return is_named_by_user(source, part) ? source->on[part] : key_name_column(source, part)->name;
}

unsigned key_name_fit(const struct source *source, size_t part, struct span name)
{
    const struct schema *schema = source->schema;
    const struct type *type = key_name_column(source, part)->type;

    /* The best comes first. A point is no column of the dictionary, so it has several. */
    const char *known[] = {key_name(source, part), schema->parts[schema->part_count - 1]->name,
                           type->addresses ? type_ip.name : type->name, "point"};
    unsigned count = source->by || part < schema->key_count || is_named_by_user(source, part)
                         ? 1
                         : ARRAY_SIZE(known);

    name = scan_trim(name);
    for (unsigned i = 0; i < count; i++) {
        struct span wanted = scan_trim(span_of(known[i]));

        if (spelling_alike(wanted, name))
            return 2 * (count - i) + span_equal(wanted, name);
    }
    return 0;
}

size_t key_name_find(const struct source *source, size_t part, const struct span *names,
                     size_t count)
{
    size_t found = count, number = key_name_number(source, part);
    unsigned best = 0;

    for (size_t i = 0; i < count; i++) {
        unsigned fit = number && i + 1 != number ? 0 : key_name_fit(source, part, names[i]);

        if (fit > best) {
            best = fit;
            found = i;
        }
    }
    return found;
}

size_t key_names_found(const struct source *source, const struct span *names, size_t count)
{
    size_t found = 0;

    for (size_t part = 0; part < key_name_count(source); part++)
        found += key_name_find(source, part, names, count) < count;
    return found;
}
