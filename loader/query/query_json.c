/* A JSON Lines query: each line is an object, which has the key in fields and gains the values. */
#include "loader/query/query_format.h"

#include "loader/query/probe_name.h"

/* NULL data if the field is absent or null. Of two with one name the later counts, as is usual. */
static struct span find_field(const struct schema *schema, size_t part,
                              const struct json_object *object)
{
    struct span text = {NULL, 0};
    unsigned best = 1;

    for (size_t i = 0; i < object->count; i++) {
        unsigned fit = probe_name_fit(schema, part, object->members[i].name);

        if (fit >= best) {
            best = fit;
            text = object->members[i].text;
        }
    }
    return text;
}

static int add_object(const struct question *question, struct sheet *sheet, struct span line,
                      struct error *error)
{
    struct span after = line;
    bool keyed = true;
    int r = json_object_read(&sheet->object, &after, error);

    if (r < 0)
        return r;
    if (scan_past_space(after).size > 0)
        return error_set(error, -EBADMSG, "a line must be one JSON object, but %s follows it",
                         excerpt(after).text);

    for (size_t part = 0; keyed && part < question->width; part++) {
        struct span text = find_field(question->schema, part, &sheet->object);

        keyed = text.data;

        /* The probe must outlive the object. */
        sheet->texts[part] = (struct span){arena_copy(&sheet->scratch, text), text.size};
        if (!sheet->texts[part].data)
            return error_memory(error);
    }

    /* The values go before the closing brace. A lone brace tells that they need no comma. */
    line = span_between(line.data, after.data - 1);
    return sheet_add(sheet, question, sheet->object.count ? line : scan_trim(line), keyed, error);
}

static int json_read(const struct question *question, struct sheet *sheet, struct error *error)
{
    while (sheet->rest.size > 0 && sheet->count < SHEET_LINES) {
        struct span rest = sheet->rest, line = scan_line(&rest);
        int r = scan_past_space(line).size ? add_object(question, sheet, line, error) : 0;

        if (r < 0)
            return r;
        sheet->rest = rest;
    }
    return 0;
}

const struct query_format query_json = {
    .notation = &notation_json,
    .dialect.kind = DELIMITER_NONE,
    .read = json_read,
};
