/*
 * The probes of a batch go in rounds. In each, every probe that has not hit yet offers its longest
 * untried candidate, and all of those are searched for together, as ordinary keys.
 */
#include "dict/version/match.h"

#include "dict/base/digits.h"

#define BATCH 256

/* A probe that has not hit yet. */
struct attempt {
    struct span text; /* what was asked; of a domain, less the labels that have been passed */
    uint32_t length;  /* of the longest candidate left, plus 1 */
    uint32_t probe;
};

static bool next_prefix(const struct version *version, struct attempt *attempt, struct cell *part)
{
    while (attempt->length > 0) {
        if (!lengths_has(&version->lengths, --attempt->length))
            continue;

        struct span prefix = {attempt->text.data, attempt->length};

        *part = version->schema->matching->type->plain ? cell_of_text(prefix)
                                                       : cell_bytes(CELL_BYTES, prefix);
        return true;
    }
    return false;
}

/* Passes a label, and makes the name that has `*` in its place if `wanted`. */
static struct span pass_label(struct attempt *attempt, bool wanted, struct arena *scratch)
{
    const char *dot = memchr(attempt->text.data, '.', attempt->text.size);
    struct span rest =
        span_from(attempt->text, dot ? (size_t)(dot - attempt->text.data) : attempt->text.size);
    char *name = wanted ? arena_alloc(scratch, 1 + rest.size) : NULL;

    attempt->text = span_from(rest, dot != NULL);
    if (!name)
        return SPAN("");
    name[0] = '*';
    copy_short(name + 1, rest);
    return (struct span){name, 1 + rest.size};
}

static bool next_domain(const struct version *version, struct attempt *attempt,
                        struct arena *scratch, struct cell *part)
{
    while (attempt->length > 1) {
        bool exists = lengths_has(&version->lengths, --attempt->length);
        struct span name =
            attempt->length % 2 ? pass_label(attempt, exists, scratch) : attempt->text;

        if (exists) {
            *part = cell_bytes(CELL_BYTES, name);
            return true;
        }
    }
    return false;
}

static bool attempt_start(const struct version *version, struct cell key, struct arena *scratch,
                          struct attempt *attempt)
{
    const struct column *column = version->schema->matching;
    struct cell part =
        version->schema->part_count > 1 ? key_part(version->schema, key, column) : key;

    if (part.kind == CELL_NUMBER) {
        char *digits = arena_alloc(scratch, TYPE_ROOM);

        if (!digits)
            return false;
        part = cell_bytes(CELL_BYTES, span_between(digits, digits_write(part.number, digits)));
    }
    if (part.kind == CELL_NULL)
        return false;

    size_t length = length_of(column, part);

    if (column->type != &type_domain)
        length = MIN(length, lengths_end(&version->lengths));
    attempt->text = cell_span(part);
    attempt->length = (uint32_t)length + 1;
    return true;
}

/*
 * Gives each attempt's next key, drops the attempts that have none, and returns how many are left.
 */
static size_t offer(const struct version *version, const struct probe *probes,
                    struct attempt *attempts, size_t count, struct cell *keys,
                    struct arena *scratch)
{
    const struct schema *schema = version->schema;
    bool domains = schema->matching->type == &type_domain;
    size_t left = 0;

    for (struct attempt *attempt = attempts; attempt < attempts + count; attempt++) {
        if (domains ? !next_domain(version, attempt, scratch, &keys[left])
                    : !next_prefix(version, attempt, &keys[left]))
            continue;
        if (schema->part_count > 1)
            keys[left] = key_with_last(schema, probes[attempt->probe].key, keys[left], scratch);
        attempts[left++] = *attempt;
    }
    return left;
}

static int match_batch(const struct version *version, const struct probe *probes, size_t count,
                       struct hit *hits, struct error *error)
{
    ARENA_ON_STACK(texts, NULL);
    ARENA_ON_STACK(scratch, NULL);
    struct attempt attempts[BATCH];
    struct cell keys[BATCH];
    struct hit found[BATCH];
    size_t left = 0;

    for (uint32_t i = 0; i < count; i++) {
        hits[i].shard = NULL;
        attempts[left].probe = i;
        left += attempt_start(version, probes[i].key, &texts, &attempts[left]);
    }
    while ((count = offer(version, probes, attempts, left, keys, &scratch)) > 0) {
        int r =
            scratch.failed ? error_memory(error) : version_find(version, keys, count, found, error);

        if (r < 0)
            return r;
        left = 0;
        for (size_t i = 0; i < count; i++) {
            hits[attempts[i].probe] = found[i];
            attempts[left] = attempts[i];
            left += !found[i].shard;
        }
        arena_clear(&scratch);
    }
    return texts.failed ? error_memory(error) : 0;
}

int version_match(const struct version *version, const struct probe *probes, size_t count,
                  struct hit *hits, struct error *error)
{
    int r = 0;

    for (size_t done = 0; r == 0 && done < count; done += BATCH)
        r = match_batch(version, probes + done, MIN(count - done, BATCH), hits + done, error);
    return r;
}
