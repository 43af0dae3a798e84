#include "dict/version/ancestors.h"

static bool is_same_row(const struct hit *a, const struct hit *b)
{
    return a->shard == b->shard && a->row == b->row;
}

/* In a key of several parts, the parent's differs in the last. */
static int find_parent(const struct version *version, const struct hit *hit, struct cell key,
                       struct arena *scratch, struct hit *parent, struct error *error)
{
    const struct schema *schema = version->schema;
    CLEANUP(buffer_free) struct buffer text = {.grant = scratch->grant};
    struct cell cell = hit_value(hit, schema->parent->slot, scratch);

    *parent = (struct hit){0};
    column_format(schema->parent, cell, &text);
    if (cell.kind != CELL_NULL &&
        !type_parse(schema->parts[schema->part_count - 1], buffer_span(&text), scratch, &cell))
        key = key_with_last(schema, key, cell, scratch);
    else
        key = CELL_EMPTY;
    if (scratch->failed || text.failed)
        return error_memory(error);
    return version_find(version, &key, 1, parent, error);
}

/* Brent's method: a cycle leads back to a marked row, once the marks lie far enough apart. */
int version_ancestors(const struct version *version, struct hit hit, struct buffer *hits,
                      struct error *error)
{
    ARENA_ON_STACK(scratch, hits->grant);
    struct hit marked = hit, parent;

    for (uint64_t steps = 1; !hits->failed; steps++, hit = parent) {
        arena_clear(&scratch);

        struct cell key = hit_key(&hit, &scratch);
        int r = find_parent(version, &hit, key, &scratch, &parent, error);

        if (r < 0)
            return r;
        buffer_put(hits, (struct span){(const char *)&hit, sizeof(hit)});
        if (!parent.shard || is_same_row(&parent, &hit))
            break;
        if (is_same_row(&parent, &marked))
            return error_set(error, -ELOOP, "the row %s is among its own ancestors",
                             key_excerpt(version->schema, key).text);
        if ((steps & (steps - 1)) == 0)
            marked = parent;
    }
    return hits->failed ? error_memory(error) : 0;
}
