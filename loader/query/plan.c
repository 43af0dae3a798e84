#include "loader/query/plan.h"

#include "loader/detect/file_name.h"
#include "loader/write/render.h"

static const struct query_format *format_of(enum extension extension)
{
    static const struct query_format *const formats[] = {
        [EXTENSION_CSV] = &query_csv,
        [EXTENSION_JSON] = &query_json,
        [EXTENSION_JSON_LINES] = &query_json,
    };

    return extension < ARRAY_SIZE(formats) && formats[extension] ? formats[extension]
                                                                 : &query_plain;
}

static void put_membership(const struct question *question, bool member, struct buffer *out)
{
    buffer_put_byte(out, question->notation.separator);
    if (question->notation.objects)
        notation_put_name(&question->notation, reply_name(question->schema, 0), out);
    buffer_put_byte(out, member ? '1' : '0');
}

static void put_ending(const struct notation *notation, struct buffer *out)
{
    if (notation->objects)
        buffer_put_byte(out, '}');
    buffer_put_byte(out, '\n');
}

/* A default is any text, but in a column of numbers one that is a number needs no quotes. */
static void put_default(const struct notation *notation, const struct column *column,
                        struct buffer *out)
{
    CLEANUP(arena_free) struct arena scratch = {.grant = out->grant};
    struct cell cell = CELL_EMPTY;
    struct error ignored;

    buffer_put_byte(out, notation->separator);
    if (notation->objects)
        notation_put_name(notation, column->name, out);
    if (!column->fallback.data ||
        (notation->objects &&
         column_parse(column, column->fallback, &scratch, &cell, &ignored) == 0))
        notation_put_cell(notation, column, cell, false, out);
    else
        notation_put_text(notation, column->fallback, out);
}

static void put_miss(const struct question *question, struct buffer *out)
{
    const struct schema *schema = question->schema;

    if (question->keep_hits && schema->value_count == 0)
        put_membership(question, false, out);
    for (size_t i = 0; question->keep_hits && i < schema->value_count; i++)
        put_default(&question->notation, schema->values[i], out);
    put_ending(&question->notation, out);
}

int question_init(struct question *question, const struct schema *schema, const char *file_name,
                  struct grant *grant, struct error *error)
{
    struct file_name name = file_name_parse(file_name);
    const struct query_format *format = format_of(name.extension);

    *question = (struct question){
        .format = format,
        .schema = schema,
        .width = probe_width(schema),
        .keep_hits = !strcasestr(file_name, ".misses"),
        .keep_misses = !strcasestr(file_name, ".hits"),
        .header = name.header,
        .notation = format->notation ? *format->notation : *render_tsv_notation(schema),
        .dialect = format->dialect,
        .places.grant = grant,
        .miss.grant = grant,
    };
    if (!question->keep_hits && !question->keep_misses)
        return error_set(error, -EINVAL, "a query's name cannot have both .hits and .misses");
    return 0;
}

void question_free(struct question *question)
{
    buffer_free(&question->places);
    buffer_free(&question->miss);
}

/* Every line of such a file would quietly miss. */
static int refuse_foreign(struct span text, struct error *error)
{
    static const struct {
        const char *magic, *what;
    } foreign[] = {
        {"\x1f\x8b", "compressed with gzip"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd"},
        {"\xff\xfe", "in UTF-16"},
        {"\xfe\xff", "in UTF-16"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(foreign); i++)
        if (span_starts_with(text, span_of(foreign[i].magic)))
            return error_set(error, -EBADMSG, "a query must be plain UTF-8, but this one is %s",
                             foreign[i].what);
    return 0;
}

int question_open(struct question *question, struct span *text, struct buffer *out,
                  struct error *error)
{
    int r = refuse_foreign(*text, error);

    if (span_starts_with(*text, UTF8_BOM))
        *text = span_from(*text, UTF8_BOM.size);
    if (r == 0 && question->format->open) {
        while (text->size > 0 && is_line_end(*text->data))
            *text = span_from(*text, 1);
        if (delimited_whole(&question->dialect, *text) == 0)
            return 0;
        r = question->format->open(question, text, out, error);
    }
    if (r < 0)
        return r;
    put_miss(question, &question->miss);
    return question->miss.failed || out->failed ? error_memory(error) : 1;
}

/* Most texts are short, and a copy of fixed size needs no call. Both sides have slack for it. */
ALWAYS_INLINE void put_short(struct buffer *out, struct span text)
{
    char *room = buffer_extend(out, text.size);

    if (LIKELY(room && text.size <= SLACK))
        memcpy(room, text.data, SLACK);
    else if (room)
        memcpy(room, text.data, text.size);
}

ALWAYS_INLINE void put_hit(const struct question *question, const struct hit *hit,
                           const struct cell *first, struct buffer *out)
{
    const struct schema *schema = question->schema;
    ARENA_ON_STACK(scratch, out->grant);

    if (schema->value_count == 0)
        put_membership(question, true, out);
    for (size_t i = 0; i < schema->value_count; i++) {
        const struct column *column = schema->values[i];

        buffer_put_byte(out, question->notation.separator);
        notation_put_field(&question->notation, column,
                           i ? hit_value(hit, column->slot, &scratch) : *first, false, out);
    }
    out->failed |= scratch.failed;
    put_ending(&question->notation, out);
}

/* In an object that has no fields, the first value follows no comma. */
ALWAYS_INLINE struct span miss_after(const struct question *question, struct span line)
{
    bool first = question->notation.objects && question->keep_hits && line.size == 1;

    return span_from(buffer_span(&question->miss), first);
}

size_t question_answer(const struct question *question, const struct sheet *sheet, size_t next,
                       size_t enough, struct buffer *out)
{
    for (; next < sheet->count && out->size < enough; next++) {
        const struct hit *hit = &sheet->hits[next];

        if (!(hit->shard ? question->keep_hits : question->keep_misses))
            continue;
        put_short(out, sheet->lines[next]);
        if (hit->shard)
            put_hit(question, hit, &sheet->firsts[next], out);
        else
            put_short(out, miss_after(question, sheet->lines[next]));
    }
    return next;
}
