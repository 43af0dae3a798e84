#include "loader/query/reply.h"

/* Spells the raw text at the end of `out`, from `start` on, as a cell. */
static void spell(const struct plan *plan, size_t start, struct buffer *out)
{
    struct span text = span_from(buffer_span(out), start);
    bool holds_separator =
        plan->odd_separator && memchr(text.data, plan->notation.separator, text.size);

    (holds_separator ? &notation_csv_quoted : &plan->notation)->spell(out, start);
}

static void put_text(const struct plan *plan, struct span text, struct buffer *out)
{
    size_t start = out->size;

    buffer_put(out, text);
    spell(plan, start, out);
}

/* What goes before the value with this index. */
ALWAYS_INLINE void put_lead(const struct plan *plan, size_t index, struct buffer *out)
{
    buffer_put_byte(out, plan->notation.separator);
    if (plan->notation.objects)
        notation_put_name(&plan->notation, plan->names[index], out);
}

ALWAYS_INLINE void put_cell(const struct plan *plan, const struct column *column, struct cell cell,
                            struct buffer *out)
{
    size_t start = out->size;

    if (UNLIKELY(plan->odd_separator)) {
        notation_put_cell(&notation_raw, column, cell, false, out);
        spell(plan, start, out);
    } else if (plan->notation.objects) {
        notation_put_cell(&plan->notation, column, cell, false, out);
    } else {
        notation_put_field(&plan->notation, column, cell, false, out);
    }
}

static void put_membership(const struct plan *plan, bool member, struct buffer *out)
{
    put_lead(plan, 0, out);
    buffer_put_byte(out, member ? '1' : '0');
}

ALWAYS_INLINE void put_ending(const struct plan *plan, struct buffer *out)
{
    if (plan->notation.objects)
        buffer_put_byte(out, '}');
    buffer_put_byte(out, '\n');
}

/* A default is any text, but in a JSON column of numbers one that is a number needs no quotes. */
static void put_default(const struct plan *plan, const struct column *column, struct buffer *out)
{
    CLEANUP(arena_free) struct arena scratch = {.grant = out->grant};
    struct span text =
        plan->options->fallback ? span_of(plan->options->fallback) : column->fallback;
    struct cell cell = CELL_EMPTY;
    struct error ignored;

    if (!text.data ||
        (plan->notation.objects && column_parse(column, text, &scratch, &cell, &ignored) == 0))
        put_cell(plan, column, cell, out);
    else
        put_text(plan, text, out);
}

void reply_miss(const struct plan *plan, struct buffer *out)
{
    if (plan->keep_hits && plan->value_count == 0 && plan->options->fallback) {
        put_lead(plan, 0, out);
        put_text(plan, span_of(plan->options->fallback), out);
    } else if (plan->keep_hits && plan->value_count == 0) {
        put_membership(plan, false, out);
    }
    for (size_t i = 0; plan->keep_hits && i < plan->value_count; i++) {
        put_lead(plan, i, out);
        put_default(plan, plan->values[i], out);
    }
    put_ending(plan, out);
}

/* Writes a row's cells with the output's delimiter between them. */
static __attribute__((noinline)) void put_redelimited(const struct plan *plan, struct span line,
                                                      struct buffer *out)
{
    ARENA_ON_STACK(scratch, out->grant);
    struct delimited_row row = {0};
    struct span rest = line;
    struct error unused;

    delimited_split(&plan->input, &rest, &row, NULL, &unused);
    row.capacity = plan->input.kind == DELIMITER_BLANKS ? row.filled : row.count;

    char *room = arena_alloc(&scratch, (row.capacity + 1) * sizeof(struct span));

    row.cells = room ? (void *)(room + -(uintptr_t)room % sizeof(struct span)) : NULL;
    if (!room || delimited_split(&plan->input, &line, &row, &scratch, &unused) == -ENOMEM) {
        out->failed = true;
        return;
    }
    for (size_t i = 0; i < row.capacity; i++) {
        if (i > 0)
            buffer_put_byte(out, plan->notation.separator);
        put_text(plan, row.cells[i], out);
    }
}

void reply_header(const struct plan *plan, struct span header, struct buffer *out)
{
    if (plan->redelimits)
        put_redelimited(plan, header, out);
    else
        buffer_put(out, header);
    for (size_t i = 0; plan->keep_hits && i < MAX(plan->value_count, 1); i++) {
        buffer_put_byte(out, plan->notation.separator);
        put_text(plan, span_of(plan->names[i]), out);
    }
    buffer_put_byte(out, '\n');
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

static __attribute__((noinline)) void put_later_values(const struct plan *plan,
                                                       const struct hit *hit, struct buffer *out)
{
    ARENA_ON_STACK(scratch, out->grant);

    for (size_t i = 1; i < plan->value_count; i++) {
        put_lead(plan, i, out);
        put_cell(plan, plan->values[i], plan_cell(plan, i, hit, &scratch), out);
    }
    out->failed |= scratch.failed;
}

ALWAYS_INLINE void put_hit(const struct plan *plan, const struct hit *hit, const struct cell *first,
                           struct buffer *out)
{
    if (plan->value_count == 0) {
        put_membership(plan, true, out);
    } else {
        put_lead(plan, 0, out);
        put_cell(plan, plan->values[0], *first, out);
    }
    if (plan->value_count > 1)
        put_later_values(plan, hit, out);
    put_ending(plan, out);
}

/* In an object that has no fields, the first value follows no comma. */
ALWAYS_INLINE struct span miss_after(const struct plan *plan, struct span line)
{
    bool first = plan->notation.objects && plan->keep_hits && line.size == 1;

    return span_from(buffer_span(&plan->miss), first);
}

void reply_rows(const struct plan *plan, struct lookups *lookups, size_t enough, struct buffer *out)
{
    size_t next = lookups->answered;

    for (size_t count = lookups->count; next < count && out->size < enough; next++) {
        const struct hit *hit = &lookups->hits[next];
        struct span line = lookups->lines[next];

        if (UNLIKELY(line.size == 0) && plan->keeps_blanks) {
            if (plan->keep_hits && plan->keep_misses)
                buffer_put_byte(out, '\n');
            continue;
        }
        if (!(hit->shard ? plan->keep_hits : plan->keep_misses))
            continue;
        if (UNLIKELY(plan->redelimits))
            put_redelimited(plan, line, out);
        else
            put_short(out, line);
        if (hit->shard)
            put_hit(plan, hit, &lookups->firsts[next], out);
        else
            put_short(out, miss_after(plan, line));
    }
    lookups->answered = next;
}
