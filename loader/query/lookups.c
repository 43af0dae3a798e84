#include "loader/query/lookups.h"

#include "loader/detect/key_name.h"
#include "loader/query/matches.h"

struct lookups *lookups_new(const struct plan *plan, const struct file_table *table,
                            size_t capacity)
{
    struct buffer memory = {.grant = plan->source->grant};
    size_t texts = plan->width + MAX(MAX(table->width, plan->width), LINE_MOST_CELLS);
    size_t each =
        sizeof(struct probe) + sizeof(struct span) + sizeof(struct hit) + sizeof(struct cell);
    struct probe *probes = buffer_extend(&memory, capacity * each + texts * sizeof(struct span) +
                                                      sizeof(struct lookups));

    if (!probes)
        return NULL;

    /* One block holds them all, the most strictly aligned first. */
    struct lookups *lookups = (struct lookups *)(probes + capacity);

    *lookups = (struct lookups){.capacity = capacity, .probes = probes, .memory = memory};
    lookups->hits = (struct hit *)(lookups + 1);
    lookups->firsts = (struct cell *)(lookups->hits + capacity);
    lookups->lines = (struct span *)(lookups->firsts + capacity);
    lookups->texts = lookups->lines + capacity;
    if (plan->source->by && !(lookups->matches = matches_new(plan, capacity)))
        lookups_free(TAKE(lookups));
    return lookups;
}

void lookups_free(struct lookups *lookups)
{
    struct buffer memory = lookups->memory;

    matches_free(lookups->matches);
    buffer_free(&memory);
}

/* Numbers in a file are written as those of the dictionary's loads are. Returns 0 for a miss. */
static int apply_decimal_mark(const struct plan *plan, struct span *texts, struct arena *scratch)
{
    int r = 1;

    for (size_t part = 0; r > 0 && part < plan->width; part++)
        if (key_name_column(plan->source, part)->type->arithmetic)
            r = reading_plain_number(plan->source->load_reading.decimal_mark, &texts[part],
                                     scratch);
    return r;
}

static int parse_probe(const struct plan *plan, struct span *texts, struct chunk *chunk,
                       struct probe *probe)
{
    int r = plan->width > 0;

    for (size_t part = 0; part < plan->width; part++)
        r &= texts[part].data != NULL;
    if (r > 0 && plan->source->load_reading.decimal_mark && !plan->notation.objects)
        r = apply_decimal_mark(plan, texts, &chunk->scratch);
    *probe = (struct probe){.key = CELL_EMPTY};
    if (r > 0 && plan->source->by)
        probe->key = cell_bytes(CELL_BYTES, texts[0]);
    else if (r > 0)
        r = probe_parse(plan->schema, texts, &chunk->scratch, probe);
    return r < 0 ? error_memory(&chunk->error) : 0;
}

int lookups_add(struct lookups *lookups, const struct plan *plan, struct span line,
                struct chunk *chunk)
{
    lookups->lines[lookups->count] = line;
    return parse_probe(plan, lookups->texts, chunk, &lookups->probes[lookups->count++]);
}

int lookups_second_probe(struct lookups *lookups, const struct plan *plan,
                         const struct file_table *table, struct span line, struct chunk *chunk,
                         struct probe *probe)
{
    return key_by_second_dialect(lookups, plan, table, line, chunk)
               ?: parse_probe(plan, lookups->texts, chunk, probe);
}

/* Gives the rows that missed the key of the second dialect. Returns whether any is a new one. */
static int take_second_keys(struct lookups *lookups, const struct plan *plan,
                            const struct file_table *table, struct chunk *chunk)
{
    bool changed = false;

    for (size_t i = 0; i < lookups->count; i++) {
        struct probe *probe = &lookups->probes[i], second = {.key = CELL_EMPTY};

        if (lookups->hits[i].shard || lookups->lines[i].size == 0)
            continue;

        int r = lookups_second_probe(lookups, plan, table, lookups->lines[i], chunk, &second);

        if (r < 0)
            return r;
        if (second.key.kind == CELL_NULL ||
            (cell_equal(second.key, probe->key) &&
             (!schema_has_ranges(plan->schema) || second.point == probe->point)))
            continue;
        *probe = second;
        changed = true;
    }
    return changed;
}

static int look_up(struct lookups *lookups, const struct plan *plan, const struct file_table *table,
                   const struct version *version, struct chunk *chunk)
{
    int r = version_lookup(version, lookups->probes, lookups->count, lookups->hits, &chunk->error);

    lookups->more_in_line = plan->has_second;
    for (lookups->row_in_line = 0; r == 0 && lookups->more_in_line; lookups->row_in_line++) {
        lookups->more_in_line = false;
        r = take_second_keys(lookups, plan, table, chunk);
        if (r > 0)
            r = version_lookup(version, lookups->probes, lookups->count, lookups->hits,
                               &chunk->error);
    }
    if (r == 0 && plan->keep_hits && plan->value_count > 0)
        hits_values(lookups->hits, lookups->count, plan->values[0]->slot, lookups->firsts, 1,
                    &chunk->scratch);
    return r == 0 && chunk->scratch.failed ? error_memory(&chunk->error) : r;
}

/* Padding would make a list miss for no reason that its writer can see. */
static void doubt_first_key(const struct lookups *lookups, struct chunk *chunk)
{
    struct cell key = lookups->probes[0].key;

    if (!lookups->hits[0].shard && key.kind == CELL_BYTES && key.data == lookups->lines[0].data &&
        has_outer_blank(cell_span(key)))
        chunk_doubt(chunk, DOUBT_PADDED_KEY, key.data);
}

static void read_rows(struct lookups *lookups, const struct plan *plan,
                      const struct file_table *table, struct chunk *chunk)
{
    arena_clear(&chunk->scratch);
    lookups->count = lookups->answered = 0;
    lookups->failure = plan->list ? keys_of_list(lookups, plan, chunk)
                                  : keys_of_table(lookups, plan, table, chunk);
}

static int refill_by_index(struct lookups *lookups, const struct plan *plan,
                           const struct file_table *table, const struct version *version,
                           struct chunk *chunk)
{
    struct matches *matches = lookups->matches;

    /* The last answers may have filled the lookups exactly. */
    int r = matches_remain(matches) ? matches_next(matches, lookups, table, version, chunk) : 1;

    if (r < 0 || (r == 0 && (lookups->count > 0 || lookups->failure)))
        return r;
    read_rows(lookups, plan, table, chunk);
    if (lookups->failure == -ENOMEM)
        return -ENOMEM;
    chunk->rows += lookups->count;
    matches_take(matches, lookups);
    return matches_next(matches, lookups, table, version, chunk);
}

int lookups_refill(struct lookups *lookups, const struct plan *plan, const struct file_table *table,
                   const struct version *version, struct chunk *chunk)
{
    size_t misses = 0, unparsed = 0;

    if (lookups->matches)
        return refill_by_index(lookups, plan, table, version, chunk);
    read_rows(lookups, plan, table, chunk);

    int r = lookups->failure == -ENOMEM ? -ENOMEM : look_up(lookups, plan, table, version, chunk);

    if (r < 0)
        return r;
    if (plan->list && lookups->count > 0)
        doubt_first_key(lookups, chunk);
    for (size_t i = 0; i < lookups->count; i++) {
        misses += !lookups->hits[i].shard;
        unparsed += (lookups->probes[i].key.kind == CELL_NULL) & (lookups->lines[i].size > 0);
    }
    chunk->rows += lookups->count;
    lookups->misses += misses;
    lookups->unparsed += plan->width > 0 ? unparsed : 0;
    return 0;
}
