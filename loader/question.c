#include "loader/question.h"

#include "loader/render.h"

/* The plain format is last, since its empty extension fits every name. */
static const struct query_format *const formats[] = {&query_plain};

static const struct query_format *format_of(const char *name)
{
    size_t size = strlen(name);

    for (const struct query_format *const *format = formats;; format++) {
        size_t tail = strlen((*format)->extension);

        if (tail <= size && strcasecmp(name + size - tail, (*format)->extension) == 0)
            return *format;
    }
}

/* A set has no values, so it answers with whether it holds the key. */
static void put_membership(const struct notation *notation, bool member, struct buffer *out)
{
    buffer_put_byte(out, notation->separator);
    notation_put_name(notation, "found", out);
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

    if (schema->value_count == 0)
        put_membership(question->notation, false, out);
    for (size_t i = 0; i < schema->value_count; i++)
        put_default(question->notation, schema->values[i], out);
}

int question_init(struct question *question, const struct schema *schema, const char *file_name,
                  struct grant *grant, struct error *error)
{
    const struct query_format *format = format_of(file_name);

    *question = (struct question){
        .format = format,
        .schema = schema,
        .notation = format->notation ? format->notation : render_tsv_notation(schema),
        .width = probe_width(schema),
        .keep_hits = !strcasestr(file_name, ".misses"),
        .keep_misses = !strcasestr(file_name, ".hits"),
        .miss.grant = grant,
    };
    if (!question->keep_hits && !question->keep_misses)
        return error_set(error, -EINVAL, "a query's name cannot have both .hits and .misses");
    if (question->keep_hits)
        put_miss(question, &question->miss);
    put_ending(question->notation, &question->miss);
    return question->miss.failed ? error_memory(error) : 0;
}

void question_free(struct question *question)
{
    buffer_free(&question->miss);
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
                           struct buffer *out)
{
    const struct schema *schema = question->schema;

    if (schema->value_count == 0)
        put_membership(question->notation, true, out);
    for (size_t i = 0; i < schema->value_count; i++)
        render_next_value(question->notation, schema->values[i], hit, out);
    put_ending(question->notation, out);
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
            put_hit(question, hit, out);
        else
            put_short(out, buffer_span(&question->miss));
    }
    return next;
}
