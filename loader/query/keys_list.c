/* The keys of a list: each line starts with one, whose parts are separated by tabs. */
#include "loader/query/lookups.h"

/* The first line end or `other` from `at` on. A chunk's text is followed by one. */
ALWAYS_INLINE const char *find_stop(const char *at, char other)
{
    uint32_t stops;

    while (!(stops = scan_stops(at, other, other)))
        at += SCAN_WIDTH;
    return at + __builtin_ctz(stops);
}

/* Takes the line at `*at`, given a place in it that is at a tab or at its end. */
ALWAYS_INLINE struct span take_line(const char **at, const char *stop)
{
    struct span line = span_between(*at, *stop == '\t' ? find_stop(stop, '\n') : stop);

    *at += line.size + 1;
    if (UNLIKELY(line.data[line.size] == '\r') && **at == '\n')
        ++*at;
    return line;
}

/* The usual case, in a loop without calls: the key is one untyped column, taken as it is. */
static const char *read_untyped(struct lookups *lookups, const char *at, const char *end)
{
    struct probe *probes = lookups->probes;
    struct span *lines = lookups->lines;
    size_t count = 0;

    for (size_t capacity = lookups->capacity; at < end && count < capacity; count++) {
        const char *stop = find_stop(at, '\t');

        probes[count].key = cell_of_text(span_between(at, stop));
        lines[count] = take_line(&at, stop);
    }
    lookups->count = count;
    return at;
}

static int unescape(struct lookups *lookups, const struct plan *plan, struct span line,
                    struct chunk *chunk)
{
    const struct dialect escaped = {DELIMITER_BYTE, '\t',
                                    .escapes = plan->source->load_reading.escapes};
    struct delimited_row row = {.cells = lookups->texts, .capacity = plan->width};
    int r = delimited_split(&escaped, &line, &row, &chunk->scratch, &chunk->error);

    for (size_t part = row.count; part < plan->width; part++)
        lookups->texts[part].data = NULL;
    return r;
}

static int read_line(struct lookups *lookups, const struct plan *plan, const char **at,
                     struct chunk *chunk)
{
    const char *start = *at, *stop;
    size_t count = 0;

    do {
        stop = find_stop(start, '\t');
        if (count < plan->width)
            lookups->texts[count++] = span_between(start, stop);
        start = stop + 1;
    } while (count < plan->width && *stop == '\t');
    if (count < plan->width)
        lookups->texts[count].data = NULL;

    struct span line = take_line(at, stop);
    bool escaped = plan->source->load_reading.escapes && memchr(line.data, '\\', line.size);
    int r = escaped ? unescape(lookups, plan, line, chunk) : 0;

    return r < 0 ? r : lookups_add(lookups, plan, line, chunk);
}

int keys_of_list(struct lookups *lookups, const struct plan *plan, struct chunk *chunk)
{
    const struct schema *schema = plan->schema;
    const char *start = chunk->rest.data, *at = start, *end = start + chunk->rest.size;
    int r = 0;

    if (plan->width == 1 && !plan->source->by && schema->parts[0]->type == &type_text &&
        !plan->source->load_reading.escapes)
        at = read_untyped(lookups, at, end);
    while (r == 0 && at < end && lookups->count < lookups->capacity)
        r = read_line(lookups, plan, &at, chunk);
    chunk->rest = span_between(MIN(at, end), end);
    chunk_took_rows(chunk, start);
    return r;
}
