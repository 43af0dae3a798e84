#include "loader/query/matches.h"

#include "dict/version/scan.h"

#define ROWS_AT_ONCE 64

struct question {
    struct span line;
    struct span text; /* NULL data if the row has none */
};

struct matches {
    const struct plan *plan;
    struct buffer memory;
    struct arena keys, firsts;
    struct scan *scan; /* only while questions remain, since it borrows a version */
    bool started;      /* on the next question */
    int failure;
    size_t next, count;
    struct question questions[];
};

struct matches *matches_new(const struct plan *plan, size_t capacity)
{
    struct grant *grant = plan->source->grant;
    struct buffer memory = {.grant = grant};
    struct matches *matches =
        buffer_extend(&memory, sizeof(*matches) + capacity * sizeof(struct question));

    if (matches)
        *matches = (struct matches){plan, memory, .keys.grant = grant, .firsts.grant = grant};
    return matches;
}

void matches_free(struct matches *matches)
{
    if (!matches)
        return;

    struct buffer memory = matches->memory;

    scan_free(matches->scan);
    arena_free(&matches->keys);
    arena_free(&matches->firsts);
    buffer_free(&memory);
}

bool matches_remain(const struct matches *matches)
{
    return matches->next < matches->count;
}

static struct span text_of(struct probe probe)
{
    return probe.key.kind == CELL_NULL ? (struct span){NULL, 0} : cell_span(probe.key);
}

void matches_take(struct matches *matches, struct lookups *lookups)
{
    for (size_t i = 0; i < lookups->count; i++)
        matches->questions[i] = (struct question){lookups->lines[i], text_of(lookups->probes[i])};
    matches->next = 0;
    matches->count = lookups->count;
    matches->failure = lookups->failure;
    lookups->failure = 0;
}

/* Adds the scan's next rows as answers to a line, and returns how many. */
static int add_hits(struct matches *matches, struct span line, struct lookups *lookups,
                    struct error *error)
{
    struct cell keys[ROWS_AT_ONCE];
    size_t most =
        MIN(lookups->capacity - lookups->count, matches->plan->keep_hits ? ROWS_AT_ONCE : 1);
    int count =
        scan_next(matches->scan, keys, lookups->hits + lookups->count, most, &matches->keys, error);

    for (int i = 0; i < count; i++)
        lookups->lines[lookups->count++] = line;
    return count;
}

/* Starts the scan on a text, and goes on as add_hits does. */
static int search(struct matches *matches, const struct version *version, struct question question,
                  struct lookups *lookups, struct error *error)
{
    const struct plan *plan = matches->plan;
    const struct column *column =
        &version->schema->columns[plan->source->by - plan->schema->columns];

    if (!question.text.data || (question.line.size == 0 && plan->keeps_blanks))
        return 0;
    return scan_start(matches->scan, &(struct selection){column, SELECT_EQUAL, question.text},
                      error)
               ?: add_hits(matches, question.line, lookups, error);
}

static int start(struct matches *matches, struct lookups *lookups, const struct file_table *table,
                 const struct version *version, struct chunk *chunk)
{
    struct question question = matches->questions[matches->next];
    struct probe second;
    int r = search(matches, version, question, lookups, &chunk->error);

    if (r != 0 || !matches->plan->has_second || question.line.size == 0)
        return r;
    r = lookups_second_probe(lookups, matches->plan, table, question.line, chunk, &second);
    if (r < 0 || span_equal(text_of(second), question.text))
        return r;
    question.text = text_of(second);
    return search(matches, version, question, lookups, &chunk->error);
}

/* Adds some answers to the next question. */
static int answer(struct matches *matches, struct lookups *lookups, const struct file_table *table,
                  const struct version *version, struct chunk *chunk)
{
    struct span line = matches->questions[matches->next].line;
    int r = matches->started ? add_hits(matches, line, lookups, &chunk->error)
                             : start(matches, lookups, table, version, chunk);

    if (r == 0 && !matches->started) {
        lookups->hits[lookups->count] = (struct hit){0};
        lookups->lines[lookups->count++] = line;
        lookups->misses++;
    }
    matches->started = r > 0 && matches->plan->keep_hits;
    matches->next += !matches->started;
    return MIN(r, 0);
}

int matches_next(struct matches *matches, struct lookups *lookups, const struct file_table *table,
                 const struct version *version, struct chunk *chunk)
{
    const struct plan *plan = matches->plan;
    int r =
        matches->scan ? 0 : scan_new(version, plan->source->grant, &matches->scan, &chunk->error);

    lookups->count = lookups->answered = 0;
    while (r == 0 && matches_remain(matches) && lookups->count < lookups->capacity)
        r = answer(matches, lookups, table, version, chunk);
    if (!matches_remain(matches)) {
        scan_free(TAKE(matches->scan));
        lookups->failure = matches->failure;
    }
    arena_clear(&matches->firsts);
    for (size_t i = 0; r == 0 && plan->value_count > 0 && i < lookups->count; i++)
        if (lookups->hits[i].shard)
            lookups->firsts[i] = plan_cell(plan, 0, &lookups->hits[i], &matches->firsts);
    return r == 0 && matches->firsts.failed ? error_memory(&chunk->error) : r;
}
